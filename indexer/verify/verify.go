// Package verify checks what an endpoint says against block headers and against itself.
// Its functions do no I/O, and are safe for concurrent use.
package verify

import (
	"errors"
	"fmt"
)

var (
	// ErrMalformed means that an answer contradicts the request, the header or itself. Nothing in it can be used.
	ErrMalformed = errors.New("malformed answer")
	// ErrRootMismatch means that well-formed receipts do not give the header's receipts root.
	ErrRootMismatch = errors.New("receipts root mismatch")
	// ErrUnknownReceiptType comes with ErrRootMismatch where the fault may lie in our encoding of a receipt.
	ErrUnknownReceiptType = errors.New("unknown receipt type")
	// ErrNoPostState comes with ErrRootMismatch where the root covers state roots that the receipts leave out.
	ErrNoPostState = errors.New("receipts from before Byzantium without their state roots")
	// ErrBloomMismatch means that a block's logs do not give the header's bloom.
	ErrBloomMismatch = errors.New("logs bloom mismatch")
)

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}
