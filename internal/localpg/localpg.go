// Package localpg runs the machine's own PostgreSQL programs on a folder.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser    = "postgres"
	loopback     = "127.0.0.1"
	pollInterval = 20 * time.Millisecond
	patience     = 2 * time.Minute // for a server to write its last checkpoint and end
)

// Server is a PostgreSQL server that ends with this process at the latest. It is not safe for concurrent use.
type Server struct {
	dir      string
	settings []string
	url      string

	interrupt context.CancelFunc
	ended     chan struct{}
	err       error // why the server ended, if not cleanly; set before ended is closed
}

// Start runs a server on dir, which it creates at need and which keeps the data, the password and the port between
// starts. The server listens on loopback only. Each setting is "name=value", as in postgresql.conf, and overrides the
// defaults. ctx bounds the start, not the server's life.
func Start(ctx context.Context, dir string, settings ...string) (*Server, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, settings: settings}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// URL connects to the database "postgres" as the superuser. It holds the password.
func (s *Server) URL() string { return s.url }

// Stop disconnects the clients and waits for the server to end. Stopping a stopped server changes nothing.
func (s *Server) Stop() error {
	s.interrupt()
	<-s.ended
	return s.err
}

// Restart stops the server if it runs, and starts it again: at the same URL, unless its port was taken meanwhile.
func (s *Server) Restart(ctx context.Context) error {
	_ = s.Stop() // a server that crashed starts again like any other
	return s.start(ctx)
}

func (s *Server) start(ctx context.Context) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("start PostgreSQL in %s: %w", s.dir, err)
		}
	}()
	owner, err := serverAccount()
	if err != nil {
		return err
	}
	f, err := openFolder(ctx, s.dir, owner)
	if err != nil {
		return err
	}
	if err := s.launch(ctx, f); err != nil {
		f.close()
		return err
	}
	if err := s.awaitReady(ctx); err != nil {
		return errors.Join(err, s.Stop())
	}
	return nil
}

// launch starts postgres, and closes f when that has ended.
func (s *Server) launch(ctx context.Context, f *folder) error {
	programs, err := f.prepare(ctx, !slices.Contains(s.settings, "fsync=off"))
	if err != nil {
		return err
	}
	password, err := f.read(passwordFile)
	if err != nil {
		return err
	}
	port, err := choosePort(f)
	if err != nil {
		return err
	}
	args := []string{"-p", port, "-c", "listen_addresses=" + loopback, "-c", "unix_socket_directories="}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	life, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	cmd, err := f.launch(life, filepath.Join(programs, "postgres"), args, map[string]string{"-D": dataDir})
	if err != nil {
		interrupt()
		return err
	}
	address := url.URL{
		Scheme: "postgres", User: url.UserPassword(superuser, password), Host: net.JoinHostPort(loopback, port),
		Path: "postgres", RawQuery: "sslmode=disable",
	}
	s.url, s.interrupt, s.ended, s.err = address.String(), interrupt, make(chan struct{}), nil
	go func() {
		defer close(s.ended)
		defer f.close()
		if err := cmd.Wait(); err != nil && !errors.Is(err, context.Canceled) {
			s.err = f.failure("postgres", err)
		}
	}()
	return nil
}

// choosePort keeps the folder's last port while it is free, so that the URL lasts.
func choosePort(f *folder) (string, error) {
	last, _ := f.read(portFile) // no port means any
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, last))
	if err != nil {
		listener, err = net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	}
	if err != nil {
		return "", err
	}
	defer listener.Close()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	return port, f.write(portFile, port)
}

// awaitReady has no deadline of its own, since recovery from a crash takes as long as there is log to replay.
func (s *Server) awaitReady(ctx context.Context) error {
	const cannotConnectNow = "57P03"
	for {
		conn, err := pgconn.Connect(ctx, s.url)
		if err == nil {
			return conn.Close(ctx)
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow {
			return refusal
		}
		select {
		case <-s.ended:
			return errors.New("the server ended before it was ready")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
