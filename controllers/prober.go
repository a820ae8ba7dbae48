package controllers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/probe"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	probeTimeout = 2 * time.Minute
	// patienceForProbe is how long a handover waits for a probe, so that the pod is not rolled once for each endpoint.
	patienceForProbe = 5 * time.Second
	firstRetry       = 5 * time.Second
	lastRetry        = 10 * time.Minute
)

// target is a resolved endpoint, and the chain that it must serve.
type target struct {
	v1alpha1.Endpoint
	chainID int64
}

func targetsOf(resolved *v1alpha1.ChainIndexerSpec) []target {
	targets := make([]target, len(resolved.Endpoints))
	for i, endpoint := range resolved.Endpoints {
		targets[i] = target{Endpoint: endpoint, chainID: resolved.ChainID}
	}
	return targets
}

// fingerprint covers what a verdict depends on.
func (t target) fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %q", t.chainID, t.Name, t.URL, t.Headers, t.ReadBy)))
}

// passes holds the verdicts on endpoints that have passed, by fingerprint.
type passes map[string]v1alpha1.EndpointStatus

type probeFunc func(context.Context, target) v1alpha1.EndpointStatus

func probeThrough(dial dialFunc) probeFunc {
	return func(ctx context.Context, t target) v1alpha1.EndpointStatus {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		var forbidden atomic.Bool // the client rewords network errors, and would hide the guard's
		endpoint, err := rpc.New(rpc.Config{
			Name: t.Name, URL: t.URL, Headers: t.Headers, MaxRequestsPerSecond: int(t.MaxRequestsPerSecond),
			Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dial(ctx, network, address)
				forbidden.Store(errors.Is(err, errForbiddenAddress))
				return conn, err
			},
		})
		if err != nil {
			return v1alpha1.EndpointStatus{Name: t.Name, Reason: probe.Unreachable, Message: err.Error()}
		}
		defer endpoint.Close()
		result := probe.Run(ctx, endpoint, probe.Options{ChainID: uint64(t.chainID), ByBlock: t.ReadBy == v1alpha1.ReadByBlock})
		if result.Reason == probe.Unreachable && forbidden.Load() {
			result.Message = "The operator does not call loopback, link-local or metadata addresses. Use a Service's name, or an address that pods can reach."
		}
		return result.Status(t.Name)
	}
}

// prober probes each endpoint in a goroutine of its own until it passes, so that a hanging one delays nothing else.
type prober struct {
	ctx   context.Context
	probe probeFunc
	wake  func(client.ObjectKey)

	mu     sync.Mutex
	trials map[client.ObjectKey]map[string]*trial
}

type trial struct {
	verdict v1alpha1.EndpointStatus
	started time.Time
	stop    context.CancelFunc
}

func newProber(ctx context.Context, probe probeFunc, wake func(client.ObjectKey)) *prober {
	return &prober{ctx: ctx, probe: probe, wake: wake, trials: map[client.ObjectKey]map[string]*trial{}}
}

// verdicts returns what is known of each target, starts probing the new ones unless they are recorded as passed, and
// stops probing any others. patience is how much longer an unfinished first probe is worth waiting for.
func (p *prober) verdicts(key client.ObjectKey, targets []target, recorded passes) (verdicts []v1alpha1.EndpointStatus, patience time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old, current := p.trials[key], map[string]*trial{}
	for _, target := range targets {
		id := target.fingerprint()
		t, known := old[id]
		if pass, passed := recorded[id]; !known && passed {
			t = &trial{verdict: pass, stop: func() {}}
		} else if !known {
			t = p.start(key, target)
		}
		current[id] = t
		delete(old, id)
		verdicts = append(verdicts, t.verdict)
		if t.verdict.Reason == v1alpha1.ReasonProbing {
			patience = max(patience, time.Until(t.started.Add(patienceForProbe)))
		}
	}
	for _, t := range old {
		t.stop()
	}
	p.trials[key] = current
	return verdicts, patience
}

func (p *prober) forget(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.trials[key] {
		t.stop()
	}
	delete(p.trials, key)
}

func (p *prober) start(key client.ObjectKey, target target) *trial {
	ctx, stop := context.WithCancel(p.ctx)
	t := &trial{
		verdict: v1alpha1.EndpointStatus{Name: target.Name, Reason: v1alpha1.ReasonProbing, Message: "The probe is running."},
		started: time.Now(),
		stop:    stop,
	}
	go func() {
		retry := backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.2}
		for {
			verdict := p.probe(ctx, target)
			if ctx.Err() != nil {
				return
			}
			p.mu.Lock()
			t.verdict = verdict
			p.mu.Unlock()
			p.wake(key)
			if verdict.Ready || !sleep(ctx, retry.NextBackOff()) {
				return
			}
		}
	}()
	return t
}

// sleep returns false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
