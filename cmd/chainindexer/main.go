// Command chainindexer keeps a complete, reorg-safe copy of an EVM chain's events in PostgreSQL.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set at build time.
var version string

type cli struct {
	LogLevel  slog.Level `default:"info" env:"LOG_LEVEL" help:"debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" env:"LOG_FORMAT" help:"text or json."`

	Init      initCmd      `cmd:"" help:"Write a manifest for a contract, and find its deployment block."`
	Run       runCmd       `cmd:"" help:"Index a chain from a manifest, without Kubernetes."`
	Operator  operatorCmd  `cmd:"" help:"Run the Kubernetes operator."`
	Probe     probeCmd     `cmd:"" help:"Test whether an endpoint fails closed. Exits 0 only on a pass."`
	Status    statusCmd    `cmd:"" help:"Show how a running indexer stands."`
	Hour      hourCmd      `cmd:"" help:"Take a finished hour of the pools without storing it, and compare it with the archive."`
	Backtest  backtestCmd  `cmd:"" help:"Replay a rule over the pools' archive, and print what it would have sent and how that scored."`
	Verify    verifyCmd    `cmd:"" help:"Have the running indexer prove final blocks against their receipts, and repair what is wrong."`
	Rewind    rewindCmd    `cmd:"" help:"Have the running indexer take back the blocks above one, and read them again."`
	Rebuild   rebuildCmd   `cmd:"" help:"Have the running indexer decode a contract's raw logs anew."`
	Drop      dropCmd      `cmd:"" help:"Have the running indexer delete a contract that has left the spec, with all its rows."`
	Reprobe   reprobeCmd   `cmd:"" help:"Have the running indexer probe and audit an endpoint again."`
	Suspend   suspendCmd   `cmd:"" help:"Stop a ChainIndexer's pods on Kubernetes."`
	Resume    resumeCmd    `cmd:"" help:"Start a suspended ChainIndexer's pods again."`
	Reconcile reconcileCmd `cmd:"" help:"Have the operator look at a ChainIndexer now, and retry its failed probes."`
	Version   versionCmd   `cmd:"" help:"Print the version."`
}

func main() {
	var args cli
	command := kong.Parse(&args, kong.Name("chainindexer"), kong.ShortUsageOnError(),
		kong.Description("A complete, reorg-safe copy of an EVM chain's events in PostgreSQL."))
	options := &slog.HandlerOptions{Level: args.LogLevel}
	if args.LogFormat == "json" {
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
	} else {
		slog.SetDefault(slog.New(slog.NewTextHandler(terminal, options)))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends it at once
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "chainindexer:", err)
		os.Exit(1)
	}
}

type versionCmd struct{}

func (versionCmd) Run() error {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		version = info.Main.Version
	}
	_, err := fmt.Println("chainindexer", version)
	return err
}
