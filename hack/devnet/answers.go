package devnet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"
)

// Request is a call that a Proxy is about to answer.
type Request struct {
	Method string
	Params []json.RawMessage
	// From and To are the blocks that it names by number, tag or known hash, and 0 if none. Only eth_getLogs names two.
	From, To uint64
	ByHash   bool
}

type message struct {
	Version string            `json:"jsonrpc"`
	ID      json.RawMessage   `json:"id"`
	Method  string            `json:"method"`
	Params  []json.RawMessage `json:"params,omitempty"`
}

// stateMethods gives the place of the block among each one's parameters.
var stateMethods = map[string]int{"eth_call": 1, "eth_getBalance": 1, "eth_getCode": 1, "eth_getStorageAt": 2}

var blockMethods = []string{"eth_getBlockByNumber", "eth_getBlockByHash", "eth_getHeaderByNumber", "eth_getHeaderByHash", "eth_getBlockReceipts"}

var timestampField = regexp.MustCompile(`imestamp":"0x[0-9a-f]+`) // of a header, a log or a transaction

// tips are the blocks that a node's tags stand for.
type tips struct{ head, final uint64 }

func (n *Node) tips() tips {
	return tips{final: n.Finalized().Number.Uint64(), head: n.Head().Number.Uint64()}
}

func (t tips) less(blocks uint64) tips {
	return tips{t.head - min(t.head, blocks), t.final - min(t.final, blocks)}
}

func (t tips) resolve(number rpc.BlockNumber) uint64 {
	switch number {
	case rpc.LatestBlockNumber, rpc.PendingBlockNumber:
		return t.head
	case rpc.FinalizedBlockNumber, rpc.SafeBlockNumber:
		return t.final
	}
	return uint64(max(number, 0))
}

// blockParam is the place of the parameter that names blocks.
func (m message) blockParam() (int, bool) {
	place, ok := stateMethods[m.Method]
	return place, (ok || m.Method == "eth_getLogs" || slices.Contains(blockMethods, m.Method)) && place < len(m.Params)
}

// describe leaves malformed parameters for the node to refuse.
func (n *Node) describe(call message, seen tips) Request {
	r := Request{Method: call.Method, Params: call.Params}
	place, ok := call.blockParam()
	if !ok {
		return r
	}
	named := struct {
		FromBlock, ToBlock rpc.BlockNumber
		BlockHash          *common.Hash
	}{FromBlock: rpc.LatestBlockNumber, ToBlock: rpc.LatestBlockNumber}
	var one rpc.BlockNumberOrHash
	if call.Method == "eth_getLogs" {
		_ = json.Unmarshal(call.Params[place], &named)
	} else if json.Unmarshal(call.Params[place], &one) == nil {
		number, _ := one.Number()
		named.FromBlock, named.ToBlock, named.BlockHash = number, number, one.BlockHash
	}
	if r.ByHash = named.BlockHash != nil; !r.ByHash {
		r.From, r.To = seen.resolve(named.FromBlock), seen.resolve(named.ToBlock)
	} else if header := n.chain.GetHeaderByHash(*named.BlockHash); header != nil {
		r.From, r.To = header.Number.Uint64(), header.Number.Uint64()
	}
	return r
}

func (p *Proxy) recall(ctx context.Context, call message, f faults) ([]byte, error) {
	if f.memory == nil {
		return p.answer(ctx, call, f)
	}
	id, key := call.ID, fmt.Sprintf("%s%s", call.Method, call.Params)
	call.ID = json.RawMessage(`"any"`)
	known, _ := f.memory.Load(key)
	answer, ok := known.([]byte)
	if !ok {
		var err error
		if answer, err = p.answer(ctx, call, f); err != nil {
			return nil, err
		}
		f.memory.Store(key, answer)
	}
	return bytes.Replace(answer, call.ID, id, 1), nil
}

func (p *Proxy) answer(ctx context.Context, call message, f faults) ([]byte, error) {
	seen := p.node.tips()
	if f.behind != nil {
		seen = f.behind()
		call = call.withoutTags(seen)
	}
	r := p.node.describe(call, seen)
	_, readsState := stateMethods[call.Method]
	switch {
	case f.behind != nil && call.Method == "eth_blockNumber":
		return call.reply("result", hexutil.Uint64(seen.head))
	case f.behind != nil && r.To > seen.head:
		return call.unknownBlock(r)
	case readsState && f.refused != nil && f.refused(r):
		return call.refuse(-32000, fmt.Sprintf("historical state %x is not available", p.node.Header(min(r.To, seen.head)).Root))
	}
	answer, err := p.forward(ctx, call)
	if err == nil && call.Method == "eth_getLogs" && f.dropped != nil {
		answer, err = call.withoutLogs(answer, f.dropped)
	}
	if p.node.options.BlocksPerSecond > 1 {
		answer = timestampField.ReplaceAllFunc(answer, func(field []byte) []byte {
			name, value, _ := bytes.Cut(field, []byte(`":"`))
			return fmt.Appendf(nil, `%s":"%#x`, name, p.node.rescale(hexutil.MustDecodeUint64(string(value))))
		})
	}
	return answer, err
}

func (p *Proxy) forward(ctx context.Context, call message) ([]byte, error) {
	body, _ := json.Marshal(call) // it was JSON a moment ago
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.node.HTTPURL(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.upstream.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func (m message) withoutTags(seen tips) message {
	place, ok := m.blockParam()
	if !ok {
		return m
	}
	m.Params = slices.Clone(m.Params)
	for _, tag := range []rpc.BlockNumber{rpc.LatestBlockNumber, rpc.PendingBlockNumber, rpc.SafeBlockNumber, rpc.FinalizedBlockNumber} {
		m.Params[place] = bytes.ReplaceAll(m.Params[place], []byte(tag.String()), []byte(hexutil.EncodeUint64(seen.resolve(tag))))
	}
	return m
}

// unknownBlock is what go-ethereum says about a block that it does not have.
func (m message) unknownBlock(r Request) ([]byte, error) {
	switch {
	case slices.Contains(blockMethods, m.Method):
		return m.reply("result", nil)
	case m.Method == "eth_getLogs" && r.ByHash:
		return m.refuse(-32000, "unknown block")
	case m.Method == "eth_getLogs":
		return m.refuse(-32602, "block range extends beyond current head block")
	case r.ByHash:
		return m.refuse(-32000, "header for hash not found")
	}
	return m.refuse(-32000, "header not found")
}

func (m message) withoutLogs(answer []byte, dropped func(types.Log) bool) ([]byte, error) {
	var served struct{ Result []types.Log }
	if err := json.Unmarshal(answer, &served); err != nil || served.Result == nil {
		return answer, err
	}
	return m.reply("result", slices.DeleteFunc(served.Result, dropped))
}

func (m message) refuse(code int, text string) ([]byte, error) {
	return m.reply("error", map[string]any{"code": code, "message": text})
}

func (m message) reply(field string, value any) ([]byte, error) {
	return json.Marshal(map[string]any{"jsonrpc": "2.0", "id": m.ID, field: value})
}
