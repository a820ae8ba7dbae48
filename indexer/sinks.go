package indexer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed/sink"
	"github.com/chainindexer/chainindexer/indexer/feed/sink/kafka"
	"github.com/chainindexer/chainindexer/indexer/feed/sink/nats"
	"github.com/chainindexer/chainindexer/indexer/feed/sink/rabbitmq"
	"github.com/chainindexer/chainindexer/indexer/feed/sink/webhook"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// checkSinks refuses sinks that cannot work with the plan.
func checkSinks(spec *v1alpha1.ChainIndexerSpec, p *plan.Plan) error {
	return sink.Check(spec.Sinks, p)
}

func (s *session) backlog() sink.Backlog {
	return sink.Backlog{DB: s.Source().DB, Sinks: s.setup.ci.Spec.Sinks}
}

// deliver feeds the sinks until the context ends or, once indexed is closed, until they have all.
func (s *session) deliver(ctx context.Context, indexed <-chan struct{}) error {
	over, end := context.WithCancel(context.Background())
	defer end()
	go func() {
		select {
		case <-indexed:
			end()
		case <-over.Done():
		}
	}()
	source, specs := s.Source(), s.setup.ci.Spec.Sinks
	s.publish(func() { s.sinks = map[string]v1alpha1.SinkStatus{} })
	group, ctx := errgroup.WithContext(ctx)
	dead := make([]error, len(specs))
	for i := range specs {
		spec := &specs[i]
		loop := &sink.Loop{
			Spec: spec, Dial: transportOf(spec), Store: s.store, Schema: s.setup.ci.SchemaName(), Indexed: over, Log: s.Log,
			Source: &sink.Events{Feed: source.Feed, DB: source.DB, HeadDepth: source.HeadDepth, Spec: spec, Indexed: over},
			Report: func(status v1alpha1.SinkStatus) { s.publish(func() { s.sinks[spec.Name] = status }) },
		}
		if spec.Signals != nil {
			loop.Source = &sink.Signals{Feed: source.Signals, Spec: spec, Indexed: over}
		}
		group.Go(func() error {
			err := loop.Run(ctx)
			if failure, gaveUp := errors.AsType[*sink.Failure](err); gaveUp { // the others may still drain
				dead[i], err = fmt.Errorf("all is indexed, but sink %s has not taken it: %w", spec.Name, failure), nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := errors.Join(dead...); err != nil {
		return fatalError{err}
	}
	return nil
}

func transportOf(spec *v1alpha1.Sink) sink.Dial {
	switch {
	case spec.Kafka != nil:
		return kafka.Dial
	case spec.RabbitMQ != nil:
		return rabbitmq.Dial
	case spec.NATS != nil:
		return nats.Dial
	}
	return webhook.Dial
}

// fillSinks is called under the engine's lock. A standby shows what the writer has saved.
func (s *session) fillSinks(status *v1alpha1.ChainIndexerStatus) {
	for _, spec := range s.setup.ci.Spec.Sinks {
		shown := v1alpha1.SinkStatus{Name: spec.Name, Reason: sink.Starting}
		if own, ok := s.sinks[spec.Name]; ok {
			shown = own
		} else if i := slices.IndexFunc(s.overview.Sinks, func(saved v1alpha1.SinkStatus) bool { return saved.Name == spec.Name }); i >= 0 {
			shown = s.overview.Sinks[i]
		}
		status.Sinks = append(status.Sinks, shown)
	}
}
