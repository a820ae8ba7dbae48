package v1alpha1

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// AnnotationPrefix, followed by a kind of request, names the annotation that asks for it.
const AnnotationPrefix = "chainindexer.dev/"

// ReconcileAnnotation makes the operator look again whenever its value changes, which status then echoes.
const ReconcileAnnotation = AnnotationPrefix + "reconcile"

// The kinds of request.
const (
	RequestReprobe = "reprobe"
	RequestRewind  = "rewind"
	RequestDrop    = "drop"
	RequestRebuild = "rebuild"
	RequestVerify  = "verify"
)

// RequestKinds lists the kinds in the order in which requests that arrive together are carried out.
var RequestKinds = []string{RequestReprobe, RequestRewind, RequestDrop, RequestRebuild, RequestVerify}

// Request is something that an annotation asks of the chain's writer.
//
// +kubebuilder:object:generate=false
type Request struct {
	// Key is the annotation as name=value. Each distinct Key is carried out once, so a value may end in @anything to
	// repeat a request.
	Key  string
	Kind string
	// Name is the contract to rebuild or drop, or the endpoint to probe, where "" means all.
	Name string
	// From and To bound the blocks to verify. For a rewind, To is the last block to keep.
	From uint64
	To   *uint64
}

// RequestError is an annotation whose value cannot be understood.
//
// +kubebuilder:object:generate=false
type RequestError struct {
	Key, Kind string
	// Expected describes a valid value.
	Expected string
}

func (e *RequestError) Error() string {
	return fmt.Sprintf("annotation %s: the value must be %s, optionally followed by @anything", e.Key, e.Expected)
}

// Requests returns the requests in ci's annotations. Those that are malformed are left out, and joined in the error.
func (ci *ChainIndexer) Requests() ([]Request, error) {
	var requests []Request
	var errs []error
	for _, kind := range RequestKinds {
		value, asked := ci.Annotations[AnnotationPrefix+kind]
		if !asked {
			continue
		}
		r := Request{Key: AnnotationPrefix + kind + "=" + value, Kind: kind}
		argument, _, _ := strings.Cut(value, "@")
		if expected, ok := r.parse(strings.TrimSpace(argument)); ok {
			requests = append(requests, r)
		} else {
			errs = append(errs, &RequestError{Key: r.Key, Kind: kind, Expected: expected})
		}
	}
	return requests, errors.Join(errs...)
}

func (r *Request) parse(argument string) (expected string, ok bool) {
	switch r.Kind {
	case RequestReprobe:
		r.Name = argument
		return "", true
	case RequestRewind:
		to, ok := blockNumber(argument)
		r.To = &to
		return "the last block to keep", ok
	case RequestVerify:
		return "empty for all blocks, or a block, or a range such as 100-200 or 100-", argument == "" || r.parseRange(argument)
	default:
		r.Name = argument
		return "a contract's name", argument != ""
	}
}

func (r *Request) parseRange(text string) (ok bool) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	if r.From, ok = blockNumber(first); !ok || last == "" {
		return ok
	}
	to, ok := blockNumber(last)
	r.To = &to
	return ok && r.From <= to
}

func blockNumber(text string) (uint64, bool) {
	number, err := strconv.ParseUint(text, 10, 63)
	return number, err == nil
}
