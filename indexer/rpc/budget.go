package rpc

import (
	"sync"
	"time"
)

// Budget counts the calls of each UTC day, and caps them.
type Budget struct {
	limit int64

	mu    sync.Mutex
	day   time.Time
	spent int64
	// unreported counts the calls since the last Report.
	unreported int64
	// reserve is in calls a second.
	reserve float64
}

// NewBudget returns a budget with nothing spent. A limit of 0 only counts.
func NewBudget(callsPerDay int64) *Budget { return &Budget{limit: callsPerDay} }

// Limit returns the calls allowed in a day, or 0 for any number.
func (b *Budget) Limit() int64 { return b.limit }

// Reserve keeps so many calls a second, for the rest of each day, for priority calls. It leaves others at least a tenth.
func (b *Budget) Reserve(perSecond float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserve = perSecond
}

// Restore raises today's count to a saved one. The count of another day is ignored.
func (b *Budget) Restore(day time.Time, spent int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.turnDay(); dayOf(day).Equal(b.day) {
		b.spent = max(b.spent, spent)
	}
}

// Spent returns the start of today and the calls made since.
func (b *Budget) Spent() (day time.Time, spent int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.turnDay()
	return b.day, b.spent
}

// Report returns the calls made since it was last called, for another process to Add to the count that they share.
func (b *Budget) Report() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	calls := max(b.unreported, 0)
	b.unreported -= calls
	return calls
}

// Add counts calls that another process has made today.
func (b *Budget) Add(calls int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.turnDay()
	b.spent += calls
}

func dayOf(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }

func (b *Budget) turnDay() {
	if today := dayOf(time.Now()); today.After(b.day) {
		b.day, b.spent = today, 0
	}
}

// spend takes the calls if they fit. A negative number gives calls back.
func (b *Budget) spend(calls int64, priority bool) bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.turnDay()
	allowed := b.limit
	if !priority {
		allowed -= min(int64(b.reserve*time.Until(b.day.AddDate(0, 0, 1)).Seconds()), b.limit*9/10)
	}
	if calls > 0 && b.limit > 0 && b.spent+calls > allowed {
		return false
	}
	b.spent, b.unreported = max(0, b.spent+calls), b.unreported+calls
	return true
}

// charge spends from all of the budgets or from none.
func charge(budgets []*Budget, calls int, priority bool) bool {
	for i, budget := range budgets {
		if !budget.spend(int64(calls), priority) {
			charge(budgets[:i], -calls, priority)
			return false
		}
	}
	return true
}
