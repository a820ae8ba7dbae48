package store

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// packedHead is the length of a packed log up to its topics. The migration describes the format.
const packedHead = 4 + 4 + 8 + 32 + 20 + 1

// repeatStep is added to the index of a log whose position a different log already has.
const repeatStep = 1 << 32

// entry is a log as one contract stores it.
type entry struct {
	log   *chain.Log
	index uint64
	to    *target
}

func packedSize(l *chain.Log) int { return packedHead + 32*int(l.TopicCount) + len(l.Data) }

func appendPacked(buf []byte, contract int32, index uint64, l *chain.Log) []byte {
	buf = binary.BigEndian.AppendUint32(buf, uint32(contract))
	buf = binary.BigEndian.AppendUint32(buf, l.TxIndex)
	buf = binary.BigEndian.AppendUint64(buf, index)
	buf = append(buf, l.TxHash[:]...)
	buf = append(buf, l.Address[:]...)
	buf = append(buf, l.TopicCount)
	for i := range l.TopicCount {
		buf = append(buf, l.Topic[i][:]...)
	}
	return append(buf, l.Data...)
}

func unpack(packed []byte, l *chain.Log) (contract int32) {
	l.TxIndex = binary.BigEndian.Uint32(packed[4:])
	l.Index = binary.BigEndian.Uint64(packed[8:])
	l.TxHash, l.Address, l.TopicCount = chain.Hash(packed[16:]), chain.Address(packed[48:]), packed[68]
	l.Topic, l.Data = [chain.MaxTopics]chain.Hash{}, packed[packedHead:]
	for i := range l.TopicCount {
		l.Topic[i], l.Data = chain.Hash(l.Data), l.Data[32:]
	}
	return int32(binary.BigEndian.Uint32(packed))
}

// scanLogs visits the stored logs of some contracts in a range or, if listed, only in those of its blocks.
// They come in no particular order, and their data may be kept.
func (s *Store) scanLogs(ctx context.Context, db querier, contracts []int32, r chain.Range, only []uint64, visit func(contract int32, l chain.Log) error) error {
	query, args := `SELECT block_number, block_time, block_hash, logs FROM @._logs WHERE contracts && $1 AND block_number BETWEEN $2 AND $3`,
		[]any{contracts, r.From, r.To}
	if only != nil {
		query, args = query+` AND block_number = ANY ($4)`, append(args, only)
	}
	rows, err := db.Query(ctx, s.sql(query), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	wanted := make(map[int32]bool, len(contracts))
	for _, id := range contracts {
		wanted[id] = true
	}
	var l chain.Log
	var stamp time.Time
	var hash []byte
	for rows.Next() {
		var logs [][]byte
		if err := rows.Scan(&l.BlockNumber, &stamp, &hash, &logs); err != nil {
			return err
		}
		l.BlockTime, l.BlockHash = uint64(stamp.Unix()), chain.Hash(hash)
		for _, packed := range logs {
			if contract := unpack(packed, &l); wanted[contract] {
				if err := visit(contract, l); err != nil {
					return err
				}
			}
		}
	}
	return rows.Err()
}
