package controllers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"slices"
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
	// again asks for another probe at once, one time for each value.
	again string
}

func targetsOf(ci *v1alpha1.ChainIndexer, resolved *v1alpha1.ChainIndexerSpec) []target {
	targets := make([]target, len(resolved.Endpoints))
	for i, endpoint := range resolved.Endpoints {
		targets[i] = target{Endpoint: endpoint, chainID: resolved.ChainID, again: probeAgain(ci, endpoint.Name)}
	}
	return targets
}

// fingerprint covers what a verdict depends on.
func (t target) fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %q", t.chainID, t.Name, t.URL, t.Headers, t.ReadBy)))
}

// pass says that an endpoint has passed with its present URL. No later verdict takes it back.
type pass struct {
	Fingerprint string                  `json:"fingerprint"`
	Verdict     v1alpha1.EndpointStatus `json:"verdict"`
}

type passes []pass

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
		result.Time = result.Time.Truncate(time.Second) // as status stores it, or each pass would see a change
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
	pass    *pass
	again   string
	// deadline is until when a handover waits for the first verdict.
	deadline time.Time
	stop     context.CancelFunc
}

func newProber(ctx context.Context, probe probeFunc, wake func(client.ObjectKey)) *prober {
	return &prober{ctx: ctx, probe: probe, wake: wake, trials: map[client.ObjectKey]map[string]*trial{}}
}

// verdicts returns the latest on each target, starts probing the new ones unless they are recorded as passed, and
// stops probing any others. patience is how much longer an unfinished first probe is worth waiting for.
func (p *prober) verdicts(key client.ObjectKey, targets []target, recorded passes) (verdicts []v1alpha1.EndpointStatus, passed passes, patience time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old, current := p.trials[key], map[string]*trial{}
	for _, target := range targets {
		id := target.fingerprint()
		t, known := old[id]
		if !known {
			t = &trial{deadline: time.Now().Add(patienceForProbe), stop: func() {}}
			if i := slices.IndexFunc(recorded, func(p pass) bool { return p.Fingerprint == id }); i >= 0 {
				t.pass, t.verdict = &recorded[i], recorded[i].Verdict
			}
		}
		if (!known && t.pass == nil) || (target.again != "" && target.again != t.again) {
			p.start(key, target, t)
		}
		current[id] = t
		delete(old, id)
		verdicts = append(verdicts, t.verdict)
		if t.pass != nil {
			passed = append(passed, *t.pass)
		} else if !judged(t.verdict) {
			patience = max(patience, time.Until(t.deadline))
		}
	}
	for _, t := range old {
		t.stop()
	}
	p.trials[key] = current
	return verdicts, passed, patience
}

func (p *prober) forget(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.trials[key] {
		t.stop()
	}
	delete(p.trials, key)
}

func (p *prober) start(key client.ObjectKey, target target, t *trial) {
	t.stop()
	ctx, stop := context.WithCancel(p.ctx)
	t.stop, t.again = stop, target.again
	if t.pass == nil {
		t.verdict = v1alpha1.EndpointStatus{Name: target.Name, Reason: v1alpha1.ReasonProbing, Message: "The probe is running."}
	}
	go func() {
		retry := backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.2}
		var last v1alpha1.EndpointStatus
		for {
			verdict := p.probe(ctx, target)
			if ctx.Err() != nil {
				return
			}
			// The same failure over again is not worth a status write.
			if verdict.Reason != last.Reason || verdict.Message != last.Message {
				last = verdict
				p.record(t, target, verdict)
				p.wake(key)
			}
			if verdict.Ready || !sleep(ctx, retry.NextBackOff()) {
				return
			}
		}
	}()
}

func (p *prober) record(t *trial, target target, verdict v1alpha1.EndpointStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.verdict = verdict; verdict.Ready {
		t.pass = &pass{Fingerprint: target.fingerprint(), Verdict: verdict}
	}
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
