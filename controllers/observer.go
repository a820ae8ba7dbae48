package controllers

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pollWhileStarting = time.Second
	pollWhileRunning  = 5 * time.Second
	// heightsEvery is how often mere progress reaches status; metrics have the live values.
	heightsEvery = 30 * time.Second
	// toleratedAbsence is how long no pod may answer as the writer before status says so. It outlasts a takeover.
	toleratedAbsence = 10 * time.Second
)

// revision stands for the pods of one template.
type revision struct {
	digest string
	// token is their API's. Without it, they leave the messages out of their status.
	token string
}

// askFunc gets a report from the resource's pods of a revision.
type askFunc func(ctx context.Context, key client.ObjectKey, asked revision) report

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
	revision  revision
	stop      context.CancelFunc
	published *report
}

func newObserver(ctx context.Context, ask askFunc, wake func(client.ObjectKey)) *observer {
	return &observer{ctx: ctx, ask: ask, wake: wake, polls: map[client.ObjectKey]*poll{}}
}

// latest returns the last published report for a revision, or false until the first look has been taken.
func (o *observer) latest(key client.ObjectKey, asked revision) (report, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.polls[key]
	if p != nil && p.revision != asked {
		p.stop()
		p = nil
	}
	if p == nil {
		ctx, stop := context.WithCancel(o.ctx)
		p = &poll{revision: asked, stop: stop}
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
	var lastAt, writerSeen time.Time
	for {
		now := o.ask(ctx, key, p.revision)
		if now.role() == writer {
			writerSeen = time.Now()
		}
		blip := now.role() != writer && time.Since(writerSeen) < toleratedAbsence
		due := now.gist() != last.gist() || (time.Since(lastAt) >= heightsEvery && now.movedFrom(last))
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
