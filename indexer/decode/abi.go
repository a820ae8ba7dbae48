// Package decode turns an ABI into columns, and a log into the fields of PostgreSQL's binary COPY.
// Everything that it returns is immutable, and safe for concurrent use.
package decode

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Source is where an ABI comes from. Exactly one field is set.
type Source struct {
	Standard   string
	Signatures []string
	JSON       string
}

// ABI is a contract's events.
type ABI struct {
	// Events are sorted, so that the order of the source never matters. An event that is declared twice is here once.
	Events []*Event

	functions []string // names only, to explain a mistake
}

// Load reads an ABI.
func Load(source Source) (*ABI, error) {
	var (
		abi ABI
		err error
	)
	switch standard, signatures, json := source.Standard != "", len(source.Signatures) > 0, source.JSON != ""; {
	case standard && !signatures && !json:
		err = abi.addStandard(source.Standard)
	case signatures && !standard && !json:
		err = abi.addEvents(source.Signatures)
	case json && !standard && !signatures:
		err = abi.addJSON(source.JSON)
	default:
		err = errors.New("an ABI needs exactly one of standard, signatures and json")
	}
	if err != nil {
		return nil, err
	}
	if len(abi.Events) == 0 {
		return nil, errors.New("the ABI has no events; for a proxy, give the ABI of its implementation")
	}
	abi.settle()
	return &abi, nil
}

func (a *ABI) addEvents(signatures []string) error {
	for _, signature := range signatures {
		event, err := ParseEvent(signature)
		if err == nil {
			err = a.add(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *ABI) add(event *Event) error {
	if len(a.Events) == maxEvents {
		return fmt.Errorf("the ABI has more than %d events, which is the limit", maxEvents)
	}
	a.Events = append(a.Events, event)
	return nil
}

// settle sorts the events, drops repeats, and tells the anonymous ones which logs are not theirs.
func (a *ABI) settle() {
	slices.SortFunc(a.Events, func(x, y *Event) int {
		return cmp.Or(
			cmp.Compare(x.marked, y.marked),
			cmp.Compare(y.Layout, x.Layout), // descending, so that a repeat with names wins over one without
			slices.CompareFunc(y.Columns, x.Columns, func(c, d Column) int { return cmp.Compare(c.Argument, d.Argument) }),
		)
	})
	a.Events = slices.CompactFunc(a.Events, func(x, y *Event) bool { return x.marked == y.marked })

	named := map[chain.Hash]bool{}
	for _, event := range a.Events {
		if event.Anonymous {
			event.foreign = named
		} else {
			named[event.Topic0] = true
		}
	}
}

// Select returns the events with the given names, or all for none. A name picks all its overloads, a signature one.
func (a *ABI) Select(names []string) ([]*Event, error) {
	if len(names) == 0 {
		return slices.Clone(a.Events), nil
	}
	var picked []*Event
	for _, name := range names {
		found, err := a.find(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		picked = append(picked, found...)
	}
	return a.filter(func(e *Event) bool { return slices.Contains(picked, e) }), nil
}

func (a *ABI) find(wanted string) ([]*Event, error) {
	name, _, isSignature := strings.Cut(wanted, "(")
	found := a.filter(func(e *Event) bool { return e.Name == name })
	if len(found) == 0 && slices.Contains(a.functions, name) {
		return nil, fmt.Errorf("%s is a function, not an event; the events are %s", name, a.list(false))
	}
	if isSignature {
		event, err := ParseEvent(wanted)
		if err != nil {
			return nil, err
		}
		found = a.filter(func(e *Event) bool {
			return e.Signature == event.Signature && (event.marked == event.Signature || event.marked == e.marked)
		})
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the ABI has no event %s; its events are %s", quote(wanted), a.list(isSignature))
	}
	return found, nil
}

func (a *ABI) filter(keep func(*Event) bool) []*Event {
	return slices.DeleteFunc(slices.Clone(a.Events), func(e *Event) bool { return !keep(e) })
}

func (a *ABI) list(signatures bool) string {
	names := make([]string, len(a.Events))
	for i, event := range a.Events {
		names[i] = event.Name
		if signatures {
			names[i] = event.marked
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

// quote shows a user's text in an error, cut to a length that suits a status message.
func quote(text string) string {
	const most = 200
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
