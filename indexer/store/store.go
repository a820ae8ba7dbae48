// Package store keeps one chain's rows in a PostgreSQL schema: the tables and views, the one write path, rollback,
// and the ledger that says which blocks are stored and how far they can be trusted.
package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

const (
	connections    = 12
	connectTimeout = 5 * time.Second
)

// Store is a schema. Anyone may queue requests in it; only the holder of its lease may write rows.
type Store struct {
	pool *pgxpool.Pool
	// lease is one further connection, made when first needed, so that a renewal waits behind no other work.
	lease  *pgxpool.Pool
	schema string // quoted

	epoch int64
	// dry says that a commit is to be rolled back.
	dry      bool
	plan     *plan.Plan
	settings Settings
	children plan.Children
	sealed   sync.Map // numbers of the tables whose history has its indexes, and so takes no more rows
	// indexedAt says which tables were loading when SyncIndexes last had something to do.
	indexedAt map[int32]bool

	commits sync.Mutex // held from reading the ledger to publishing the next one
	reorgs  sync.Mutex // held while the blocks above the final one must stay as they are
	ledger  atomic.Pointer[Ledger]
}

// An Option changes how the database is reached.
type Option func(*pgxpool.Config) error

// WithConnections sets the most connections.
func WithConnections(n int32) Option {
	return func(pool *pgxpool.Config) error {
		pool.MaxConns = n
		return nil
	}
}

// WithCA requires TLS, with a certificate for the host that one of these authorities has signed. Without any, it does nothing.
func WithCA(pem []byte) Option {
	return func(pool *pgxpool.Config) error {
		config := pool.ConnConfig
		if len(pem) == 0 {
			return nil
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return errors.New("database.caFrom holds no certificate in PEM form")
		}
		verified := func(host string, given *tls.Config) *tls.Config {
			c := &tls.Config{ServerName: host, RootCAs: roots, MinVersion: tls.VersionTLS12}
			if given != nil {
				c.Certificates, c.NextProtos = given.Certificates, given.NextProtos
			}
			return c
		}
		config.TLSConfig = verified(config.Host, config.TLSConfig)
		for _, fallback := range config.Fallbacks {
			fallback.TLSConfig = verified(fallback.Host, fallback.TLSConfig)
		}
		return nil
	}
}

// Config says how to reach a database. Its errors never quote the URL.
func Config(url string, options ...Option) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the database URL is not valid: expected postgres://user:password@host:port/name")
	}
	config.MaxConns = connections
	for _, option := range options {
		if err := option(config); err != nil {
			return nil, err
		}
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // no named statements, for PgBouncer
	config.ConnConfig.RuntimeParams["application_name"] = "chainindexer"
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8" // the server would recode text from a role's or a database's own
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// Connect opens a pool and checks that the server answers.
func Connect(ctx context.Context, url, schema string, options ...Option) (*Store, error) {
	config, err := Config(url, options...)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("cannot connect to the database: %s", Describe(err))
	}
	single := config.Copy()
	single.MaxConns, single.MinConns, single.MinIdleConns = 1, 0, 0
	lease, err := pgxpool.NewWithConfig(ctx, single)
	if err != nil {
		pool.Close()
		return nil, err
	}
	return &Store{pool: pool, lease: lease, schema: pg.Quote(schema)}, nil
}

// Close ends all connections.
func (s *Store) Close() {
	s.lease.Close()
	s.pool.Close()
}

// Ledger returns what is stored as of the last commit.
func (s *Store) Ledger() *Ledger { return s.ledger.Load() }

// Plan returns the plan that was last applied.
func (s *Store) Plan() *plan.Plan { return s.plan }

// Children returns the addresses that factories have announced in the stored blocks.
func (s *Store) Children() *plan.Children { return &s.children }

// sql formats a statement, in whose text "@." stands for the schema.
func (s *Store) sql(format string, args ...any) string {
	return pg.Format(s.schema, format, args...)
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
