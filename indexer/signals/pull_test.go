package signals

import (
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/dex"
)

func TestAnEstimatedHourDoesNotPriceAPull(t *testing.T) {
	start := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	exact := dex.Bucket{Start: start, FeeExact: true, CloseRatio: 1, ValueLocked: 2e6, Balances: [2]*big.Int{big.NewInt(1e6), big.NewInt(1e6)}}
	estimated := dex.Bucket{Start: start.Add(time.Hour), CloseRatio: 100}
	check := pull{&v1alpha1.LiquidityPull{MinDropPercent: 50, Hours: 3}}

	found := check.judge(&dex.Pool{}, []*dex.Bucket{&exact, &estimated}, reading{start.Add(150 * time.Minute), 1, [2]float64{8e5, 0}})
	require.NotNil(t, found)
	assert.InDelta(t, 0.6, found.(*pullFigures).Drop, 1e-9)
}
