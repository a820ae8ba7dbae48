package decode

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

const maxIdentifierBytes = 63

// reservedColumns are the columns of every event's view, and those that PostgreSQL gives every table.
var reservedColumns = map[string]bool{
	"block_number": true, "block_time": true, "block_hash": true, "log_index": true, "tx_index": true, "tx_hash": true,
	"contract_address": true, "confirmations": true, "confirmed": true, "finalized": true,
	"tableoid": true, "xmin": true, "xmax": true, "cmin": true, "cmax": true, "ctid": true,
}

var (
	pluralAcronym = regexp.MustCompile(`([A-Z]{2})s([^a-z]|$)`) // tokenIDs
	acronymEnd    = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)   // NFTMinted
	wordEnd       = regexp.MustCompile(`([a-z0-9])([A-Z])`)     // amount0In
	separators    = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// Identifier returns a name in snake case. One that exceeds PostgreSQL's 63 bytes is cut, and ends in a hash of the whole.
func Identifier(name string) string {
	name = pluralAcronym.ReplaceAllString(name, "${1}S_$2")
	name = acronymEnd.ReplaceAllString(name, "${1}_$2")
	name = wordEnd.ReplaceAllString(name, "${1}_$2")
	name = strings.ToLower(strings.Trim(separators.ReplaceAllString(name, "_"), "_"))
	if len(name) > maxIdentifierBytes {
		return withSuffix(name, digest(name))
	}
	return name
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:4])
}

// withSuffix cuts the name as far as the suffix needs.
func withSuffix(name, suffix string) string {
	return strings.TrimRight(name[:min(len(name), maxIdentifierBytes-1-len(suffix))], "_") + "_" + suffix
}

// ViewNames returns the name of each event's view. Events with equal layouts share one. Others that would, all get
// a suffix, so that a name never depends on their order.
func ViewNames(contract string, events []*Event) []string {
	names := make([]string, len(events))
	for i, event := range events {
		names[i] = Identifier(contract + "_" + event.Name)
	}
	tellApart := func(by func(*Event) string) {
		first, shared := map[string]string{}, map[string]bool{}
		for i, event := range events {
			if layout, seen := first[names[i]]; !seen {
				first[names[i]] = event.Layout
			} else if layout != event.Layout {
				shared[names[i]] = true
			}
		}
		for i, event := range events {
			if shared[names[i]] {
				names[i] = withSuffix(names[i], digest(by(event)))
			}
		}
	}
	tellApart(func(e *Event) string { return e.marked })
	tellApart(func(e *Event) string { return e.Layout }) // a proxy's upgrade may rename only a tuple's components
	return names
}

// columnNames gives each argument a distinct name. Among those that want the same one, an argument that is spelt
// that way has it, or else the first; the others add their position.
func columnNames(arguments []argument) []string {
	wanted, names := make([]string, len(arguments)), make([]string, len(arguments))
	taken := map[string]bool{}
	claim := func(i int, name string) {
		if names[i] == "" && !taken[name] {
			names[i], taken[name] = name, true
		}
	}
	for i, arg := range arguments {
		if wanted[i] = columnName(arg.name, i); wanted[i] == arg.name {
			claim(i, wanted[i])
		}
	}
	for i := range arguments {
		claim(i, wanted[i])
	}
	for i := range arguments {
		for n := i; names[i] == ""; n += len(arguments) {
			claim(i, withSuffix(wanted[i], fmt.Sprint(n)))
		}
	}
	return names
}

func columnName(argument string, position int) string {
	switch name := Identifier(argument); {
	case name == "":
		return fmt.Sprintf("arg%d", position)
	case reservedColumns[name] || name[0] <= '9':
		return Identifier("arg_" + name)
	default:
		return name
	}
}
