package harness

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

// Patience is how long anything is waited for.
const Patience = 2 * time.Minute

// Await waits until check returns nil, while the process runs.
func (ix *Indexer) Await(check func() error) {
	ix.t.Helper()
	deadline := time.After(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 100*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		select {
		case <-ix.exited:
			require.NoError(ix.t, check(), "the process has ended: %v", ix.exit)
			return
		case <-deadline:
			require.NoError(ix.t, err, "the status is %+v", ix.Status())
		case <-time.After(pause):
		}
	}
}

// Expect makes a check for Await: an error that says what was expected, unless that holds.
func Expect(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf("expected "+format, args...)
}

// AwaitOutput waits until a process has printed a text.
func (ix *Indexer) AwaitOutput(text string) {
	ix.t.Helper()
	ix.Await(func() error { return Expect(strings.Contains(ix.Output(), text), "it to say %q", text) })
}

// AwaitHeld waits until a hold has caught so many calls.
func (ix *Indexer) AwaitHeld(hold *fakechain.Hold, calls int) {
	ix.t.Helper()
	ix.Await(func() error { return Expect(hold.Caught() >= calls, "%d calls to be held", calls) })
}

// AwaitMetric waits until a series has reached a value.
func (ix *Indexer) AwaitMetric(series string, least float64) {
	ix.t.Helper()
	ix.Await(func() error { return Expect(ix.Metric(series) >= least, "%s to reach %v", series, least) })
}

// AwaitCondition waits for a condition to have a reason.
func (ix *Indexer) AwaitCondition(kind, reason string) metav1.Condition {
	ix.t.Helper()
	var found *metav1.Condition
	ix.Await(func() error {
		if found = meta.FindStatusCondition(ix.Status().Conditions, kind); found == nil || found.Reason != reason {
			return fmt.Errorf("%s is %+v, not %s", kind, found, reason)
		}
		return nil
	})
	return *found
}
