package ingest

import (
	"context"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// queueBytes bounds the answers that are being read or wait to be stored, in bytes of JSON, which is about twice what
// they take in memory.
const queueBytes = 40 << 20

// memory makes readers wait while too much is held. The oldest holder never waits, so that one of them always finishes.
type memory struct {
	gauge prometheus.Gauge

	mu      sync.Mutex
	held    int
	holders []*lease
	freed   chan struct{}
}

// lease is one reader's share.
type lease struct {
	memory     *memory
	held, read int
	placed     bool
}

func newMemory(gauge prometheus.Gauge) *memory {
	return &memory{gauge: gauge, freed: make(chan struct{})}
}

// hasRoom reports whether a reader that expects so many bytes should start.
func (m *memory) hasRoom(expected int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.fits(expected)
}

// open starts a lease, and returns a context under which the answers that are read count against it.
func (m *memory) open(ctx context.Context, expected int) (*lease, context.Context) {
	l := m.reserve(expected)
	return l, l.meter(ctx)
}

// reserve starts a lease. It takes its place among the holders when it first holds something.
func (m *memory) reserve(expected int) *lease {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &lease{memory: m}
	l.hold(expected)
	return l
}

func (l *lease) meter(ctx context.Context) context.Context {
	return rpc.WithMeter(ctx, func(bytes int) error { return l.grow(ctx, bytes) })
}

// grow counts bytes that are being read, and waits while too much is held.
func (l *lease) grow(ctx context.Context, bytes int) error {
	m := l.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if l.read += bytes; l.read <= l.held {
		return nil
	}
	l.hold(l.read)
	return m.waitWhile(ctx, func() bool { return m.held > queueBytes && m.holders[0] != l })
}

// acquire waits until there is room for bytes that have not been read yet, and holds them.
func (l *lease) acquire(ctx context.Context, bytes int) error {
	m := l.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.waitWhile(ctx, func() bool { return !m.fits(bytes) })
	l.read = bytes
	l.hold(bytes)
	return err
}

func (m *memory) fits(bytes int) bool { return len(m.holders) == 0 || m.held+bytes <= queueBytes }

// waitWhile is called, and returns, with the lock held.
func (m *memory) waitWhile(ctx context.Context, full func() bool) error {
	for full() {
		freed := m.freed
		m.mu.Unlock()
		err := await(ctx, freed)
		m.mu.Lock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lease) hold(bytes int) {
	m := l.memory
	if bytes < l.held {
		m.wake()
	}
	if bytes > 0 && !l.placed {
		l.placed, m.holders = true, append(m.holders, l)
	}
	m.gauge.Add(float64(bytes - l.held))
	m.held, l.held = m.held+bytes-l.held, bytes
}

func (m *memory) wake() {
	close(m.freed)
	m.freed = make(chan struct{})
}

// keep sets the lease to what is left when the reading is over, and returns how much was read.
func (l *lease) keep(bytes int) int {
	l.memory.mu.Lock()
	defer l.memory.mu.Unlock()
	l.hold(bytes)
	return l.read
}

func (l *lease) close() {
	m := l.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	m.holders = slices.DeleteFunc(m.holders, func(other *lease) bool { return other == l })
	l.hold(0)
	m.wake()
}

// weigh estimates the JSON that a span came as.
func weigh(span *chain.Span) (bytes int) {
	for i := range span.Logs {
		bytes += 560 + 2*len(span.Logs[i].Data)
	}
	for i := range span.Headers {
		bytes += 700 + 64*len(span.Headers[i].Transactions)
	}
	return bytes
}
