package probe_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/probe"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

type faults = fakechain.Faults

func newChain(t *testing.T, head int) *fakechain.Chain {
	t.Parallel()
	c := fakechain.New(t)
	c.MineEmpty(head)
	return c
}

func run(ctx context.Context, t *testing.T, endpoint *fakechain.Endpoint, options probe.Options) probe.Result {
	client, err := rpc.New(rpc.Config{Name: "main", URL: endpoint.URL()})
	require.NoError(t, err)
	defer client.Close()
	result := probe.Run(ctx, client, options)
	assert.Equal(t, result.Reason == probe.FailClosed, result.Ready)
	assert.Equal(t, result.Rounds, result.Refused+result.Answered+result.Inconclusive)
	assert.NotContains(t, result.Message, fakechain.Secret)
	assert.NotContains(t, result.Message, fakechain.Vague.Message)
	return result
}

// onLogs hooks eth_getLogs alone.
func onLogs(answer func(*fakechain.Call) *fakechain.Answer) func(*fakechain.Call) *fakechain.Answer {
	return func(call *fakechain.Call) *fakechain.Answer {
		if call.Method != "eth_getLogs" {
			return nil
		}
		return answer(call)
	}
}

func always(answer *fakechain.Answer) func(*fakechain.Call) *fakechain.Answer {
	return func(*fakechain.Call) *fakechain.Answer { return answer }
}

func TestTellsHonestFromClamping(t *testing.T) {
	for name, c := range map[string]struct {
		head      int
		faults    faults
		overshoot int // 0 where it may vary
	}{
		"plain":              {300, faults{}, 50},
		"stated range limit": {300, faults{MaxRange: 5}, 4},
		"vague range limit":  {300, faults{MaxRange: 10, Refusal: fakechain.Vague}, 6},
		"no batches":         {300, faults{MaxBatch: 1, Refusal: fakechain.Vague}, 50},
		"rate limit":         {300, faults{RateLimit: 70}, 50},
		"flaky":              {300, faults{Flaky: 0.3}, 0},
		"some nodes lag":     {300, faults{Lag: 20, LagShare: 0.3}, 0},
		"half lag far":       {300, faults{Lag: 100, LagShare: 0.5}, 0},
		"everything":         {300, faults{Lag: 100, LagShare: 0.5, Flaky: 0.1, MaxRange: 10, Refusal: fakechain.Vague}, 0},
		"no blocks":          {0, faults{}, 1},
		"one block":          {1, faults{}, 1},
		"five blocks":        {5, faults{}, 5},
	} {
		for clamp, want := range map[bool]string{false: probe.FailClosed, true: probe.FailOpen} {
			t.Run(name+" "+want, func(t *testing.T) {
				endpoint := newChain(t, c.head).Endpoint(func(f *faults) {
					*f = c.faults
					f.ChainID, f.Clamp = fakechain.DefaultChainID, clamp
				})
				result := run(t.Context(), t, endpoint, probe.Options{ChainID: fakechain.DefaultChainID})
				assert.Equal(t, want, result.Reason, "%+v", result)
				if c.overshoot > 0 {
					assert.Equal(t, c.overshoot, result.Overshoot)
				}
			})
		}
	}
}

func TestCostAndStatus(t *testing.T) {
	endpoint := newChain(t, 300).Endpoint()
	result := run(t.Context(), t, endpoint, probe.Options{})
	assert.Equal(t, 82, endpoint.Count())
	assert.EqualValues(t, 300, result.Head)
	status := result.Status("main")
	assert.True(t, status.Ready)
	assert.Equal(t, []int32{20, 20, 0, 50}, []int32{status.Probe.Rounds, status.Probe.Refused, status.Probe.Answered, status.Probe.Overshoot})

	endpoint.ResetCounts()
	assert.True(t, run(t.Context(), t, endpoint, probe.Options{Rounds: 1}).Ready)
	assert.Equal(t, 6, endpoint.Count())
}

func TestFailOpenNamesTheWayOut(t *testing.T) {
	endpoint := newChain(t, 300).Endpoint(func(f *faults) { f.Clamp = true })
	result := run(t.Context(), t, endpoint, probe.Options{})
	assert.Equal(t, []int{20, 20}, []int{result.Answered, result.NextBlockAnswered})
	assert.Contains(t, result.Message, "`readBy: Block`")
	assert.Contains(t, result.Message, "`headDepth: 0`")
	assert.True(t, run(t.Context(), t, endpoint, probe.Options{ByBlock: true}).Ready)
}

// anvil refuses a range that starts past its head, and clamps one that only ends there.
func TestNodeThatChecksOnlyTheStartFailsOpen(t *testing.T) {
	c := newChain(t, 0)
	endpoint := c.Endpoint(func(f *faults) {
		f.Clamp = true
		f.Hook = onLogs(func(call *fakechain.Call) *fakechain.Answer {
			var query struct{ FromBlock hexutil.Uint64 }
			if json.Unmarshal(call.Params[0], &query) == nil && uint64(query.FromBlock) > c.Head().Number {
				return &fakechain.Answer{Error: &fakechain.Error{Message: "BlockOutOfRangeError"}}
			}
			return nil
		})
	})
	assert.Equal(t, probe.FailOpen, run(t.Context(), t, endpoint, probe.Options{}).Reason)
}

func TestChainThatOvertakesARound(t *testing.T) {
	for clamp, want := range map[bool]string{false: probe.FailClosed, true: probe.FailOpen} {
		t.Run(want, func(t *testing.T) {
			c := newChain(t, 300)
			endpoint := c.Endpoint(func(f *faults) {
				f.Clamp = clamp
				f.Hook = onLogs(func(*fakechain.Call) *fakechain.Answer {
					c.MineEmpty(25)
					return nil
				})
			})
			result := run(t.Context(), t, endpoint, probe.Options{})
			assert.Equal(t, want, result.Reason, "%+v", result)
		})
	}
}

func TestOtherVerdicts(t *testing.T) {
	refuse := func(message string) func(*fakechain.Call) *fakechain.Answer {
		return always(&fakechain.Answer{Error: &fakechain.Error{Message: message}})
	}
	for name, c := range map[string]struct {
		edit          func(*faults)
		byBlock       bool
		reason, words string
	}{
		"another chain":               {func(f *faults) { f.ChainID = 5 }, false, probe.WrongChain, "chain 5, not chain 31337"},
		"down":                        {func(f *faults) { f.Down = true }, false, probe.Unreachable, "Check its URL"},
		"bad key":                     {func(f *faults) { f.Hook = refuse("bad API key") }, false, probe.Unreachable, "Check the key"},
		"no logs":                     {func(f *faults) { f.Hook = onLogs(refuse(fakechain.Vague.Message)) }, false, probe.Inconclusive, "eth_getLogs: refused"},
		"timeouts past the head":      {func(f *faults) { f.Refusal = &fakechain.Error{Message: "timeout"} }, false, probe.Inconclusive, "timeout"},
		"by block, flaky and lagging": {func(f *faults) { f.Flaky, f.Lag, f.LagShare = 0.1, 20, 0.3 }, true, probe.FailClosed, "refuses"},
		"by block, receipts only":     {func(f *faults) { f.Hook = onLogs(refuse("limit exceeded")) }, true, probe.FailClosed, "refuses"},
		"by block, any hash is empty": {
			func(f *faults) { f.Hook, f.NoReceipts = onLogs(always(&fakechain.Answer{Result: "[]"})), true }, true, probe.FailOpen, "made-up block hash",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t.Context(), t, newChain(t, 300).Endpoint(c.edit), probe.Options{ChainID: fakechain.DefaultChainID, ByBlock: c.byBlock})
			assert.Equal(t, c.reason, result.Reason)
			assert.Contains(t, result.Message, c.words)
		})
	}
}

func TestCanceledProbeIsInconclusive(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	endpoint := newChain(t, 300).Endpoint(func(f *faults) {
		f.Hook = onLogs(func(*fakechain.Call) *fakechain.Answer {
			cancel()
			return nil
		})
	})
	result := run(ctx, t, endpoint, probe.Options{})
	assert.Equal(t, probe.Inconclusive, result.Reason)
	assert.Contains(t, result.Message, "cut short")
}
