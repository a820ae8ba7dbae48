package controllers

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

const (
	pollWhileStarting = time.Second
	pollWhileRunning  = 5 * time.Second
	// heightsEvery is how often mere progress reaches status; metrics have the live values.
	heightsEvery = 30 * time.Second
	// missesTolerated is how many polls in a row a pod may leave unanswered before status says so.
	missesTolerated = 2
)

// report is what a resource's pod says, or why it says nothing.
type report struct {
	status  *v1alpha1.ChainIndexerStatus
	silence string
}

// gist is the part of a report whose change is worth a status write at once.
func (r report) gist() string {
	if r.status == nil {
		return r.silence
	}
	var gist strings.Builder
	for _, c := range r.status.Conditions {
		fmt.Fprintln(&gist, c.Type, c.Status, c.Reason)
	}
	for _, e := range r.status.Endpoints {
		fmt.Fprintln(&gist, e.Name, e.Ready, e.Reason)
	}
	fmt.Fprintln(&gist, r.status.HeadBlock > 0, r.status.IndexedBlock > 0)
	for _, c := range r.status.Contracts {
		fmt.Fprintln(&gist, c.Name, c.StoredBlocks > 0)
	}
	return gist.String()
}

func (r report) running() bool {
	return r.status != nil && r.status.IndexedBlock > 0 && meta.IsStatusConditionTrue(r.status.Conditions, v1alpha1.ConditionReady)
}

// askFunc gets a report from the resource's pod that runs the configuration with this digest.
type askFunc func(ctx context.Context, key client.ObjectKey, digest string) report

// observer polls each resource's pod off the reconcile loop. It sets the pace of status writes, since the reconciler
// sees only the reports that it publishes.
type observer struct {
	ctx  context.Context
	ask  askFunc
	wake func(client.ObjectKey)

	mu    sync.Mutex
	polls map[client.ObjectKey]*poll
}

type poll struct {
	digest    string
	stop      context.CancelFunc
	published *report
}

func newObserver(ctx context.Context, ask askFunc, wake func(client.ObjectKey)) *observer {
	return &observer{ctx: ctx, ask: ask, wake: wake, polls: map[client.ObjectKey]*poll{}}
}

// latest returns the last published report for digest, or false until the first look has been taken.
func (o *observer) latest(key client.ObjectKey, digest string) (report, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.polls[key]
	if p != nil && p.digest != digest {
		p.stop()
		p = nil
	}
	if p == nil {
		ctx, stop := context.WithCancel(o.ctx)
		p = &poll{digest: digest, stop: stop}
		o.polls[key] = p
		go o.follow(ctx, key, p)
	}
	if p.published == nil {
		return report{}, false
	}
	return *p.published, true
}

func (o *observer) forget(key client.ObjectKey) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if p := o.polls[key]; p != nil {
		p.stop()
		delete(o.polls, key)
	}
}

func (o *observer) follow(ctx context.Context, key client.ObjectKey, p *poll) {
	var last report
	var lastAt time.Time
	for misses := 0; ; {
		now := o.ask(ctx, key, p.digest)
		if misses++; now.status != nil {
			misses = 0
		}
		blip := last.status != nil && misses > 0 && misses <= missesTolerated
		due := now.gist() != last.gist() || (time.Since(lastAt) >= heightsEvery && !reflect.DeepEqual(now, last))
		if due && !blip {
			last, lastAt = now, time.Now()
			o.mu.Lock()
			p.published = &now
			o.mu.Unlock()
			o.wake(key)
		}
		interval := pollWhileStarting
		if now.running() {
			interval = pollWhileRunning
		}
		if !sleep(ctx, interval) {
			return
		}
	}
}
