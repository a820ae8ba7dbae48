package fetch

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/probe"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	// ProbeEvery is the time between single rounds on an endpoint that has passed, since a pool may hide one bad node.
	ProbeEvery = time.Minute
	// quarantine is how long one that has then failed open waits for its next probe, which it might pass by luck.
	quarantine = 10 * time.Minute
)

// Run probes the endpoints until the context ends.
func (p *Pool) Run(ctx context.Context) {
	var group sync.WaitGroup
	for _, e := range p.endpoints {
		group.Go(func() {
			defer e.Close()
			p.watch(ctx, e)
		})
	}
	group.Wait()
}

func (p *Pool) watch(ctx context.Context, e *endpoint) {
	retry := &backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, Multiplier: 2, MaxInterval: quarantine}
	options := probe.Options{ChainID: p.preset.ChainID, ByBlock: e.byBlock}
	for {
		e.noReceipts.Store(false) // only one of its nodes may have lacked the method
		probing := ctx
		if !isReady(e) { // the head waits for this probe, so it may use what a budget keeps for the head
			probing = rpc.WithPriority(ctx)
		}
		result := probe.Run(probing, e.Client, options)
		if ctx.Err() != nil {
			return
		}
		p.metrics.Probes.WithLabelValues(e.Name(), result.Reason).Inc()
		wait, conclusive := ProbeEvery, Conclusive(result.Reason)
		switch {
		case options.Rounds == 1 && (result.Ready || result.Reason == probe.Inconclusive):
		case result.Ready:
			retry.Reset()
			options.Rounds = 1
			p.record(e, result)
		case options.Rounds == 1 && conclusive:
			options.Rounds, wait = 0, quarantine
			p.record(e, result)
		default:
			if options.Rounds, wait = 0, retry.NextBackOff(); !conclusive {
				wait = min(wait, longestRest)
			}
			p.record(e, result)
		}
		select {
		case <-ctx.Done():
			return
		case <-e.reprobe:
			options.Rounds = 0
		case <-time.After(wait):
		}
	}
}

// Conclusive reports whether a probe failed for a reason that waiting does not mend.
func Conclusive(reason string) bool { return reason == probe.FailOpen || reason == probe.WrongChain }

func (p *Pool) record(e *endpoint, result probe.Result) {
	e.mu.Lock()
	previous := e.result
	e.result = result
	e.mu.Unlock()
	switch {
	case result.Reason == previous.Reason:
	case result.Ready:
		p.log.Info("endpoint is ready", "endpoint", e.Name(), "reason", result.Reason)
	default:
		p.log.Warn("endpoint is not ready", "endpoint", e.Name(), "reason", result.Reason, "message", result.Message)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.changed = make(chan struct{})
}

// Reprobe has an endpoint probed in full now.
func (p *Pool) Reprobe(name string) {
	for _, e := range p.where(named(name)) {
		select {
		case e.reprobe <- struct{}{}:
		default:
		}
	}
}

// Verdicts returns each endpoint's state, and a channel that is closed when that may have changed.
func (p *Pool) Verdicts() ([]v1alpha1.EndpointStatus, <-chan struct{}) {
	p.mu.Lock()
	changed := p.changed
	p.mu.Unlock()
	var all []v1alpha1.EndpointStatus
	for _, e := range p.endpoints {
		status := v1alpha1.EndpointStatus{Name: e.Name(), Reason: v1alpha1.ReasonProbing, Message: "the first probe is running"}
		if result := e.verdict(); result.Reason != "" {
			status = result.Status(e.Name())
		}
		all = append(all, status)
	}
	return all, changed
}

// AwaitReady returns when an endpoint has passed its probe.
func (p *Pool) AwaitReady(ctx context.Context) error {
	for {
		_, changed := p.Verdicts()
		if len(p.where(isReady)) > 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		}
	}
}
