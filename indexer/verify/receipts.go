package verify

import (
	"fmt"
	"math"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// byzantium is the first block of Ethereum whose receipts hold a status in place of a state root. reth serves a status
// for the earlier ones too, as Erigon long did.
const ethereumID, byzantium = 1, 4_370_000

// Receipts proves a block's receipts against its receipts root, which leaves system receipts out. ErrMalformed is
// checked first, so after ErrRootMismatch the receipts at least belong to the block and are all there.
//
// The root covers neither transaction hashes nor log indexes. Hashes are compared with the header's list, and
// indexes are checked as far as the chain keeps them regular.
func Receipts(p chain.Preset, h *chain.Header, receipts []chain.Receipt) error {
	rooted, err := rootedReceipts(p, h, receipts)
	if err != nil {
		return err
	}
	if err := checkPositions(p, h, rooted); err != nil {
		return err
	}
	root := receiptsRoot(rooted)
	if root == h.ReceiptsRoot {
		return nil
	}
	mismatch := fmt.Errorf("%w: the %d receipts of block %d give %s, expected %s",
		ErrRootMismatch, len(rooted), h.Number, root, h.ReceiptsRoot)
	for _, r := range rooted {
		if !hasKnownEncoding(r.Type) {
			return fmt.Errorf("%w (%w %#x)", mismatch, ErrUnknownReceiptType, r.Type)
		}
	}
	hasPostState := func(r *chain.Receipt) bool { return len(r.PostState) > 0 }
	if p.ChainID == ethereumID && h.Number < byzantium && len(rooted) > 0 && !slices.ContainsFunc(rooted, hasPostState) {
		return fmt.Errorf("%w (%w)", mismatch, ErrNoPostState)
	}
	return mismatch
}

// rootedReceipts checks that the receipts are the block's, and returns those that its root covers.
func rootedReceipts(p chain.Preset, h *chain.Header, receipts []chain.Receipt) ([]*chain.Receipt, error) {
	rooted := make([]*chain.Receipt, 0, len(receipts))
	awaited := h.Transactions
	for i := range receipts {
		r := &receipts[i]
		if err := checkOwnership(p, h, r); err != nil {
			return nil, err
		}
		system := p.IsSystemReceipt(h, r)
		if !system {
			rooted = append(rooted, r)
		}
		switch {
		case len(awaited) > 0 && awaited[0] == r.TxHash:
			awaited = awaited[1:]
		case h.Transactions == nil || system: // nodes differ on whether to list system transactions
		case len(awaited) > 0:
			return nil, malformed("receipt %d of block %d is of transaction %s, expected %s", i, h.Number, r.TxHash, awaited[0])
		default:
			return nil, malformed("block %d has %d receipts, expected %d", h.Number, len(receipts), len(h.Transactions))
		}
	}
	if len(awaited) > 0 {
		return nil, malformed("block %d has no receipt for %d of its %d transactions", h.Number, len(awaited), len(h.Transactions))
	}
	return rooted, nil
}

// checkOwnership checks that the receipt names the block, and that its logs name both.
func checkOwnership(p chain.Preset, h *chain.Header, r *chain.Receipt) error {
	if r.BlockHash != h.Hash {
		return malformed("receipt %d of block %d has block hash %s, expected %s", r.TxIndex, h.Number, r.BlockHash, h.Hash)
	}
	for i := range r.Logs {
		l := &r.Logs[i]
		if l.BlockHash != h.Hash || l.BlockNumber != h.Number {
			return malformed("log %d is of block %d (%s), expected %d (%s)", l.Index, l.BlockNumber, l.BlockHash, h.Number, h.Hash)
		}
		unattributed := l.TxHash == chain.Hash{} && !p.StrictPositions
		if l.TxIndex != r.TxIndex || l.TxHash != r.TxHash && !unattributed {
			return malformed("log %d of block %d is of transaction %d (%s), expected %d (%s)",
				l.Index, h.Number, l.TxIndex, l.TxHash, r.TxIndex, r.TxHash)
		}
	}
	return nil
}

// checkPositions lets a chain without strict positions skip and repeat indexes (Cronos), and number the logs
// of each transaction afresh (Stable). It can only ask that they do not run backwards.
func checkPositions(p chain.Preset, h *chain.Header, receipts []*chain.Receipt) error {
	var logsBefore uint64
	for i, r := range receipts {
		if p.StrictPositions && int(r.TxIndex) != i || i > 0 && r.TxIndex < receipts[i-1].TxIndex {
			return malformed("receipt %d of block %d has transaction index %d", i, h.Number, r.TxIndex)
		}
		var previous uint64
		for j := range r.Logs {
			index, place := r.Logs[j].Index, logsBefore+uint64(j)
			if index > math.MaxInt32 { // a node's counter that went below zero says nothing about order
				continue
			}
			if p.StrictPositions && index != place || index < previous {
				return malformed("log %d of block %d has log index %d", place, h.Number, index)
			}
			previous = index
		}
		logsBefore += uint64(len(r.Logs))
	}
	return nil
}

// Logs returns the logs of a block's receipts with the header's time, tidied as by Answer so that the two compare.
func Logs(h *chain.Header, receipts []chain.Receipt) []chain.Log {
	count := 0
	for i := range receipts {
		count += len(receipts[i].Logs)
	}
	logs := make([]chain.Log, 0, count)
	for i := range receipts {
		logs = append(logs, receipts[i].Logs...)
	}
	for i := range logs {
		logs[i].BlockTime = h.Time
	}
	if isTidy(logs) {
		return logs
	}
	sortLogs(logs)
	return dropRepeats(logs)
}
