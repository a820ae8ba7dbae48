package verify

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Bloom checks that all the logs of a block, less its system logs, rebuild the header's bloom. It cannot see
// changed data, nor the loss of a log whose address and topics recur in the block.
func Bloom(p chain.Preset, h *chain.Header, logs []chain.Log) error {
	hasher := bloomHashers.Get().(*bloomHasher)
	defer bloomHashers.Put(hasher)

	var rebuilt chain.Bloom
	for i := range logs {
		if !p.IsSystemLog(&logs[i]) {
			hasher.add(&rebuilt, &logs[i])
		}
	}
	missing, extra := countBitsOutside(&h.Bloom, &rebuilt), countBitsOutside(&rebuilt, &h.Bloom)
	if missing > 0 || extra > 0 && !p.HasUnmarkedSystemLogs() {
		return fmt.Errorf("%w: the %d logs of block %d leave %d bits of its bloom unset and set %d others",
			ErrBloomMismatch, len(logs), h.Number, missing, extra)
	}
	return nil
}

func countBitsOutside(bloom, other *chain.Bloom) (count int) {
	for i := range bloom {
		count += bits.OnesCount8(bloom[i] &^ other[i])
	}
	return count
}

// HasNoTransactions reports whether the header shows an empty block.
func HasNoTransactions(h *chain.Header) bool {
	if h.Transactions != nil {
		return len(h.Transactions) == 0
	}
	return h.ReceiptsRoot == types.EmptyReceiptsHash && h.Bloom == chain.Bloom{}
}

// maxBloomAlternatives bounds the work for one list. A longer one matches nearly any busy block anyway.
const maxBloomAlternatives = 2048

// BloomTest tells from a block's bloom whether any of some filters can match in it.
type BloomTest struct{ filters []bloomFilter }

type (
	bloomFilter       []bloomAlternatives // all must be in the bloom
	bloomAlternatives []bloomBits         // one must be in the bloom
)

// NewBloomTest hashes the filters' addresses and topics, once.
func NewBloomTest(filters []chain.Filter) *BloomTest {
	hasher := bloomHashers.Get().(*bloomHasher)
	defer bloomHashers.Put(hasher)

	test := &BloomTest{filters: make([]bloomFilter, len(filters))}
	for i, f := range filters {
		test.filters[i] = requireOneOf(nil, hasher, f.Addresses)
		for _, topics := range f.Topics {
			test.filters[i] = requireOneOf(test.filters[i], hasher, topics)
		}
	}
	return test
}

func requireOneOf[T interface{ Bytes() []byte }](f bloomFilter, hasher *bloomHasher, values []T) bloomFilter {
	if len(values) == 0 || len(values) > maxBloomAlternatives {
		return f
	}
	alternatives := make(bloomAlternatives, len(values))
	for i, value := range values {
		alternatives[i] = hasher.bitsOf(value.Bytes())
	}
	return append(f, alternatives)
}

// MayMatch is false only if no log that went into the bloom matches a filter.
func (t *BloomTest) MayMatch(bloom *chain.Bloom) bool {
	return slices.ContainsFunc(t.filters, func(f bloomFilter) bool { return f.mayMatch(bloom) })
}

func (f bloomFilter) mayMatch(bloom *chain.Bloom) bool {
	for _, alternatives := range f {
		if !slices.ContainsFunc(alternatives, func(b bloomBits) bool { return b.areIn(bloom) }) {
			return false
		}
	}
	return true
}

// bloomBits are the three bits that an address or a topic sets.
type bloomBits [3]struct{ index, mask uint8 }

func (b bloomBits) setIn(bloom *chain.Bloom) {
	for _, bit := range b {
		bloom[bit.index] |= bit.mask
	}
}

func (b bloomBits) areIn(bloom *chain.Bloom) bool {
	for _, bit := range b {
		if bloom[bit.index]&bit.mask == 0 {
			return false
		}
	}
	return true
}

// bloomHasher remembers the bits of recent values, since tokens and event signatures recur all the time.
type bloomHasher struct {
	keccak crypto.KeccakState
	digest [6]byte
	seed   maphash.Seed
	recent [4096]struct {
		value [32]byte
		size  uint8
		bits  bloomBits
	}
}

var bloomHashers = sync.Pool{New: func() any {
	return &bloomHasher{keccak: crypto.NewKeccakState(), seed: maphash.MakeSeed()}
}}

func (h *bloomHasher) add(bloom *chain.Bloom, l *chain.Log) {
	h.bitsOf(l.Address[:]).setIn(bloom)
	for i := range l.TopicCount {
		h.bitsOf(l.Topic[i][:]).setIn(bloom)
	}
}

func (h *bloomHasher) bitsOf(value []byte) bloomBits {
	slot := &h.recent[maphash.Bytes(h.seed, value)%uint64(len(h.recent))]
	if string(slot.value[:slot.size]) == string(value) {
		return slot.bits
	}
	slot.size = uint8(copy(slot.value[:], value))
	h.keccak.Reset()
	_, _ = h.keccak.Write(slot.value[:slot.size]) // a hash cannot fail
	_, _ = h.keccak.Read(h.digest[:])
	for i := range slot.bits {
		bit := binary.BigEndian.Uint16(h.digest[2*i:]) % types.BloomBitLength
		slot.bits[i].index, slot.bits[i].mask = uint8(types.BloomByteLength-1-bit/8), 1<<(bit%8)
	}
	return slot.bits
}
