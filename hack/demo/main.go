// Command demo indexes a go-ethereum devnet into a local PostgreSQL and shows the rows arriving, until Ctrl-C.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/internal/localpg"
)

const (
	historyBlocks = 300
	reorgEvery    = 12 // blocks
	deepestReorg  = 3
)

const greeting = `
The indexer is following the chain, and logs to %[1]s. In another terminal, try:

  source %[2]s
  psql "$DATABASE_URL" -c 'SELECT demo.hex("to") AS holder, count(*) FROM demo.token_transfer GROUP BY 1'
  curl "$API_URL/v1/status"

Rows of demo.token_transfer, as they arrive (+) and as reorgs remove them (-). Ctrl-C ends the demo.

`

func main() {
	dir := flag.String("dir", ".demo", "the folder for the manifest, the database and the logs")
	binary := flag.String("binary", "bin/chainindexer", "the chainindexer program")
	flag.Parse()
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *dir, *binary)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		log.Fatalln("demo:", err)
	}
}

// run goes on until something fails or ctx ends.
func run(ctx context.Context, dir, binary string) error {
	fmt.Println("Starting PostgreSQL")
	postgres, err := localpg.Start(ctx, filepath.Join(dir, "postgres"))
	if err != nil {
		return err
	}
	defer func() {
		if err := postgres.Stop(); err != nil {
			log.Println("demo:", err)
		}
	}()
	databaseURL, err := emptyDatabase(ctx, postgres.URL())
	if err != nil {
		return err
	}

	fmt.Printf("Starting go-ethereum, with %d blocks of history\n", historyBlocks)
	chain, err := devnet.Start(devnet.Options{Seed: rand.Uint64(), Genesis: time.Now().Add(-historyBlocks * devnet.BlockTime)})
	if err != nil {
		return err
	}
	defer chain.Close()
	if err := chain.Trade(historyBlocks - 1); err != nil {
		return err
	}

	fmt.Println("Starting chainindexer")
	indexer, err := newIndexer(dir, binary, chain, databaseURL)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return trade(ctx, chain) })
	group.Go(func() error { return indexer.run(ctx) })
	group.Go(func() error {
		if err := indexer.awaitReady(ctx); err != nil {
			return err
		}
		envFile := filepath.Join(dir, "env")
		env := fmt.Appendf(nil, "RPC_URL=%s\nDATABASE_URL=%s\nAPI_URL=%s\n", chain.HTTPURL(), databaseURL, indexer.apiURL())
		if err := os.WriteFile(envFile, env, 0o600); err != nil {
			return err
		}
		defer os.Remove(envFile)
		fmt.Printf(greeting, indexer.logFile, envFile)
		return showTransfers(ctx, databaseURL, chain)
	})
	return group.Wait()
}

// emptyDatabase drops the last run's rows, whose chain lived only in memory.
func emptyDatabase(ctx context.Context, serverURL string) (string, error) {
	conn, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	for _, sql := range []string{"DROP DATABASE IF EXISTS demo", "CREATE DATABASE demo"} {
		if _, err := conn.Exec(ctx, sql); err != nil {
			return "", fmt.Errorf("%s: %w", sql, err)
		}
	}
	database, err := url.Parse(serverURL)
	if err != nil {
		return "", errors.Unwrap(err) // without the URL, which holds the password
	}
	database.Path = "demo"
	return database.String(), nil
}

// trade keeps the chain's time level with the clock, and has some blocks arrive by a reorg.
func trade(ctx context.Context, chain *devnet.Node) error {
	for {
		head := chain.Head()
		err := sleep(ctx, time.Until(time.Unix(int64(head.Time), 0).Add(devnet.BlockTime)))
		if err != nil {
			return err
		}
		if head.Number.Uint64()%reorgEvery == reorgEvery-1 {
			err = chain.Fork(1 + rand.IntN(deepestReorg))
		} else {
			err = chain.Trade(1)
		}
		if err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
