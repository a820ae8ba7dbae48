package fetch

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// ask reads so many ranges from an endpoint with a limit, and returns the last width served and the count of refusals.
func ask(w *widths, ranges int, limit, stated uint64) (width uint64, refusals int) {
	for range ranges {
		for width = w.allow(min(w.offer(), 10_000)); width > limit; refusals++ {
			width = w.refused(width, stated, stated > 0)
		}
		w.accepted(width)
	}
	return width, refusals
}

func TestWidthsSettleNearALimitWithFewRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		stated, least uint64
		refusals      int
	}{"stated": {777, 777, 1}, "unstated": {0, 500, 12}, "stated falsely": {10_000, 500, 12}} {
		width, refusals := ask(new(widths), 1000, 777, c.stated)
		assert.GreaterOrEqual(t, width, c.least, name)
		assert.LessOrEqual(t, refusals, c.refusals, name)
	}
}

func TestWidthsGrowBackOnceALimitIsLifted(t *testing.T) {
	w := new(widths)
	ask(w, 20, 10, 0)
	width, _ := ask(w, 300, 10_000, 0)
	assert.EqualValues(t, 10_000, width)
}

func TestARefusalOfAWidthServedBeforeSetsNoLimit(t *testing.T) {
	w := new(widths)
	w.accepted(1000)
	assert.EqualValues(t, 500, w.refused(1000, 0, false))
	assert.EqualValues(t, 1000, w.allow(1000))
}
