// Command demo indexes a go-ethereum devnet into a local PostgreSQL and shows the rows arriving, until Ctrl-C.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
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

const greeting = `
The indexer is following the chain, and logs to %s. Its page is at

  %s

In another terminal, try:

  source %s
%s Ctrl-C ends the demo.

`

// A play is a chain on which something happens, and what the demo shows of it.
type play interface {
	node() *devnet.Node
	// spec is the manifest's spec after the endpoints, and flags are more for `chainindexer run`.
	spec() string
	flags() []string
	// hints are commands to try, and a line that says what perform prints.
	hints() string
	// perform goes on until something fails or ctx ends.
	perform(ctx context.Context, db *pgx.Conn, pageURL string) error
}

func main() {
	dir := flag.String("dir", ".demo", "the folder for the manifest, the database and the logs")
	binary := flag.String("binary", "bin/chainindexer", "the chainindexer program")
	signals := flag.Bool("signals", false, "trade on real DEX contracts until each kind of signal has fired, instead of showing transfers")
	flag.Parse()
	start := startTransfers
	if *signals {
		start = startMarket
	}
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *dir, *binary, start)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		log.Fatalln("demo:", err)
	}
}

// run goes on until something fails or ctx ends.
func run(ctx context.Context, dir, binary string, start func(dir string) (play, error)) error {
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

	p, err := start(dir)
	if err != nil {
		return err
	}
	defer p.node().Close()

	fmt.Println("Starting chainindexer")
	indexer, err := newIndexer(dir, binary, p, databaseURL)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return indexer.run(ctx) })
	group.Go(func() error {
		if err := indexer.awaitReady(ctx); err != nil {
			return err
		}
		envFile := filepath.Join(dir, "env")
		env := fmt.Appendf(nil, "RPC_URL=%s\nDATABASE_URL=%s\nAPI_URL=%s\n", p.node().HTTPURL(), databaseURL, indexer.apiURL())
		if err := os.WriteFile(envFile, env, 0o600); err != nil {
			return err
		}
		defer os.Remove(envFile)
		fmt.Printf(greeting, indexer.logFile, indexer.apiURL(), envFile, p.hints())
		db, err := pgx.Connect(ctx, databaseURL)
		if err != nil {
			return err
		}
		defer db.Close(ctx)
		return p.perform(ctx, db, indexer.apiURL())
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

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
