package fakechain

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/ethereum/go-ethereum/rpc"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// LogQuery is the request of an eth_getLogs call.
type LogQuery struct {
	Range     chain.Range // with tags resolved; unset in a query by hash
	BlockHash *chain.Hash
	Filter    chain.Filter

	topicPositions int // even a null position asks that the log has a topic there
}

// oneOrMany is a JSON value, or an array of such.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(encoded []byte) error {
	if !bytes.HasPrefix(encoded, []byte(`"`)) {
		return json.Unmarshal(encoded, (*[]T)(list))
	}
	*list = make([]T, 1)
	return json.Unmarshal(encoded, &(*list)[0])
}

func (n *node) parseQuery(p params) (LogQuery, *Error) {
	var args struct {
		FromBlock, ToBlock *rpc.BlockNumber
		BlockHash          *chain.Hash
		Address            oneOrMany[chain.Address]
		Topics             []oneOrMany[chain.Hash]
	}
	if err := p.decode(&args); err != nil {
		return LogQuery{}, err
	}
	q := LogQuery{BlockHash: args.BlockHash, topicPositions: len(args.Topics)}
	if len(args.Topics) > chain.MaxTopics {
		return q, errorf(codeInvalidParams, "exceed max topics")
	}
	q.Filter.Addresses = chain.Sorted(args.Address)
	for i, topics := range args.Topics {
		q.Filter.Topics[i] = chain.Sorted(topics)
	}
	if q.BlockHash != nil {
		if args.FromBlock != nil || args.ToBlock != nil {
			return q, errorf(codeInvalidParams, "cannot specify both BlockHash and FromBlock/ToBlock")
		}
		return q, nil
	}
	latest := new(rpc.LatestBlockNumber)
	from, fromErr := n.height(*cmp.Or(args.FromBlock, latest))
	to, toErr := n.height(*cmp.Or(args.ToBlock, latest))
	q.Range = chain.Range{From: from, To: to}
	return q, cmp.Or(fromErr, toErr)
}

func (n *node) blocksFor(q *LogQuery) ([]*block, *Error) {
	switch {
	case exceeds(len(q.Filter.Addresses), n.MaxAddresses):
		return nil, n.refuse(codeInvalidParams, "too many addresses in the filter: the limit is %d", n.MaxAddresses)
	case q.BlockHash != nil:
		if b := n.byHash(*q.BlockHash); b != nil {
			return []*block{b}, nil
		}
		return nil, errorf(codeServer, "unknown block")
	case n.NeedsAddress && len(q.Filter.Addresses) == 0:
		return nil, n.refuse(codeInvalidParams, "please specify an address in your request")
	case q.Range.Empty():
		return nil, errorf(codeInvalidParams, "invalid block range params")
	case exceeds(int(q.Range.Len()), n.MaxRange):
		return nil, n.refuse(codeInvalidParams, "exceed maximum block range: %d", n.MaxRange)
	case q.Range.To > n.head && !n.Clamp:
		return nil, n.refuse(codeInvalidParams, "block range extends beyond current head block")
	default:
		return n.blocks.stored(q.Range.Within(chain.Range{To: n.head})), nil
	}
}

func (n *node) getLogs(out *text, p params) *Error {
	q, err := n.parseQuery(p)
	if err != nil {
		return err
	}
	n.endpoint.record(q)
	blocks, err := n.blocksFor(&q)
	if err != nil {
		return err
	}
	found, err := n.search(&q, blocks)
	if err != nil {
		return err
	}
	out.array(len(found), func(i int) {
		b, index := found[i].block, found[i].index
		if n.Removed && (i == 0 || found[i-1].block != b) {
			ghost := b.logs[index]
			ghost.Index, ghost.TxHash = uint64(len(b.logs)), Topic("removed")
			out.log(&ghost, n.Timestamps, true).raw(",")
		}
		if n.Repeat {
			out.logOf(b, index, n.Timestamps).raw(",")
		}
		out.logOf(b, index, n.Timestamps)
	})
	return nil
}

type match struct {
	block *block
	index int
}

func (n *node) search(q *LogQuery, blocks []*block) (found []match, _ *Error) {
	for _, b := range blocks {
		if b.recording != nil && b.recording.logs == nil {
			return nil, errorf(codeServer, "unknown block")
		}
		if b.number < n.PrunedBelow {
			continue
		}
		for i := range b.logs {
			l := &b.logs[i]
			if int(l.TopicCount) < q.topicPositions || !q.Filter.Matches(l) || n.Hide != nil && n.Hide(l) {
				continue
			}
			if exceeds(len(found)+1, n.CutAt) {
				return found, nil
			}
			if exceeds(len(found)+1, n.MaxResults) {
				return nil, n.refuse(codeLimit, "query returned more than %d results", n.MaxResults)
			}
			found = append(found, match{b, i})
		}
	}
	return found, nil
}
