package rpc

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"

	"github.com/go-faster/jx"
)

var looksLikeReply = anyOf(`"jsonrpc"`, `"result"`)

// replies matches a stream of JSON-RPC replies to their calls, and decodes each result as it arrives.
type replies struct {
	calls    []*Call
	status   int
	answered []bool
	failures []*Error
	count    int
	// stray is a refusal that names no call, and so stands for all that got no reply.
	stray *Error
}

// readReplies returns each call's failure, or nil where its result has been stored.
func readReplies(body *body, status int, calls []*Call) []*Error {
	r := replies{calls: calls, status: status, answered: make([]bool, len(calls)), failures: make([]*Error, len(calls))}
	d, release := streamDecoder(body)
	defer release()
	var err error
	if d.peek() == '[' {
		err = d.array(func() error { return r.read(d) })
	} else {
		err = r.read(d)
	}
	if d.overlong {
		body.failure = tooLarge("one value in the answer", largestValue)
	}
	body.finish()
	var rest *Error
	for i := range calls {
		if body.stopped {
			r.failures[i] = body.failure
		} else if !r.answered[i] {
			if rest == nil {
				rest = r.explainMissing(body, err)
			}
			r.failures[i] = rest
		}
	}
	return r.failures
}

// explainMissing says why some calls got no reply.
func (r *replies) explainMissing(body *body, err error) *Error {
	if body.failure != nil && (r.status == http.StatusOK || body.failure.Kind == Canceled) {
		return body.failure
	}
	// go-ethereum refuses a whole batch with one error, under the first call's id.
	if r.stray == nil && err == nil && r.count == 1 {
		r.stray = cmp.Or(r.failures...)
	}
	switch {
	case r.stray != nil:
	case r.status != http.StatusOK || !looksLikeReply.Match(body.excerpt):
		r.stray = classify(refusal{status: r.status, message: string(body.excerpt), page: true})
	case err != nil:
		return malformed(err)
	default:
		return &Error{Kind: Unreachable, detail: "the answer has no reply to this call"}
	}
	r.stray.shared = true
	return r.stray
}

// reply is one object of the answer, whose keys may come in any order.
type reply struct {
	index   int    // of the call that its id names, or -1
	decoded int    // of the call into which its result went, or -1
	held    []byte // a result that could not be placed before the id was known
	null    bool
	refusal *refusal
}

func (r *replies) read(d *decoder) error {
	one := reply{index: -1, decoded: -1}
	err := d.object(func(key []byte) (err error) {
		switch string(key) {
		case "id":
			one.index, err = r.readID(d)
		case "result":
			err = r.readResult(d, &one)
		case "error":
			one.refusal, err = d.refusal()
		default:
			err = d.skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.settle(one)
}

func (r *replies) readID(d *decoder) (int, error) {
	raw, err := d.raw()
	id, _ := strconv.Atoi(string(bytes.Trim(raw, `" `)))
	if id < 1 || id > len(r.calls) || r.answered[id-1] {
		return -1, err
	}
	return id - 1, err
}

func (r *replies) readResult(d *decoder, one *reply) error {
	shape := d.peek()
	if one.null = shape == 'n'; one.null {
		return d.skip()
	}
	if one.decoded = one.index; one.decoded < 0 {
		one.decoded = r.onlyTaker(shape)
	}
	if one.decoded < 0 {
		d.unbounded = len(r.calls) > 1 && shape != '"' // it may be all of a block's logs
		held, err := d.raw()
		one.held, d.unbounded = bytes.Clone(held), false
		return err
	}
	return r.calls[one.decoded].read(d)
}

// onlyTaker finds the one waiting call that wants a result of this shape. It lets logs stream although
// their id follows them, as with Nethermind.
func (r *replies) onlyTaker(shape byte) int {
	taker := -1
	for i, call := range r.calls {
		if !r.answered[i] && call.shape == shape {
			if taker >= 0 {
				return -1
			}
			taker = i
		}
	}
	return taker
}

func (r *replies) settle(one reply) error {
	var failure *Error
	switch {
	case one.refusal != nil:
		one.refusal.status = r.status
		if one.index >= 0 || len(r.calls) == 1 {
			one.refusal.method = r.calls[max(one.index, 0)].method
		}
		if failure = classify(*one.refusal); one.index < 0 {
			r.stray = failure
			return nil
		}
	case one.index < 0:
		return nil
	case one.null:
		failure = &Error{Kind: NotFound}
	case one.held != nil:
		if err := r.calls[one.index].read(bytesDecoder(one.held)); err != nil {
			return err
		}
	case one.decoded != one.index:
		return formatError("a reply has no result that fits its call")
	}
	r.answered[one.index], r.failures[one.index] = true, failure
	r.count++
	return nil
}

func (c *Call) read(d *decoder) error {
	c.reset()
	return c.decode(d)
}

// refusal reads the value of "error", which not every server makes an object.
func (d *decoder) refusal() (*refusal, error) {
	if d.peek() == 'n' {
		return nil, d.skip()
	}
	r := &refusal{}
	if d.peek() != '{' {
		return r, d.text(&r.data)
	}
	return r, d.object(func(key []byte) error {
		switch string(key) {
		case "code":
			var code string
			err := d.text(&code)
			r.code, _ = strconv.Atoi(code)
			return err
		case "message":
			return d.text(&r.message)
		case "data":
			return d.text(&r.data)
		}
		return d.skip()
	})
}

// text reads the start of a string, or of the JSON of any other value.
func (d *decoder) text(out *string) error {
	const longest = 8 << 10
	text, err := d.raw()
	if unquoted, notString := jx.DecodeBytes(text).StrBytes(); notString == nil {
		text = unquoted
	}
	*out = string(text[:min(len(text), longest)])
	return err
}
