package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// Ethereum's preset would make final what is 128 blocks deep. This chain has not finalized for 300.

func TestATagThatGoesMissingOverARestartMakesNothingFinal(t *testing.T) {
	w := newWorld(t, 10, fakechain.ChainID(1))
	w.MineEmpty(390)
	node := w.Endpoint(with(faults{FinalityDepth: 300}))
	ix := w.indexer(only(node))
	ix.Once()

	node.Set(with(faults{NoFinalizedTag: true}))
	w.grow(5)
	ix.Once()
	w.exact(ix)
	assert.Equal(t, []string{"100"}, ix.Rows(finalized))

	ix.Start()
	ix.Await(func() error {
		return harness.Expect(strings.Count(ix.Output(), "no endpoint serves the finalized tag") == 2, "a warning")
	})
	w.MineEmpty(130)
	ix.AwaitRows(finalized, "407")
}

func TestTheTagIsTakenFromAnyEndpointThatHasIt(t *testing.T) {
	w := newWorld(t, 10, fakechain.ChainID(1))
	w.MineEmpty(90)
	plain, tagged := w.Endpoint(with(faults{NoFinalizedTag: true})), w.Endpoint(with(faults{FinalityDepth: 300}))
	ix := w.start(endpoints(endpoint("plain", plain), endpoint("tagged", tagged, "priority: 1")))
	awaitEndpoint(ix, "plain", "FailClosed")
	awaitEndpoint(ix, "tagged", "FailClosed")
	w.MineEmpty(300)
	w.exact(ix)
	ix.AwaitRows(finalized, "100")
}
