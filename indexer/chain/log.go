package chain

import (
	"bytes"
	"cmp"
	"slices"
)

// MaxTopics is the most topics that a log can have.
const MaxTopics = 4

// Log is one event. It holds its topics inline, so that a million of them cost few allocations.
type Log struct {
	Data        []byte
	BlockNumber uint64
	BlockTime   uint64 // 0 where the endpoint did not say
	Index       uint64
	TxIndex     uint32
	TopicCount  uint8
	Address     Address
	BlockHash   Hash
	TxHash      Hash
	Topic       [MaxTopics]Hash
}

// Topics returns the topics that the log has.
func (l *Log) Topics() []Hash { return l.Topic[:l.TopicCount] }

// ComparePosition orders logs as the chain does.
func (l *Log) ComparePosition(other *Log) int {
	if l.BlockNumber != other.BlockNumber {
		return cmp.Compare(l.BlockNumber, other.BlockNumber)
	}
	return cmp.Or(cmp.Compare(l.TxIndex, other.TxIndex), cmp.Compare(l.Index, other.Index))
}

// CompareContent orders logs by what they say, wherever in a block they stand.
func (l *Log) CompareContent(other *Log) int {
	return cmp.Or(
		l.Address.Cmp(other.Address),
		slices.CompareFunc(l.Topics(), other.Topics(), Hash.Cmp),
		bytes.Compare(l.Data, other.Data),
		l.TxHash.Cmp(other.TxHash),
	)
}

// Filter selects logs as eth_getLogs does: an empty list allows anything, and a list is sorted.
type Filter struct {
	Addresses []Address
	Topics    [MaxTopics][]Hash
}

// Matches reports whether the filter selects the log.
func (f *Filter) Matches(l *Log) bool {
	if len(f.Addresses) > 0 && !contains(f.Addresses, l.Address) {
		return false
	}
	for i, allowed := range f.Topics {
		if len(allowed) > 0 && (i >= int(l.TopicCount) || !contains(allowed, l.Topic[i])) {
			return false
		}
	}
	return true
}

// Select returns copies of the logs that any of the filters matches, which share no memory with the rest.
func Select(logs []Log, filters []Filter) []Log {
	var chosen []int
	for i := range logs {
		for j := range filters {
			if filters[j].Matches(&logs[i]) {
				chosen = append(chosen, i)
				break
			}
		}
	}
	kept := make([]Log, len(chosen))
	for i, at := range chosen {
		kept[i] = logs[at]
		kept[i].Data = bytes.Clone(logs[at].Data)
	}
	return kept
}

// Word is an address or a topic.
type Word[T any] interface {
	comparable
	Cmp(other T) int
}

// Sorted returns the distinct values in the order that a Filter wants.
func Sorted[T Word[T]](values []T) []T {
	return slices.Compact(slices.SortedFunc(slices.Values(values), T.Cmp))
}

func contains[T Word[T]](sorted []T, value T) bool {
	if len(sorted) == 1 {
		return sorted[0] == value
	}
	_, found := slices.BinarySearchFunc(sorted, value, T.Cmp)
	return found
}
