// Package scaffold writes a first manifest for one contract, from what an endpoint says about it.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/probe"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// The chain ids of geth --dev and Ganache, and of anvil and Hardhat.
const gethDevChain, anvilChain = 1337, 31337

// namePattern fits a resource, a schema and a contract alike.
var namePattern = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// Request is what the user gives.
type Request struct {
	Name, Address string
	ABI           decode.Source

	URL                  string
	Headers              []string // each as "Name: value"
	MaxRequestsPerSecond int
}

// Manifest returns a resource and a Secret with the request's URL and headers, which must be the client's.
// The notes repeat the manifest's reasons for its settings, and hold no secret.
func Manifest(ctx context.Context, client *rpc.Client, request Request) (text string, notes []string, err error) {
	address, err := decode.ParseAddress(request.Address)
	if err != nil {
		return "", nil, err
	}
	d, err := newDraft(request, address)
	if err != nil {
		return "", nil, err
	}
	verdict := probe.Run(ctx, client, probe.Options{})
	failsOpen := verdict.Reason == probe.FailOpen
	if failsOpen {
		d.ByBlock = "Asked for logs past its head, the endpoint answers with the part that it has, so it is read one block " +
			"at a time. An endpoint that passes `chainindexer probe` reads history much faster."
		notes = append(notes, "readBy: Block. "+d.ByBlock)
		verdict = probe.Run(ctx, client, probe.Options{ByBlock: true})
	}
	if !verdict.Ready {
		return "", nil, fmt.Errorf("%s: %s", verdict.Reason, verdict.Message)
	}
	d.Chain = chain.PresetFor(verdict.ChainID)
	// An anvil that forks a public chain takes that chain's id.
	if verdict.ChainID == gethDevChain || verdict.ChainID == anvilChain || failsOpen && isLocal(request.URL) {
		d.AtTip = "A development chain may mine only on demand, so no blocks are kept back from its tip."
		notes = append(notes, "headDepth: 0. "+d.AtTip)
	}
	s := search{client: client, address: address, preset: d.Chain, head: verdict.Head}
	if d.Start, err = s.run(ctx); err != nil {
		return "", nil, err
	}
	notes = append(notes, fmt.Sprintf("startBlock: %d. %s", d.Start.Block, d.Start.Why))
	text, err = d.render()
	return text, notes, err
}

// newDraft finds all that is wrong with a request before the endpoint is asked anything.
func newDraft(request Request, address chain.Address) (*draft, error) {
	d := &draft{Request: request, Chain: chain.PresetFor(1)}
	d.Address = address.Hex()
	d.Name = strings.ToLower(strings.NewReplacer("_", "-", " ", "-").Replace(request.Name))
	if !namePattern.MatchString(d.Name) {
		return nil, fmt.Errorf("the name %q must start with a letter, and be letters and digits with - or _ between them", request.Name)
	}
	if strings.HasPrefix(d.Name, "pg-") {
		return nil, errors.New("the name becomes a schema's, and PostgreSQL keeps those that start with pg_ for itself")
	}
	abi, err := decode.Load(request.ABI)
	if err != nil {
		return nil, err
	}
	for _, event := range abi.Events {
		d.Events = append(d.Events, declaration(event))
	}
	return d, d.check()
}

func isLocal(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// declaration writes an event as Solidity declares it, by putting each argument's name into its layout.
func declaration(event *decode.Event) string {
	var text strings.Builder
	text.WriteString("event ")
	columns, depth := event.Columns, 0
	for _, r := range event.Layout {
		if depth == 1 && (r == ',' || r == ')') && len(columns) > 0 {
			text.WriteString(strings.TrimRight(" "+columns[0].Argument, " "))
			columns = columns[1:]
		}
		text.WriteRune(r)
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		case ',':
			text.WriteByte(' ')
		}
	}
	return text.String()
}
