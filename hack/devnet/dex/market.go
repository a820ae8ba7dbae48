// Package dex plays scenarios on a devnet with the real contracts of Uniswap v3, PancakeSwap v3 and Uniswap v4. Their
// bytecode comes from their makers' npm packages, so the first run needs npm.
//
// Whatever changes the chain is only queued, and the next block that the Market mines holds it. Whatever reads the
// chain reads the head, and panics if the thing is not mined yet.
package dex

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/must"
)

// house is the trader who deploys and owns the contracts, and makes every swap.
const house = 0

var wallets = devnet.Traders()

// Market is a devnet with the three exchanges. Unlike its Node, it is for one goroutine at a time.
type Market struct {
	*devnet.Node
	UniswapV3, PancakeV3, UniswapV4 *Exchange

	codes  map[string][]byte
	random *rand.Rand
	queue  []action
	moved  map[*Pool]float64 // where the queued SwapTo leaves a price
	salts  int
}

type action struct {
	devnet.Call
	name  string
	mined func(*types.Receipt)
}

// Token is an ERC-20 token that anyone may mint.
type Token struct {
	Address  common.Address
	Symbol   string
	Decimals int
}

// Native is the chain's own coin, which only Uniswap v4 trades.
var Native = Token{Symbol: "ETH", Decimals: 18}

// Units turns whole tokens into the token's smallest units.
func (t Token) Units(whole float64) *big.Int { return integer(whole * math.Pow10(t.Decimals)) }

// Whole is the reverse of Units.
func (t Token) Whole(units *big.Int) float64 { return float(units) / math.Pow10(t.Decimals) }

// Start serves a chain whose head is block 2, in which the exchanges are deployed. An empty account at Multicall3 in
// options.Alloc makes a chain without that contract.
func Start(options devnet.Options) (*Market, error) {
	codes, err := bytecodes()
	if err != nil {
		return nil, err
	}
	alloc, err := genesisContracts(codes)
	if err != nil {
		return nil, err
	}
	maps.Copy(alloc, options.Alloc)
	options.Alloc = alloc
	node, err := devnet.Start(options)
	if err != nil {
		return nil, err
	}
	m := &Market{Node: node, codes: codes, random: rand.New(rand.NewPCG(options.Seed, 1)), moved: map[*Pool]float64{}}
	m.UniswapV3, m.PancakeV3, m.UniswapV4 = m.deployUniswapV3(), m.deployPancakeV3(), m.deployUniswapV4()
	if err := m.Mine(); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Market) Exchanges() []*Exchange { return []*Exchange{m.UniswapV3, m.PancakeV3, m.UniswapV4} }

// Token creates a token.
func (m *Market) Token(symbol string, decimals int) Token {
	token := Token{m.deploy("MockERC20", symbol, symbol, decimals), symbol, decimals}
	for _, exchange := range m.Exchanges() {
		m.fund(house, []Token{token}, exchange.router)
	}
	return token
}

// Mine adds a block with what is queued, as soon after the head as can be. A call that reverts is an error.
func (m *Market) Mine() error { return m.MineAt(time.Time{}) }

// MineAt is Mine with the block's time. No blocks are made for the time in between.
func (m *Market) MineAt(at time.Time) error { return m.Reorg(0, at) }

// MineEvery mines a block every so often after the head, up to and including until. each, if given, queues its calls.
func (m *Market) MineEvery(every time.Duration, until time.Time, each func(at time.Time)) error {
	for at := m.Now().Add(every); !at.After(until); at = at.Add(every) {
		if each != nil {
			each(at)
		}
		if err := m.MineAt(at); err != nil {
			return err
		}
	}
	return nil
}

// Trade is MineEvery with a Wander of each pool in each block.
func (m *Market) Trade(every time.Duration, until time.Time, pools ...*Pool) error {
	return m.MineEvery(every, until, func(time.Time) {
		for _, pool := range pools {
			pool.Wander()
		}
	})
}

// Reorg replaces the last depth blocks, in one step, with blocks at the given times. The first holds what is queued:
// use Swap there, as SwapTo and Wander go by the old head's price. Without times it makes a branch that has the old
// one's, and one more block.
func (m *Market) Reorg(depth int, times ...time.Time) error {
	head := m.Head().Number.Uint64()
	first := head + 1 - min(head, uint64(depth))
	if len(times) == 0 {
		for number := first; number <= head; number++ {
			times = append(times, m.Time(m.Header(number)))
		}
		times = append(times, time.Time{})
	}
	queue, branch := m.queue, make([]devnet.Block, len(times))
	m.queue = nil
	clear(m.moved)
	for i, at := range times {
		branch[i].At = at
	}
	for _, action := range queue {
		branch[0].Calls = append(branch[0].Calls, action.Call)
	}
	if err := m.Grow(depth, branch...); err != nil {
		return err
	}
	for i, receipt := range m.Receipts(first) {
		if receipt.Status != types.ReceiptStatusSuccessful {
			return fmt.Errorf("transaction %d of block %d reverted: %s", i, first, queue[i].name)
		}
		if queue[i].mined != nil {
			queue[i].mined(receipt)
		}
	}
	return nil
}

// send queues a call. The action that it returns can be added to until the next one is queued.
func (m *Market) send(from int, to common.Address, signature string, values ...any) *action {
	m.queue = append(m.queue, action{Call: devnet.Call{From: from, To: &to, Data: calldata(signature, values...)}, name: signature})
	return &m.queue[len(m.queue)-1]
}

func (m *Market) deploy(name string, values ...any) common.Address {
	nonce := must.Get(m.Nonce(house))
	for _, queued := range m.queue {
		if queued.From == house {
			nonce++
		}
	}
	m.queue = append(m.queue, action{Call: devnet.Call{From: house, Data: slices.Concat(m.codes[name], encode(values...))}, name: name})
	return crypto.CreateAddress(wallets[house], nonce)
}

// fund gives a wallet more of the tokens than it can spend, and lets spender take them.
func (m *Market) fund(wallet int, tokens []Token, spender common.Address) {
	for _, token := range tokens {
		if token == Native {
			continue
		}
		m.send(wallet, token.Address, "mint(address,uint256)", wallets[wallet], power(160))
		m.send(wallet, token.Address, "approve(address,uint256)", spender, ones(256))
	}
}

func (m *Market) read(contract common.Address, signature string, values ...any) []byte {
	output, err := m.Read(contract, calldata(signature, values...))
	if len(output) == 0 {
		err = cmp.Or(err, fmt.Errorf("no answer to %s: is %s mined?", signature, contract))
	}
	return must.Get(output, err)
}
