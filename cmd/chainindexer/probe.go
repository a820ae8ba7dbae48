package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/chainindexer/chainindexer/indexer/probe"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// endpointFlags reach one endpoint.
type endpointFlags struct {
	Header               []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"Header to send."`
	MaxRequestsPerSecond int      `placeholder:"N" help:"Most calls in a second."`
}

func (f *endpointFlags) client(url string) (*rpc.Client, error) {
	headers := http.Header{}
	for _, line := range f.Header {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, errors.New("--header takes 'NAME: VALUE'")
		}
		headers.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return rpc.New(rpc.Config{Name: "URL", URL: url, Headers: headers, MaxRequestsPerSecond: f.MaxRequestsPerSecond})
}

type probeCmd struct {
	URL     string `arg:"" help:"The endpoint's HTTP URL."`
	ChainID uint64 `name:"chain-id" placeholder:"ID" help:"The chain that it must serve."`
	ReadBy  string `default:"Range" enum:"Range,Block" help:"The way to read that is tested."`
	endpointFlags
}

func (c *probeCmd) Run(ctx context.Context) error {
	client, err := c.client(c.URL)
	if err != nil {
		return err
	}
	defer client.Close()
	r := probe.Run(ctx, client, probe.Options{ChainID: c.ChainID, ByBlock: c.ReadBy == "Block"})
	fmt.Printf(`verdict:       %s
chain id:      %d
head:          %d
overshoot:     %d blocks
rounds:        %d
refused:       %d
answered:      %d
inconclusive:  %d
head+1 served: %d
`, r.Reason, r.ChainID, r.Head, r.Overshoot, r.Rounds, r.Refused, r.Answered, r.Inconclusive, r.NextBlockAnswered)
	if !r.Ready {
		return fmt.Errorf("%s: %s", r.Reason, r.Message)
	}
	return nil
}
