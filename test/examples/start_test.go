package examples_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

// history is a contract's past on a chain of 1,000 blocks, and what an endpoint has kept of it.
type history struct {
	deployed uint64
	// byFactory leaves out the transaction that creates the address.
	byFactory bool
	// formerLife is a block in which another contract was at the address, and logged.
	formerLife uint64
	// Below stateFrom, the endpoint answers with lostState, or with "0x" if that is nil.
	stateFrom uint64
	lostState error
	faults    fakechain.Faults
}

func (h history) serve(t *testing.T) (url string, token chain.Address) {
	token = crypto.CreateAddress(alice, 7)
	blocks := make([]fakechain.Block, 1001)
	for number := range blocks {
		blocks[number].Txs = []fakechain.Tx{{From: bob, Nonce: uint64(number)}} // creates something else
	}
	mint := fakechain.Tx{From: alice, Nonce: 7, Logs: []fakechain.Log{fakechain.Transfer(token, nobody, alice, 1)}}
	if h.byFactory {
		mint.To = &carol
	}
	blocks[h.deployed].Txs = append(blocks[h.deployed].Txs, mint)
	blocks[h.formerLife].Txs = append(blocks[h.formerLife].Txs, mint) // block 0 is not mined
	c := fakechain.New(t)
	c.MineBlocks(blocks[1:]...)
	c.OnGetCode(func(at chain.Header, _ chain.Address) ([]byte, error) {
		switch {
		case at.Number < h.stateFrom:
			return nil, h.lostState
		case at.Number >= h.deployed || at.Number == h.formerLife && at.Number > 0:
			return []byte{1}, nil
		}
		return nil, nil
	})
	return c.Endpoint(func(f *fakechain.Faults) { *f, f.FinalityDepth = h.faults, 8 }).URL(), token
}

func TestInitNeverStartsAfterALog(t *testing.T) {
	t.Parallel()
	type faults = fakechain.Faults
	noTrie := &fakechain.Error{Code: -32000, Message: "missing trie node for " + fakechain.Secret}
	for name, test := range map[string]struct {
		history
		start uint64
		why   string
	}{
		"a transaction deployed it":     {history{deployed: 300, faults: faults{MaxRange: 2}}, 300, "A transaction in block 300"},
		"the endpoint is flaky":         {history{deployed: 300, faults: faults{Flaky: 0.1}}, 300, "A transaction in block 300"},
		"it is in the genesis":          {history{}, 0, "in block 0 already"},
		"its block is not final":        {history{deployed: 1000}, 993, "A reorg could still move"},
		"no block is called final":      {history{deployed: 900, faults: faults{NoFinalizedTag: true}}, 745, "A reorg could still move"},
		"a factory deployed it":         {history{deployed: 300, byFactory: true, faults: faults{MaxRange: 40}}, 300, "no earlier logs"},
		"ranges are too narrow to tell": {history{deployed: 900, byFactory: true, faults: faults{MaxRange: 2}}, 0, "would not search"},
		"it was deployed again": {
			history{deployed: 300, byFactory: true, formerLife: 123, faults: faults{MaxRange: 40}}, 0, "has earlier logs",
		},
		"it was deployed again, and old receipts are gone": {
			history{deployed: 300, byFactory: true, formerLife: 123, faults: faults{PrunedBelow: 200}}, 0, "no receipts",
		},
		"old state is refused":                  {history{deployed: 300, stateFrom: 872, lostState: noTrie}, 0, "state of block 871"},
		"only state before it is refused":       {history{deployed: 900, stateFrom: 872, lostState: noTrie}, 900, "A transaction in block 900"},
		"old state reads as empty":              {history{deployed: 300, stateFrom: 872}, 0, "has earlier logs"},
		"old state and logs both read as empty": {history{deployed: 300, stateFrom: 872, faults: faults{PrunedBelow: 872}}, 0, "no receipts"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, token := test.serve(t)
			text, _, notes := initialize(t, url, token, "--standard", "erc20")
			assert.Contains(t, text, fmt.Sprintf("startBlock: %d\n", test.start))
			assert.Contains(t, strings.ReplaceAll(text, "\n      # ", " "), test.why)
			assert.Contains(t, notes, test.why)
		})
	}
}
