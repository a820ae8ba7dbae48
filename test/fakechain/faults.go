package fakechain

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Faults is how an endpoint departs from a current, healthy go-ethereum node. Zero means no fault and no limit.
// A share runs from 0 to 1, and is drawn from a fixed seed.
type Faults struct {
	// FinalityDepth is how far the finalized and safe tags trail the head. It starts as DefaultFinalityDepth.
	FinalityDepth  uint64
	NoFinalizedTag bool
	ChainID        uint64

	// Limits. Blocks, logs, calls and addresses are counted whole: a MaxRange of 10 allows blocks 1 to 10.
	MaxRange, MaxResults, MaxBatch, MaxAddresses int
	// NeedsAddress refuses a range whose filter has no address.
	NeedsAddress bool
	// Refusal replaces the honest wording of the limits above, and of a range past the head. See Vague.
	Refusal *Error
	// RateLimit is in calls a second. Beyond it a request gets HTTP 429, with RetryAfter in whole seconds if set.
	RateLimit  int
	RetryAfter time.Duration

	// Latency delays each request.
	Latency time.Duration
	// Flaky is the share of HTTP requests that get a gateway's error page, an internal error or half a body.
	Flaky float64
	// Null answers every call with null.
	Null bool
	// Down drops every request and WebSocket.
	Down bool
	// SilentSocket keeps WebSockets open but sends nothing on them, not even a pong.
	SilentSocket bool

	// Lag puts the node that many blocks behind, for LagShare of the calls, or for all if that is 0.
	// Each call of a batch draws for itself, as behind a load balancer.
	Lag      uint64
	LagShare float64
	// Stuck is the share of calls that are answered from the branch that the last reorg abandoned.
	Stuck float64

	// Clamp answers a range past the head with the part that exists.
	Clamp bool
	// CutAt ends an answer to eth_getLogs after so many logs, without an error.
	CutAt int
	// Hide keeps logs out of eth_getLogs, by range and by hash. Receipts still have them.
	Hide func(*chain.Log) bool
	// Repeat serves each log of eth_getLogs twice.
	Repeat bool
	// Removed adds to each block in an answer of eth_getLogs a log that never was, marked as removed.
	Removed bool
	// Timestamps is the form of blockTimestamp in logs that are not recordings.
	Timestamps Timestamps

	// PrunedBelow is the first block whose receipts the node still has. Earlier receipts are null, and their logs
	// are left out without an error.
	PrunedBelow uint64
	// NoBlockReceipts takes away eth_getBlockReceipts, and NoReceipts eth_getTransactionReceipt as well.
	NoBlockReceipts, NoReceipts bool

	// Hook sees each call that is not refused with its whole request, and replaces its answer unless it returns nil.
	// It runs concurrently and under no lock, so it may block, mine or set faults.
	Hook func(*Call) *Answer
}

// Timestamps is a form of blockTimestamp.
type Timestamps int

// The forms that nodes use.
const (
	HexTimestamps Timestamps = iota
	NumberTimestamps
	ZeroTimestamps
	NoTimestamps
)

// Vague is a Refusal that names neither the limit nor what it is on.
var Vague = &Error{Code: -32000, Message: "request could not be served"}

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
	// Status, if set, is the HTTP status of the response.
	Status int `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// Error codes, as go-ethereum and EIP-1474 use them.
const (
	codeReverted       = 3
	codeServer         = -32000
	codeLimit          = -32005
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeParse          = -32700
)

func errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (f *Faults) refuse(code int, format string, args ...any) *Error {
	if f.Refusal != nil {
		return f.Refusal
	}
	return errorf(code, format, args...)
}

func exceeds(count, limit int) bool { return limit > 0 && count > limit }

// Call is what a Hook sees.
type Call struct {
	Method string
	Params []json.RawMessage
	// Context ends when the client goes away or the test ends.
	Context context.Context
	// Usual returns the answer that the endpoint would give now.
	Usual func() *Answer
}

// Answer is an error, or else a result as JSON text.
type Answer struct {
	Result string
	Error  *Error
}
