package chain

import "sort"

// Method is how a range of blocks came to be stored, and so how far it can be trusted.
type Method string

// The methods. All but Proven are shown to users as Anchored.
const (
	// Ranged is an eth_getLogs answer. It counts once its endpoint has been audited.
	Ranged Method = "Ranged"
	// Inherited rests, at least in part, on what was stored for an earlier filter.
	Inherited Method = "Inherited"
	// Whole is a block read in full that its receipts root cannot vouch for.
	Whole Method = "Whole"
	// Proven is a block checked against its header.
	Proven Method = "Proven"
)

// ByBlock reports whether reading the blocks one by one could add nothing.
func (m Method) ByBlock() bool { return m == Whole || m == Proven }

// Span is a range with the logs that a set of filters selects in it.
type Span struct {
	Range
	// Logs are in chain order, each with its block's time.
	Logs []Log
	// Headers are those that were read, in order. They include that of the last block, unless nothing was fetched.
	Headers  []Header
	Endpoint string
	Method   Method
	// Unproven lists the blocks that are only Whole where Method is Proven.
	Unproven Ranges
}

// FindHeader returns the header of a block among headers that are in order, or nil.
func FindHeader(headers []Header, number uint64) *Header {
	i := sort.Search(len(headers), func(i int) bool { return headers[i].Number >= number })
	if i == len(headers) || headers[i].Number != number {
		return nil
	}
	return &headers[i]
}
