package indexer

import (
	"errors"
	"reflect"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/ingest"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// sampledCallsPerDay is the default budget for audit and repair in the mode Sampled.
const sampledCallsPerDay = 20_000

// setup is a checked spec, and the endpoints that go with it.
type setup struct {
	ci     *v1alpha1.ChainIndexer
	plan   *plan.Plan
	pool   *fetch.Pool
	config ingest.Config
	// requests are those of the annotations.
	requests []v1alpha1.Request
}

func (e *Engine) prepare(ci *v1alpha1.ChainIndexer, current *setup) (*setup, error) {
	spec := &ci.Spec
	if spec.Database == nil || spec.Database.URL == "" {
		return nil, errors.New("there is no database to write to")
	}
	p, err := plan.New(spec)
	if err != nil {
		return nil, err
	}
	if err := checkSinks(spec, p); err != nil {
		return nil, err
	}
	if err := checkSignals(spec, p); err != nil {
		return nil, err
	}
	requests, err := ci.Requests()
	if err != nil {
		return nil, err
	}
	if _, err := store.Config(spec.Database.URL, store.WithCA(spec.Database.CA)); err != nil {
		return nil, err
	}
	preset := chain.PresetFor(uint64(spec.ChainID))
	s := &setup{ci: ci, plan: p, requests: requests, config: ingest.Config{
		Preset: preset, HeadDepth: preset.HeadDepth, Full: spec.Verification.Mode == v1alpha1.VerifyFull,
		Concurrency: int(spec.Backfill.Concurrency), Once: e.Once, Metrics: e.metrics, Log: e.Log,
	}}
	if spec.Backfill.Workers > 0 {
		s.config.Setup = setupDigest(spec)
	}
	if spec.HeadDepth != nil {
		s.config.HeadDepth = uint64(*spec.HeadDepth)
	}
	if spec.LogChunk != nil {
		s.config.LogChunk = uint64(*spec.LogChunk)
	}
	if spec.PollInterval != nil {
		s.config.PollInterval = spec.PollInterval.Duration
	}
	calls := spec.Verification.CallsPerDay
	if calls == 0 && !s.config.Full {
		calls = sampledCallsPerDay
	}
	s.config.Budget = rpc.NewBudget(calls)
	for _, endpoint := range spec.Endpoints {
		s.config.Endpoints = append(s.config.Endpoints, endpoint.Name)
	}
	if current != nil && current.ci.Spec.ChainID == spec.ChainID && reflect.DeepEqual(current.ci.Spec.Endpoints, spec.Endpoints) {
		s.pool = current.pool // with its verdicts and all that it has learnt
	} else if s.pool, err = fetch.New(preset, spec.Endpoints, e.metrics, e.Log); err != nil {
		return nil, err
	}
	s.config.ReserveForHead(s.pool, preset.BlockTime)
	return s, nil
}
