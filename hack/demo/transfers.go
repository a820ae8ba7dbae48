package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/hack/devnet"
)

const (
	refreshInterval = 200 * time.Millisecond
	watchedBlocks   = deepestReorg + 5
)

type transfer struct {
	Block        uint64
	Time         time.Time
	Tx, From, To string
	Amount       string
}

func (t transfer) String() string {
	return fmt.Sprintf("block %d  %s  tx %.10s  %.10s -> %.10s  %7s", t.Block, t.Time.Format(time.TimeOnly), t.Tx, t.From, t.To, t.Amount)
}

// showTransfers prints how the view's most recent rows change.
func showTransfers(ctx context.Context, databaseURL string, chain *devnet.Node) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var shown []transfer
	for {
		oldest := chain.Head().Number.Uint64() - watchedBlocks
		rows, _ := conn.Query(ctx, `
			SELECT block_number, block_time, demo.hex(tx_hash), demo.hex("from"), demo.hex("to"), round(value / 1e18, 2)::text
			FROM demo.token_transfer WHERE block_number >= $1 ORDER BY block_number, log_index`, oldest)
		stored, err := pgx.CollectRows(rows, pgx.RowToStructByPos[transfer])
		if err != nil {
			return fmt.Errorf("read demo.token_transfer: %w", err)
		}
		for _, t := range shown {
			if t.Block >= oldest && !slices.Contains(stored, t) {
				fmt.Println("-", t)
			}
		}
		for _, t := range stored {
			if !slices.Contains(shown, t) {
				fmt.Println("+", t)
			}
		}
		shown = stored
		if err := sleep(ctx, refreshInterval); err != nil {
			return err
		}
	}
}
