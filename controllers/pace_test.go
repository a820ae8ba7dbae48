package controllers

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

var someKey = client.ObjectKey{Namespace: "prod", Name: "base"}

func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestProberRetriesWithBackoffUntilAPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var probes, wakes atomic.Int64
		var healed atomic.Bool
		p := newProber(t.Context(), func(context.Context, target) v1alpha1.EndpointStatus {
			probes.Add(1)
			return v1alpha1.EndpointStatus{Ready: healed.Load(), Reason: fmt.Sprint(healed.Load())}
		}, func(client.ObjectKey) { wakes.Add(1) })
		targets := []target{{}}
		p.verdicts(someKey, targets, nil)

		advance(time.Hour)
		assert.InDelta(t, 12, probes.Swap(0), 3)
		assert.EqualValues(t, 1, wakes.Load(), "the same failure again is no news")
		healed.Store(true)
		advance(time.Hour)
		assert.EqualValues(t, 1, probes.Load())
		verdicts, _, _ := p.verdicts(someKey, targets, nil)
		assert.True(t, verdicts[0].Ready)
	})
}

func TestProberGivesUpWaitingAndStopsWhatIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stopped atomic.Bool
		p := newProber(t.Context(), func(ctx context.Context, _ target) v1alpha1.EndpointStatus {
			<-ctx.Done()
			stopped.Store(true)
			return v1alpha1.EndpointStatus{}
		}, func(client.ObjectKey) {})

		_, _, patience := p.verdicts(someKey, []target{{}}, nil)
		assert.Equal(t, patienceForProbe, patience)
		advance(patience)
		verdicts, _, patience := p.verdicts(someKey, []target{{}}, nil)
		assert.Zero(t, patience)
		assert.Equal(t, v1alpha1.ReasonProbing, verdicts[0].Reason)

		p.verdicts(someKey, nil, nil)
		synctest.Wait()
		assert.True(t, stopped.Load())
	})
}

func TestObserverPublishesNewsAtOnceAndProgressRarely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var height, step, misses, wakes atomic.Int64
		o := newObserver(t.Context(), func(context.Context, client.ObjectKey, revision) report {
			if misses.Add(-1) >= 0 {
				return report{silence: "gone"}
			}
			status := healthy()
			status.IndexedBlock = height.Add(step.Load())
			status.Endpoints = []v1alpha1.EndpointStatus{{Probe: &v1alpha1.ProbeStatus{Time: metav1.Now()}}}
			return report{status: &status}
		}, func(client.ObjectKey) { wakes.Add(1) })
		wakesIn := func(d time.Duration) int {
			advance(d)
			return int(wakes.Swap(0))
		}

		o.latest(someKey, revision{})
		assert.Equal(t, 1, wakesIn(0), "the first look")
		step.Store(1)
		assert.Equal(t, 1, wakesIn(pollWhileStarting), "the first progress")
		assert.Equal(t, 10, wakesIn(10*heightsEvery), "steady progress")
		step.Store(0)
		assert.Zero(t, wakesIn(time.Hour), "an idle chain")
		misses.Store(4)
		assert.Zero(t, wakesIn(time.Minute), "a blip")
		misses.Store(1000)
		assert.Equal(t, 1, wakesIn(time.Minute), "a silent pod")
		published, _ := o.latest(someKey, revision{})
		assert.Equal(t, "gone", published.silence)
	})
}

func TestProberProbesAgainOnceForEachAsking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var probes atomic.Int64
		p := newProber(t.Context(), func(context.Context, target) v1alpha1.EndpointStatus {
			probes.Add(1)
			return v1alpha1.EndpointStatus{Reason: "FailOpen"}
		}, func(client.ObjectKey) {})
		var counts []int64
		for _, again := range []string{"", "a", "a", "", "b"} {
			p.verdicts(someKey, []target{{again: again}}, nil)
			synctest.Wait()
			counts = append(counts, probes.Load())
		}
		assert.Equal(t, []int64{1, 2, 2, 2, 3}, counts)
	})
}
