// Package devnet runs a real go-ethereum node in this process, and plays its consensus client: blocks are mined,
// replaced and finalized only on request.
package devnet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm/runtime"
	"github.com/ethereum/go-ethereum/eth"
	"github.com/ethereum/go-ethereum/eth/ethconfig"
	"github.com/ethereum/go-ethereum/eth/filters"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/rpc"
)

const (
	ChainID = 1337
	// BlockTime separates the timestamps of consecutive blocks, however fast they are mined, unless a time is given.
	BlockTime = time.Second
	// DefaultFinalityDepth is how far the finalized tag trails the head until SetFinalityDepth is called.
	DefaultFinalityDepth = 64

	blockGasLimit = 1e9
)

// Options may all be left out.
type Options struct {
	Host    string    // to listen on; default 127.0.0.1
	Port    int       // for both HTTP and WebSocket; default a free one
	Seed    uint64    // the same seed, Genesis and calls give the same chain
	Tokens  int       // how many ERC-20 tokens block 1 deploys; default 1
	Genesis time.Time // the time of block 0; default now

	ChainID int64              // default the constant ChainID
	Alloc   types.GenesisAlloc // more accounts for block 0
	Pruned  bool               // keep only the last 128 states, as an ordinary node does; default all
	// BlocksPerSecond is how many blocks may share a timestamp; default 1. go-ethereum allows no more than that, so
	// its own timestamps run this many times too fast, and only a Proxy serves the right ones.
	BlocksPerSecond uint64
	// ClockFile, if given, always holds the head's time, for `chainindexer run --clock-file`.
	ClockFile string
}

// Node is a running chain. It is safe for concurrent use.
type Node struct {
	stack   *node.Node
	eth     *eth.Ethereum
	chain   *core.BlockChain
	tokens  []common.Address
	options Options

	mu            sync.Mutex // held while the chain changes, and while the truth is read
	random        *rand.Rand
	finalityDepth uint64
}

// Start serves a chain whose head is block 1, in which the tokens are deployed and minted to the traders.
func Start(options Options) (*Node, error) {
	options.Genesis = cmp.Or(options.Genesis, time.Now()).Truncate(time.Second)
	options.BlocksPerSecond = cmp.Or(options.BlocksPerSecond, 1)
	stack, err := node.New(nodeConfig(options))
	if err != nil {
		return nil, fmt.Errorf("create the devnet's node: %w", err)
	}
	n := &Node{stack: stack, options: options, random: rand.New(rand.NewPCG(options.Seed, 0)), finalityDepth: DefaultFinalityDepth}
	if err := n.start(options); err != nil {
		return nil, errors.Join(fmt.Errorf("start the devnet: %w", err), stack.Close())
	}
	return n, nil
}

func (n *Node) start(options Options) (err error) {
	if n.eth, err = eth.New(n.stack, ethConfig(options)); err != nil {
		return err
	}
	n.chain = n.eth.BlockChain()
	logs := filters.NewFilterAPI(filters.NewFilterSystem(n.eth.APIBackend, filters.Config{}))
	n.stack.RegisterAPIs([]rpc.API{{Namespace: "eth", Service: logs}})
	if err := n.stack.Start(); err != nil {
		return err
	}
	n.eth.SetSynced()
	var codes [][]byte
	for i := range cmp.Or(options.Tokens, 1) {
		codes = append(codes, tokenCode(fmt.Sprintf("TOK%d", i)))
	}
	n.tokens, err = n.deploy(codes...)
	return err
}

func nodeConfig(options Options) *node.Config {
	config := node.DefaultConfig
	config.DataDir = "" // in memory
	config.P2P = p2p.Config{NoDiscovery: true, NoDial: true}
	config.HTTPHost, config.HTTPPort = cmp.Or(options.Host, "127.0.0.1"), options.Port
	config.WSHost, config.WSPort = config.HTTPHost, config.HTTPPort
	config.HTTPModules = []string{"eth", "net", "web3"}
	config.WSModules = config.HTTPModules
	config.HTTPVirtualHosts = []string{"*"} // pods call it by a Service's name
	return &config
}

func ethConfig(options Options) *ethconfig.Config {
	config := ethconfig.Defaults
	config.Genesis = core.DeveloperGenesisBlock(blockGasLimit, nil)
	config.Genesis.Config.BogotaTime = nil // mainnet's rules, not those still being drafted
	config.Genesis.Config.ChainID = big.NewInt(cmp.Or(options.ChainID, ChainID))
	config.Genesis.Timestamp = uint64(options.Genesis.Unix())
	maps.Copy(config.Genesis.Alloc, options.Alloc)
	for _, trader := range traders {
		config.Genesis.Alloc[trader.address] = types.Account{Balance: new(big.Int).Lsh(common.Big1, 128)}
	}
	config.Miner.GasCeil = blockGasLimit
	config.SyncMode = ethconfig.FullSync
	config.LogNoHistory = true // the log index would trail the head
	config.StateScheme, config.NoPruning = rawdb.HashScheme, !options.Pruned
	config.TrieCleanCache, config.TrieDirtyCache, config.SnapshotCache = 0, 0, 0
	if options.Pruned {
		config.TrieDirtyCache = 1024 // MB; a state that overflows it is written out, and so kept
	}
	config.TxPool.NoLocals = true
	return &config
}

func (n *Node) Close() error { return n.stack.Close() }

func (n *Node) HTTPURL() string { return n.stack.HTTPEndpoint() }

func (n *Node) WSURL() string { return n.stack.WSEndpoint() }

// Tokens have 18 decimals, and the symbols TOK0, TOK1 and so on.
func (n *Node) Tokens() []common.Address { return slices.Clone(n.tokens) }

func (n *Node) Head() *types.Header { return n.chain.CurrentBlock() }

func (n *Node) Finalized() *types.Header { return n.chain.CurrentFinalBlock() }

// Header returns the canonical block of that number, or nil.
func (n *Node) Header(number uint64) *types.Header { return n.chain.GetHeaderByNumber(number) }

// Read runs a call on the head's state.
func (n *Node) Read(contract common.Address, input []byte) ([]byte, error) {
	head := n.Head()
	state, err := n.chain.StateAt(head.Root, head.Number, head.Time)
	if err != nil {
		return nil, err
	}
	output, _, err := runtime.Call(contract, input, &runtime.Config{
		ChainConfig: n.chain.Config(), BlockNumber: head.Number, Time: head.Time, State: state,
	})
	return output, err
}

// Nonce is how many transactions a trader has sent.
func (n *Node) Nonce(trader int) (uint64, error) {
	state, err := n.chain.State()
	if err != nil {
		return 0, err
	}
	return state.GetNonce(traders[trader].address), nil
}

// Logs is the truth: the canonical chain's logs in order, read from the node's receipts and not through eth_getLogs.
// It gives those of the given contracts, or of all when none is given.
func (n *Node) Logs(contracts ...common.Address) []types.Log {
	n.mu.Lock()
	defer n.mu.Unlock()
	var logs []types.Log
	for number := range n.Head().Number.Uint64() + 1 {
		for _, receipt := range n.Receipts(number) {
			for _, log := range receipt.Logs {
				if len(contracts) == 0 || slices.Contains(contracts, log.Address) {
					logs = append(logs, *log)
				}
			}
		}
	}
	return logs
}
