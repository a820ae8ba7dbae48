package ingest

import (
	"context"

	"github.com/chainindexer/chainindexer/indexer/store"
)

const (
	// Up to eagerWriters transactions of history begin with whatever is waiting. More, up to writers, begin only with
	// writeBytes of answers, since each costs the server as much as some hundreds of rows.
	eagerWriters, writers = 2, 4
	writeBytes            = 12 << 20
)

// drain stores the queued jobs, as many in one transaction as have been waiting.
func (s *scheduler) drain(ctx context.Context) {
	var jobs []*job
	var bytes, open int
	ended := make(chan struct{}, writers)
	for {
		queue := s.queue
		if bytes >= writeBytes {
			queue = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-ended:
			open--
		case j := <-queue:
			jobs, bytes = append(jobs, j), bytes+j.bytes
		}
		if full := bytes >= writeBytes; len(jobs) > 0 && (open < eagerWriters || full && open < writers) {
			taken := jobs
			s.running.Go(func() {
				s.storeAll(ctx, taken)
				ended <- struct{}{}
			})
			jobs, bytes, open = nil, 0, open+1
		}
	}
}

func (s *scheduler) storeAll(ctx context.Context, jobs []*job) {
	batches := make([]*store.Batch, len(jobs))
	for i, j := range jobs {
		batches[i] = &j.Batch
	}
	err := s.write(ctx, batches...)
	for _, j := range jobs {
		j.stored <- err
	}
}
