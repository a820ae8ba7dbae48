package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/query"
)

const (
	pendingBacklog = 256
	// childrenAge is how soon a factory's new child is watched.
	childrenAge = 5 * time.Second
)

var errEdited = errors.New("the spec has changed")

// mempool shares one subscription to pending transactions, which runs only while someone listens.
type mempool struct {
	mu        sync.Mutex
	listeners map[*listener]bool
	stop      context.CancelFunc
}

type listener struct {
	// events is as in feed.Selection.
	events   []string
	messages chan []byte
	fail     context.CancelCauseFunc
}

// listen returns the messages for the contracts of some events, and calls fail if there will be no more.
func (m *mempool) listen(ctx context.Context, source *Source, events []string, fail context.CancelCauseFunc) <-chan []byte {
	l := &listener{events, make(chan []byte, pendingBacklog), fail}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.listeners) == 0 {
		var running context.Context
		running, m.stop = context.WithCancel(context.Background())
		m.listeners = map[*listener]bool{}
		go m.run(running, source)
	}
	m.listeners[l] = true
	context.AfterFunc(ctx, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if delete(m.listeners, l); len(m.listeners) == 0 {
			m.stop()
		}
	})
	return l.messages
}

func (m *mempool) end(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for l := range m.listeners {
		l.fail(farewell{cause})
	}
	clear(m.listeners)
	if m.stop != nil {
		m.stop()
	}
}

func (m *mempool) run(ctx context.Context, source *Source) {
	w := watched{source: source, children: map[chain.Address][]string{}}
	err := source.Pool.SubscribePending(ctx, func(tx *fetch.Pending) {
		if tx.To != nil {
			for _, contract := range w.contracts(ctx, *tx.To) {
				m.announce(decode.Identifier(contract), tx)
			}
		}
	})
	if ctx.Err() == nil {
		m.end(fmt.Errorf("pending transactions have stopped: %w", err))
	}
}

func (m *mempool) announce(contract string, tx *fetch.Pending) {
	message, _ := json.Marshal(map[string]any{"type": "pending", "contract": contract, "data": map[string]any{ // plain data
		"tx_hash": tx.Hash, "tx_from": tx.From, "tx_to": tx.To,
		"tx_nonce": fmt.Sprint(uint64(tx.Nonce)), "tx_value": tx.Value.ToInt().String(), "tx_input": tx.Input,
	}})
	m.mu.Lock()
	defer m.mu.Unlock()
	for l := range m.listeners {
		if len(l.events) > 0 && !slices.ContainsFunc(l.events, func(name string) bool {
			named, _, _ := strings.Cut(name, "/")
			return decode.Identifier(named) == contract
		}) {
			continue
		}
		select {
		case l.messages <- message:
		default:
			l.fail(errSlow)
		}
	}
}

// watched knows which contracts of the spec have an address.
type watched struct {
	source *Source
	// children has the discoveries that have announced an address, as of read.
	children map[chain.Address][]string
	read     time.Time
}

func (w *watched) contracts(ctx context.Context, address chain.Address) (names []string) {
	if time.Since(w.read) > childrenAge {
		w.read = time.Now()
		_ = w.source.DB.Read(ctx, func(s *query.Snapshot) error { return w.readChildren(ctx, s) }) // the last list serves meanwhile
	}
	for _, c := range w.source.Plan.Contracts {
		_, listed := slices.BinarySearchFunc(c.Stream.Addresses, address, chain.Address.Cmp)
		announced := slices.ContainsFunc(w.children[address], func(name string) bool { return slices.Contains(c.Stream.Factories, name) })
		if c.Announces == nil && (listed || announced) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (w *watched) readChildren(ctx context.Context, s *query.Snapshot) error {
	rows, _ := s.Query(ctx, s.SQL(`SELECT address, name FROM @._children JOIN @._contracts ON id = contract`))
	children := map[chain.Address][]string{}
	var address []byte
	var name string
	_, err := pgx.ForEachRow(rows, []any{&address, &name}, func() error {
		children[chain.Address(address)] = append(children[chain.Address(address)], name)
		return nil
	})
	if err == nil {
		w.children = children
	}
	return err
}
