//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

const balances = `rollups:
- name: balances
  keys: [account]
  values: [{name: balance, aggregate: Sum}]
  from:
  - {contract: token0, event: Transfer, columns: {account: to, balance: value}}
  - {contract: token0, event: Transfer, columns: {account: from, balance: -value}}
`

func hosted(maxRange, maxResults int) func(*fakechain.Faults) {
	return func(f *fakechain.Faults) {
		f.Latency, f.MaxRange, f.MaxResults = 50*time.Millisecond, maxRange, maxResults
	}
}

// BenchmarkDense is a million transfers in 10,000 blocks.
func BenchmarkDense(b *testing.B) {
	c := dense(b, million, 1)
	local := c.Endpoint()
	for _, variant := range []struct {
		name, spec string
		endpoint   *fakechain.Endpoint
		roundTrip  time.Duration
	}{
		{"plain", tokens(1, noIndexes), local, 0},
		{"hosted", tokens(1, noIndexes), c.Endpoint(hosted(10_000, 10_000)), 0},
		{"indexes", tokens(1, ""), local, 0},
		{"rollup", tokens(1, noIndexes) + balances, local, 0},
		{"full", tokens(1, noIndexes) + "verification: {mode: Full}", local, 0},
		{"database-5ms", tokens(1, noIndexes), local, 5 * time.Millisecond},
	} {
		b.Run(variant.name, func(b *testing.B) {
			ix := fresh(b, variant.endpoint, variant.spec)
			if variant.roundTrip > 0 {
				ix.URL = distant(b, ix.URL, variant.roundTrip, 0)
			}
			load(b, ix, c, variant.endpoint, "token0_transfer", million)
		})
	}
}

func BenchmarkTwoHundredContracts(b *testing.B) {
	c := dense(b, million, 200)
	e := c.Endpoint()
	b.Run("plain", func(b *testing.B) { load(b, fresh(b, e, tokens(200, noIndexes)), c, e, "erc20_transfers", million) })
}

// BenchmarkSparse is a transfer in one of fifty of a million blocks, from a provider that takes 2,000 at a time.
func BenchmarkSparse(b *testing.B) {
	c, w := fakechain.New(b), newWorld()
	rows := mine(c, million, func(int) int { return w.IntN(50) / 49 }, func() fakechain.Log { return w.transfer(fakechain.Address(0)) })
	for name, e := range map[string]*fakechain.Endpoint{
		"plain":   c.Endpoint(hosted(2000, 0)),
		"headers": c.Endpoint(hosted(2000, 0), func(f *fakechain.Faults) { f.Timestamps, f.MaxBatch = fakechain.NoTimestamps, 100 }),
	} {
		b.Run(name, func(b *testing.B) { load(b, fresh(b, e, tokens(1, noIndexes)), c, e, "token0_transfer", rows) })
	}
}

// BenchmarkBursty has quiet stretches, busy ones, and single blocks above the provider's limit on results.
func BenchmarkBursty(b *testing.B) {
	c, w := fakechain.New(b), newWorld()
	rows := mine(c, 240_000, func(n int) int {
		switch at := n % 60_000; {
		case at == 20_000:
			return 11_000
		case at > 54_000:
			return w.IntN(35)
		}
		return w.IntN(150) / 149
	}, func() fakechain.Log { return w.transfer(fakechain.Address(0)) })
	e := c.Endpoint(hosted(10_000, 10_000))
	b.Run("plain", func(b *testing.B) { load(b, fresh(b, e, tokens(1, noIndexes)), c, e, "token0_transfer", rows) })
}

// BenchmarkEvents compares events by the bytes of their topics and data.
func BenchmarkEvents(b *testing.B) {
	w, contract := newWorld(), fakechain.Address(0)
	for _, event := range []struct {
		view, signature string
		log             func() fakechain.Log
	}{
		{"c_transfer", "Transfer(address indexed from, address indexed to, uint256 value)", func() fakechain.Log { return w.transfer(contract) }},
		{"c_swap", swapEvent, func() fakechain.Log { return w.swap(contract) }},
		{"c_order_fulfilled", orderEvent, func() fakechain.Log { return w.order(contract) }},
	} {
		b.Run(event.view, func(b *testing.B) {
			c, sample := fakechain.New(b), event.log()
			size := 32*len(sample.Topics) + len(sample.Data)
			rows := mine(c, 128*million/size/100, hundred, event.log)
			e := c.Endpoint()
			took := load(b, fresh(b, e, contractOf(event.signature)), c, e, event.view, rows)
			b.ReportMetric(float64(rows*size)/1e6/took.Seconds(), "log-MB/s")
		})
	}
}

// BenchmarkFactory is half a million swaps of 5,000 pools.
func BenchmarkFactory(b *testing.B) {
	c, w, factory := fakechain.New(b), newWorld(), fakechain.Address(0)
	rows := 0
	for pool := uint64(1); pool <= 5000; pool++ {
		c.MineLogs(fakechain.Event(factory, fakechain.Words(fakechain.AddressWord(fakechain.Address(pool))), fakechain.Topic("Created(address)")))
		rows += mine(c, 10, func(int) int { return 10 }, func() fakechain.Log { return w.swap(fakechain.Address(1 + w.Uint64N(pool))) })
	}
	e := c.Endpoint(hosted(10_000, 20_000))
	b.Run("plain", func(b *testing.B) {
		load(b, fresh(b, e, fmt.Sprintf(`contracts: [{name: c, abi: {signatures: [%q]}, factory: {address: %q, event: "Created(address pool)", argument: pool}%s}]`,
			swapEvent, factory, noIndexes)), c, e, "c_swap", rows)
	})
}

// BenchmarkLargeLogs has the ranges grow over a long empty stretch, and then meet 400 MB of 100 kB logs, while the
// database takes 40 MB a second.
func BenchmarkLargeLogs(b *testing.B) {
	c, w := fakechain.New(b), newWorld()
	c.MineEmpty(million)
	rows := mine(c, 2000, func(int) int { return 2 }, func() fakechain.Log {
		return fakechain.Event(fakechain.Address(0), append(fakechain.Words(fakechain.Word(32), fakechain.Word(100_000)), w.noise(100_000)...), fakechain.Topic("Blob(bytes)"))
	})
	e := c.Endpoint()
	b.Run("slow-database", func(b *testing.B) {
		ix := fresh(b, e, contractOf("Blob(bytes data)"))
		ix.URL = distant(b, ix.URL, 5*time.Millisecond, 40*million)
		load(b, ix, c, e, "c_blob", rows)
	})
}
