package harness

import (
	"cmp"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Setting returns a number from the environment, with which a test can be run larger or on another seed.
func Setting(t testing.TB, name string, usual int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(usual)))
	require.NoError(t, err, name)
	return n
}

// Seeded returns the random numbers of a property test. SEED picks others.
func Seeded(t testing.TB) *rand.Rand {
	seed := uint64(Setting(t, "SEED", 1))
	t.Logf("SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}
