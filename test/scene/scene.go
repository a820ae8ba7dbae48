// Package scene sets up what the tests of pools and signals share: real DEX contracts on a chain whose time they drive.
package scene

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
)

// Genesis is the time of block 0.
var Genesis = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// At counts from Genesis.
func At(hours, minutes int) time.Time {
	return Genesis.Add(time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute)
}

// Hour returns the start of an hour.
func Hour(n int) time.Time { return At(n, 0) }

// Scene is a market on which nothing is final until a test says so.
type Scene struct {
	*dex.Market
	Proxy *devnet.Proxy
	// Clock is the file for --clock-file, which follows the head.
	Clock string
}

// Start returns a scene that ends with the test.
func Start(t testing.TB, options devnet.Options) *Scene {
	t.Helper()
	options.Genesis, options.ClockFile = Genesis, filepath.Join(t.TempDir(), "clock")
	m, err := dex.Start(options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = m.Close() })
	s := &Scene{Market: m, Proxy: devnet.NewProxy(m.Node), Clock: options.ClockFile}
	t.Cleanup(s.Proxy.Close)
	s.Finalize(1)
	return s
}

// FinalizeAll makes the head final.
func (s *Scene) FinalizeAll() { s.Finalize(s.Head().Number.Uint64()) }
