package rpc

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// refusal is whatever an endpoint sent in place of a result.
type refusal struct {
	method        string // empty if the refusal is of a whole batch
	status, code  int
	message, data string
	page          bool // message is a body that is not JSON-RPC, and must not be shown
}

// wordings are tried in order, on lower-case text. Codes are of little use: -32005 alone stands for five kinds.
var wordings = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{RateLimited, anyOf(`rate.?limit`, `rate exceeded`, `request rate`, `per (second|minute)`, `/(second|minute)`,
		`over capacity`, `throttl`, `code: 1015`)},
	{NullRound, anyOf(`null round`)},
	{BatchTooLarge, anyOf(`batch`)},
	{RateLimited, anyOf(`too many (concurrent )?requests`)},
	{FilterTooLarge, anyOf(`(max|maximum|too many|number of) (\d+ )?(addresses|topics)`, `(addresses|topics) (limit|exceed)`)},
	{Pruned, anyOf(`prun`, `earliest available`, `first available`, `historical state`, `missing trie node`,
		`failed to get logs for block`, `receipt not available`, `state.* (is not |un)available`, `no state available`)},
	{BeyondHead, anyOf(`beyond`, `in the future`, `after (last|latest)`, `not yet available`, `unknown block`,
		`block is out of range`, `blockoutofrange`, `invalid block range( params|$)`, `could not be found`,
		`header not found`, `unsupported block number`, `(than|exceeds?|past|ahead of) (the )?(current |chain )?(head|latest)`)},
	{RangeTooWide, anyOf(`number of requested blocks`)},
	{TooManyResults, anyOf(`more than [\d,]+ (results|logs)`, `max results`, `too many (logs|events|results)`,
		`logs matched`, `response (size|(is )?too (big|large))`)},
	{RangeTooWide, anyOf(`ranges? .*(limit|exceed|too |over \d|max)`, `(limit|exceed|too |max|up to).*\brange`,
		`too many blocks`, `blocks distance`, `limited to \S+ blocks`)},
	{Timeout, anyOf(`time.?out`, `timed out`, `deadline exceeded`, `no backend is currently healthy`)},
	{Unsupported, anyOf(`method.*(not (found|exist|available|allowed|supported|whitelisted)|disabled)`, `not supported`,
		`unsupported`, `not implemented`, `specify an address`)},
	{Auth, anyOf(`unauthori[sz]ed`, `authenticat`, `forbidden`, `api.?key`, `project id`, `personal token`, `capacity limit`,
		`quota`, `is inactive`, `(free|paid) plan`, `code: 1010`)},
	{NotFound, anyOf(`not found`, `cannot be found`, `not currently canonical`)},
}

const (
	count = `(\d[\d,]*k?)`
	block = `(0x[0-9a-f]+|\d+)`
)

var (
	revertWords = anyOf(`revert`, `invalid opcode`, `invalidfeopcode`, `out ?of ?gas`, `invalid ?jump`, `stack ?(under|over)flow`,
		`stack limit reached`, `return data out of bounds`, `gas uint64 overflow`, `write protection`, `max call depth`,
		`vm execution error`, `evm error`, `gas required exceeds`)
	statedRange = anyOf(`(?:up to|limited to)(?: a)?(?: 0 -)? `+count, `ranges? over `+count, `> `+count+`\)`,
		`(?:limit|max|maximum|distance|filter|requested blocks)(?: block range| range| allowed)?(?: is set to| is| of|:)? `+count)
	statedBatch    = anyOf(`(?:more than|max|maximum|limit|limited to|up to)(?: batch| size| is| of|:)* ` + count)
	suggestedRange = anyOf(`(?:should work:|this block range|retry with the range) \[?` + block + `(?:, ?|-)` + block)
)

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

// classify is the one place that interprets refusals.
func classify(r refusal) *Error {
	text := strings.ToLower(strings.TrimSpace(r.message + " " + r.data))
	e := &Error{Kind: r.kind(text), status: r.status}
	if !r.page {
		e.message = r.message
	}
	switch e.Kind {
	case RangeTooWide:
		e.MaxRange, e.Suggested = stated(statedRange, text), suggested(text)
	case TooManyResults:
		e.Suggested = suggested(text)
	case BatchTooLarge:
		e.maxBatch = int(min(stated(statedBatch, text), largestBatch))
	case Unreachable:
		e.detail = "the answer is not JSON-RPC"
		if r.status/100 == 3 {
			e.detail = "redirects are not followed"
		}
	}
	return e
}

func (r refusal) kind(text string) Kind {
	// The reason for a revert is the contract's text, and may say anything.
	if r.method == methodCall && !r.page && (r.code == 3 || revertWords.MatchString(text)) {
		return Reverted
	}
	if !r.page || r.status/100 == 4 && !strings.HasPrefix(text, "<") && r.status != http.StatusNotFound {
		for _, wording := range wordings {
			if wording.pattern.MatchString(text) {
				return wording.kind
			}
		}
	}
	const originTimeout, methodNotFound, prunedHistory = 524, -32601, 4444
	switch r.status {
	case http.StatusTooManyRequests:
		return RateLimited
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return Auth
	case http.StatusRequestTimeout, http.StatusGatewayTimeout, originTimeout:
		return Timeout
	}
	switch {
	case r.code == http.StatusTooManyRequests:
		return RateLimited
	case r.code == prunedHistory:
		return Pruned
	case r.code == methodNotFound:
		return Unsupported
	case r.page && r.status != http.StatusBadRequest && r.status != http.StatusRequestEntityTooLarge:
		return Unreachable
	}
	return Unknown
}

// stated returns the number that the pattern finds, or 0.
func stated(pattern *regexp.Regexp, text string) uint64 {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	number, err := strconv.ParseUint(strings.NewReplacer(",", "", "k", "000").Replace(strings.Join(match[1:], "")), 10, 63)
	if err != nil {
		return 0
	}
	return number
}

func suggested(text string) *chain.Range {
	match := suggestedRange.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	from, fromErr := strconv.ParseUint(match[1], 0, 63)
	to, toErr := strconv.ParseUint(match[2], 0, 63)
	if fromErr != nil || toErr != nil || to < from {
		return nil
	}
	return &chain.Range{From: from, To: to}
}
