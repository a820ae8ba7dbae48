package indexer

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/signals"
)

func (s *setup) poolReader() *pools.Reader {
	return pools.NewReader(s.pool, s.plan.Pools, s.config.Preset, cmp.Or(s.config.LogChunk, s.config.Preset.LogChunk))
}

// keepPools runs the pools and their signals until the context ends or, once indexed is closed, until they have caught up.
func (s *session) keepPools(ctx context.Context, indexed <-chan struct{}) error {
	if s.setup.plan.Pools == nil {
		select {
		case <-ctx.Done():
		case <-indexed:
		}
		return nil
	}
	ci := s.setup.ci
	keeper := pools.New(pools.Config{
		ChainID: uint64(ci.Spec.ChainID), Schema: ci.SchemaName(), Store: s.store, Reader: s.setup.poolReader(),
		Now: s.Now, Metrics: s.metrics, Log: s.Log,
	})
	watcher := signals.NewWatcher(keeper, ci, s.setup.config.HeadDepth)
	s.publish(func() { s.keeper = keeper })
	group, ctx := errgroup.WithContext(ctx)
	caughtUp := make(chan struct{})
	group.Go(func() error { return watcher.Run(ctx, caughtUp) })
	group.Go(func() error {
		err := keeper.Run(ctx, watcher.Judge, indexed)
		if err == nil {
			close(caughtUp)
		}
		return err
	})
	return group.Wait()
}

// observePools keeps at hand what the writer last said of the pools, for a standby.
func (s *session) observePools(ctx context.Context) {
	if s.setup.plan.Pools == nil || s.poolKeeper() != nil {
		return
	}
	if status, err := pools.Open(s.store, s.setup.ci.SchemaName()).Status(ctx); err == nil {
		s.publish(func() { s.poolStatus = status })
	}
}

// poolKeeper returns nil unless the engine is the writer of pools.
func (e *Engine) poolKeeper() *pools.Keeper {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.session == nil {
		return nil
	}
	return e.session.keeper
}

// signalsCondition is called under the engine's lock.
func (e *Engine) signalsCondition(waiting metav1.Condition) metav1.Condition {
	s, status := e.session, pools.Status{Reason: waiting.Reason, Message: waiting.Message}
	switch {
	case s != nil && s.keeper != nil:
		status = s.keeper.Status()
	case s != nil && s.standby && s.poolStatus.Reason != "":
		status = s.poolStatus
	}
	return condition(v1alpha1.ConditionSignalsReady, status.Ready, status.Reason, status.Message)
}
