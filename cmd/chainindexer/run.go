package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/server"
	"github.com/chainindexer/chainindexer/internal/localpg"
	"github.com/chainindexer/chainindexer/manifest"
)

// maxHeaderBytes leaves room for a URL with a thousand hashes.
const maxHeaderBytes = 256 << 10

type runCmd struct {
	source
	Once          bool          `help:"Exit when all is indexed and checked."`
	Listen        string        `default:"127.0.0.1:8080" help:"Address of the API, the page, /healthz and /readyz."`
	MetricsListen string        `default:"127.0.0.1:9090" help:"Address of /metrics."`
	Worker        bool          `help:"Read history for the indexer that runs this manifest, if its backfill.workers is set, and exit when that has it all."`
	ClockFile     string        `placeholder:"FILE" help:"Judge how fresh the chain is by the Unix time in this file, for a devnet whose time is not ours."`
	SlowAfter     time.Duration `default:"30s" help:"Drop a subscriber that takes this long to accept a write."`
	Supervised    bool          `help:"Keep running, and report in the status, when the database or all endpoints fail at the start."`
}

func (c *runCmd) Run(ctx context.Context) error {
	if c.SlowAfter <= 0 {
		return fmt.Errorf("--slow-after is %s, and must be above 0", c.SlowAfter)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // the heap is mostly buffers, which are quick to collect
	}
	seen := fingerprint(c.Files)
	ci, err := c.load()
	if err != nil {
		return err
	}
	if !hasDatabase(ci) && !c.Worker {
		if _, err := plan.New(&ci.Spec); err != nil { // before a server is started for nothing
			return err
		}
		local, err := c.startPostgres(ctx, ci)
		if err != nil {
			return err
		}
		defer local.Stop() //nolint:errcheck // it ends with this process in any case
		c.DatabaseURL = local.URL()
		manifest.WithDatabaseURL(c.DatabaseURL)(ci)
	}
	engine, err := indexer.New(ci, indexer.Options{
		Once: c.Once, Supervised: c.Supervised, SlowAfter: c.SlowAfter, Now: c.now, Registry: prometheus.DefaultRegisterer,
	})
	if err != nil {
		return err
	}

	stopTracing, err := startTracing(ctx, ci)
	if err != nil {
		return err
	}
	defer stopTracing()

	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", promhttp.Handler())
	for _, l := range []struct {
		flag, address string
		handler       http.Handler
	}{{"listen", c.Listen, server.Handler(engine)}, {"metrics-listen", c.MetricsListen, metrics}} {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", l.address)
		if err != nil {
			return fmt.Errorf("%w: choose another address with --%s", err, l.flag)
		}
		slog.Info("serving", "flag", l.flag, "address", listener.Addr().String())
		if l.flag == "listen" && !c.Worker && ci.Spec.API.Token == "" && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			slog.Warn("anyone who reaches this address can read the rows: set spec.api.tokenFrom")
		}
		httpServer := &http.Server{Handler: l.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes}
		defer httpServer.Close()
		go httpServer.Serve(listener) //nolint:errcheck // it returns when it is closed
	}

	if c.Worker {
		if err := engine.Work(ctx); err != nil || ctx.Err() == nil {
			return err
		}
		return errors.New("stopped before the history was read") // so that a Job starts another
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helping, stop := context.WithCancel(ctx)
	defer stop()
	helpers.Go(func() { showProgress(helping, engine) })
	helpers.Go(func() { c.watchFiles(helping, engine, seen) })
	if err := engine.Run(ctx); err != nil {
		return err
	}
	if c.Once && ctx.Err() != nil {
		return errors.New("stopped before all was indexed")
	}
	return nil
}

// now reads the clock file, if there is one with a time in it.
func (c *runCmd) now() time.Time {
	if c.ClockFile != "" {
		text, _ := os.ReadFile(c.ClockFile)
		if seconds, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			return time.Unix(seconds, 0)
		}
	}
	return time.Now()
}

func (c *runCmd) startPostgres(ctx context.Context, ci *v1alpha1.ChainIndexer) (*localpg.Server, error) {
	file, err := c.urlFile(ci)
	if err != nil {
		return nil, err
	}
	local, err := localpg.Start(ctx, filepath.Join(filepath.Dir(file), "postgres"))
	if err != nil {
		return nil, fmt.Errorf("no database was given (--database-url, DATABASE_URL or spec.database), and a local one does not start: %w", err)
	}
	slog.Info("started a local PostgreSQL", "query_with", fmt.Sprintf("psql $(cat %s)", file))
	return local, os.WriteFile(file, []byte(local.URL()+"\n"), 0o600)
}
