package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/hack/devnet"
)

const (
	historyBlocks   = 300
	reorgEvery      = 12 // blocks
	deepestReorg    = 3
	refreshInterval = 200 * time.Millisecond
	watchedBlocks   = deepestReorg + 5
)

// transfers is the play in which a token changes hands, through reorgs.
type transfers struct{ chain *devnet.Node }

func startTransfers(string) (play, error) {
	fmt.Printf("Starting go-ethereum, with %d blocks of history\n", historyBlocks)
	chain, err := devnet.Start(devnet.Options{Seed: rand.Uint64(), Genesis: time.Now().Add(-historyBlocks * devnet.BlockTime)})
	if err != nil {
		return nil, err
	}
	return transfers{chain}, chain.Trade(historyBlocks - 1)
}

func (p transfers) node() *devnet.Node { return p.chain }

func (p transfers) spec() string {
	return fmt.Sprintf(`  headDepth: 0
  contracts:
    - name: token
      addresses: ["%s"]
      abi: {standard: erc20}
      startBlock: 1
`, p.chain.Tokens()[0])
}

func (transfers) flags() []string { return nil }

func (transfers) hints() string {
	return `  psql "$DATABASE_URL" -c 'SELECT demo.hex("to") AS holder, count(*) FROM demo.token_transfer GROUP BY 1'
  curl "$API_URL/v1/status"

Rows of demo.token_transfer, as they arrive (+) and as reorgs remove them (-).`
}

func (p transfers) perform(ctx context.Context, db *pgx.Conn, _ string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.mine(ctx) })
	group.Go(func() error { return p.show(ctx, db) })
	return group.Wait()
}

// mine keeps the chain's time level with the clock, and has some blocks arrive by a reorg.
func (p transfers) mine(ctx context.Context) error {
	for {
		head := p.chain.Head()
		err := sleep(ctx, time.Until(time.Unix(int64(head.Time), 0).Add(devnet.BlockTime)))
		if err != nil {
			return err
		}
		if head.Number.Uint64()%reorgEvery == reorgEvery-1 {
			err = p.chain.Fork(1 + rand.IntN(deepestReorg))
		} else {
			err = p.chain.Trade(1)
		}
		if err != nil {
			return err
		}
	}
}

type transfer struct {
	Block        uint64
	Time         time.Time
	Tx, From, To string
	Amount       string
}

func (t transfer) String() string {
	return fmt.Sprintf("block %d  %s  tx %.10s  %.10s -> %.10s  %7s", t.Block, t.Time.Format(time.TimeOnly), t.Tx, t.From, t.To, t.Amount)
}

// show prints how the view's most recent rows change.
func (p transfers) show(ctx context.Context, db *pgx.Conn) error {
	var shown []transfer
	for {
		oldest := p.chain.Head().Number.Uint64() - watchedBlocks
		rows, _ := db.Query(ctx, `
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
