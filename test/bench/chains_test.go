//go:build bench

package bench

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

const million = 1_000_000

// world draws the contents of logs: a few busy accounts and a long tail, and amounts of all sizes.
type world struct {
	*rand.Rand
	zipf *rand.Zipf
}

func newWorld() world {
	rng := rand.New(rand.NewPCG(2027, 1))
	return world{rng, rand.NewZipf(rng, 1.1, 4, 1<<20)}
}

func (w world) account() chain.Address { return fakechain.Address(1000 + w.zipf.Uint64()) }

func (w world) amount() uint64 { return w.Uint64() >> w.IntN(64) }

func (w world) noise(size int) []byte {
	data := make([]byte, 0, size)
	for len(data) < size {
		data = binary.BigEndian.AppendUint64(data, w.Uint64())
	}
	return data
}

func (w world) transfer(token chain.Address) fakechain.Log {
	return fakechain.Transfer(token, w.account(), w.account(), w.amount())
}

// mine adds blocks with count(n) logs each, two to a transaction, and returns how many logs that made.
func mine(c *fakechain.Chain, blocks int, count func(n int) int, log func() fakechain.Log) (total int) {
	for n := range blocks {
		logs := make([]fakechain.Log, count(n))
		for i := range logs {
			logs[i] = log()
		}
		var txs []fakechain.Tx
		for pair := range slices.Chunk(logs, 2) {
			txs = append(txs, fakechain.Tx{Logs: pair})
		}
		c.Mine(txs...)
		total += len(logs)
	}
	return total
}

// hundred is a count of logs that averages 100 over any two blocks.
func hundred(n int) int { return 100 + (n/2*37%101-50)*(n%2*2-1) }

// dense returns a chain with about a hundred transfers in each block, spread over some tokens.
func dense(b *testing.B, logs, tokens int) *fakechain.Chain {
	c, w := fakechain.New(b), newWorld()
	mine(c, logs/100, hundred, func() fakechain.Log { return w.transfer(fakechain.Address(w.Uint64N(uint64(tokens)))) })
	return c
}

const noIndexes = ", indexes: []"

func tokens(count int, more string) string {
	contracts := make([]string, count)
	for i := range contracts {
		contracts[i] = fmt.Sprintf("{name: token%d, addresses: [%q], abi: {standard: erc20}, events: [Transfer]%s}", i, fakechain.Address(uint64(i)), more)
	}
	return "contracts: [" + strings.Join(contracts, ", ") + "]\n"
}

const swapEvent = "Swap(address indexed sender, address indexed recipient, int256 amount0, int256 amount1, uint160 sqrtPriceX96, uint128 liquidity, int24 tick)"

var swapTopic = fakechain.Topic("Swap(address,address,int256,int256,uint160,uint128,int24)")

func (w world) swap(pool chain.Address) fakechain.Log {
	word := fakechain.Word
	return fakechain.Event(pool, fakechain.Words(word(w.amount()), word(w.amount()), chain.Hash(append(make([]byte, 16), w.noise(16)...)), word(w.amount()), word(w.Uint64N(887272))),
		swapTopic, fakechain.AddressWord(w.account()), fakechain.AddressWord(w.account()))
}

const orderEvent = "OrderFulfilled(bytes32 orderHash, address indexed offerer, address indexed zone, address recipient, " +
	"(uint8 itemType, address token, uint256 identifier, uint256 amount)[] offer, " +
	"(uint8 itemType, address token, uint256 identifier, uint256 amount, address recipient)[] consideration)"

var orderTopic = fakechain.Topic("OrderFulfilled(bytes32,address,address,address,(uint8,address,uint256,uint256)[],(uint8,address,uint256,uint256,address)[])")

// order is a Seaport sale of one item, paid to three parties.
func (w world) order(market chain.Address) fakechain.Log {
	word, account := fakechain.Word, func() chain.Hash { return fakechain.AddressWord(w.account()) }
	data := fakechain.Words(chain.Hash(w.noise(32)), account(), word(4*32), word(9*32), word(1), word(2), account(), word(w.Uint64N(10_000)), word(1), word(3))
	for range 3 {
		data = append(data, fakechain.Words(word(0), word(0), word(0), word(w.amount()), account())...)
	}
	return fakechain.Event(market, data, orderTopic, account(), account())
}

func contractOf(event string) string {
	return fmt.Sprintf("contracts: [{name: c, addresses: [%q], abi: {signatures: [%q]}%s}]\n", fakechain.Address(0), event, noIndexes)
}
