package query

import (
	"fmt"
	"slices"
)

// Expired says that retention has taken blocks which a reader has not had.
type Expired struct {
	View string
	Blocks
}

// Loss says what the reader has missed.
func (e Expired) Loss() string {
	return fmt.Sprintf("retention has deleted or skipped rows of %s that were still to be read, in blocks %d to %d", e.View, e.From, e.To)
}

func (e Expired) Error() string {
	return fmt.Sprintf("%s: to go on without them, leave out the cursor, and read no block below %d", e.Loss(), e.To+1)
}

// expiredAt counts the contracts whose retention has passed a row's block. If that grows, one has overtaken the reader.
func expiredAt(keptFrom []int64, key []string) (count int) {
	for _, first := range keptFrom {
		if key != nil && first > blockOf(key) {
			count++
		}
	}
	return count
}

// checkKept refuses a cursor that retention has overtaken, and a first page of an event that asks for blocks that it has taken.
func (r *reading) checkKept(keptFrom []int64) error {
	if len(keptFrom) == 0 {
		return nil
	}
	missed := r.ahead.within(Blocks{0, slices.Max(keptFrom) - 1})
	overtaken := r.key != nil && expiredAt(keptFrom, r.after.Key) > r.after.Expired
	askedFor := r.key == nil && r.ContractID != 0 && !r.SkipGaps && 0 < r.namedFrom && r.namedFrom <= missed.To
	if overtaken || askedFor {
		return Expired{r.Name, missed}
	}
	return nil
}
