package sink

import (
	"context"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// line is a connection that is hung up when a call fails or takes too long. Its errors are Failures.
type line struct {
	sender  Sender
	ctx     context.Context
	hangUp  context.CancelCauseFunc
	timeout time.Duration
}

func connect(ctx context.Context, dial Dial, spec *v1alpha1.Sink) (*line, error) {
	l := &line{timeout: spec.Timeout.Duration}
	l.ctx, l.hangUp = context.WithCancelCause(ctx)
	err := l.call(func() error {
		config, err := tlsConfig(spec.TLS)
		if err == nil {
			l.sender, err = dial(l.ctx, spec, config)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *line) send(records []Record) (count int, err error) {
	err = l.call(func() (err error) {
		count, err = l.sender.Send(l.ctx, records)
		return err
	})
	return count, err
}

func (l *line) call(work func() error) error {
	timer := time.AfterFunc(l.timeout, func() { l.hangUp(Failf(Unreachable, "there was no answer within the timeout of %s", l.timeout)) })
	defer timer.Stop()
	if err := work(); err != nil {
		defer l.hangUp(nil)
		return failureOf(l.ctx, err)
	}
	return nil
}
