package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"text/tabwriter"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

type statusCmd struct {
	Name string `arg:"" optional:"" help:"A ChainIndexer to look up on Kubernetes. Without it, the indexer at --address is asked."`
	cluster
	Address string `default:"127.0.0.1:8080" help:"The indexer's --listen address."`
	Token   string `name:"api-token" env:"CHAININDEXER_TOKEN" help:"The API's token, if the indexer has one. Without it, the status has no messages."`
}

func (c *statusCmd) Run(ctx context.Context) error {
	if c.Name != "" {
		return c.printStatus(ctx, c.Name)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.Address+"/v1/status", http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	reply, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return fmt.Errorf("no indexer answers: %w", err)
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusForbidden {
		return fmt.Errorf("the indexer at %s has no token, and so answers only to localhost or an IP address", c.Address)
	}
	var status v1alpha1.ChainIndexerStatus
	if err := json.NewDecoder(reply.Body).Decode(&status); err != nil {
		return fmt.Errorf("what answers at %s is no indexer: %w", c.Address, err)
	}
	return printStatus(os.Stdout, &status)
}

func printStatus(out io.Writer, status *v1alpha1.ChainIndexerStatus) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "HEAD\tINDEXED\tCONFIRMED\tFINALIZED\n%d\t%d\t%d\t%d\n", status.HeadBlock, status.IndexedBlock, status.ConfirmedBlock, status.FinalizedBlock)
	fmt.Fprintln(w, "\nCONDITION\tSTATUS\tREASON\tMESSAGE")
	for _, c := range status.Conditions {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", c.Type, c.Status, c.Reason, c.Message)
	}
	fmt.Fprintln(w, "\nENDPOINT\tREADY\tREASON\tAUDIT\tMESSAGE")
	for _, e := range status.Endpoints {
		audit := "-"
		if e.Audit != nil {
			audit = fmt.Sprintf("%d blocks, would catch a %s loss", e.Audit.Blocks, e.Audit.DetectableLoss)
		}
		fmt.Fprintf(w, "%s\t%t\t%s\t%s\t%s\n", e.Name, e.Ready, e.Reason, audit, e.Message)
	}
	fmt.Fprintln(w, "\nCONTRACT\tSTORED\tSCANNED\tPROVEN\tFINISH")
	for _, c := range status.Contracts {
		finish := "-"
		if c.EstimatedFinish != nil {
			finish = c.EstimatedFinish.Format(time.DateTime)
		}
		fmt.Fprintf(w, "%s\t%d of %d\t%d\t%d\t%s\n", c.Name, c.StoredBlocks, c.TotalBlocks, c.LastScannedBlock, c.LastProvenBlock, finish)
	}
	if len(status.Sinks) > 0 {
		fmt.Fprintln(w, "\nSINK\tREADY\tREASON\tBLOCK\tDELIVERED\tMESSAGE")
	}
	for _, s := range status.Sinks {
		fmt.Fprintf(w, "%s\t%t\t%s\t%d\t%d\t%s\n", s.Name, s.Ready, s.Reason, s.Block, s.Delivered, s.Message)
	}
	return w.Flush()
}
