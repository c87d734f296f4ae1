package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fastrq/fastrq-embedded/queue"
)

// jobLease outlasts any case.
const jobLease = 12 * time.Hour

var (
	jobCycle = []step{
		{handle: func(ctx context.Context, c *cursor) error { return done(c.handles.jobs.Put(ctx, c.new())) }},
		{handle: func(ctx context.Context, c *cursor) (err error) {
			c.job, err = c.handles.jobs.Reserve(ctx)
			return err
		}},
		{handle: func(ctx context.Context, c *cursor) error { return c.handles.jobs.Ack(ctx, c.job) }},
	}
	// LREM starts at the end where BLMOVE has just put the job, which is Redis's best case.
	reliableQueue = []step{send("RPUSH $key $new", positive), send("BLMOVE $key $other LEFT LEFT 10", text), send("LREM $other 1 $got", exactly(1))}

	jobsWaiting  = collection{fill: list.fill, length: "LLEN", prepare: putJobs(false)}
	jobsInFlight = collection{fill: []step{send("RPUSH $other $old", positive)}, prepare: putJobs(true)}
)

// putJobs returns a way to put a case's jobs, and perhaps to lease them all. Its
// goroutines are many, so that they share syncs.
func putJobs(reserve bool) func(context.Context, *trial) error {
	const goroutines, batch = 64, 200
	return func(ctx context.Context, t *trial) error {
		put := func(from int) error {
			specs := make([]queue.JobSpec, min(batch, t.Size-from))
			for i := range specs {
				specs[i].Body = string(t.appendElement(nil, from+i))
			}
			err := done(t.handles.jobs.PutAll(ctx, specs...))
			for i := 0; reserve && i < len(specs) && err == nil; i++ {
				err = done(t.handles.jobs.TryReserve(ctx))
			}
			return err
		}
		errs := make([]error, goroutines)
		var wg sync.WaitGroup
		for g := range errs {
			wg.Go(func() {
				for from := g * batch; from < t.Size && errs[g] == nil; from += goroutines * batch {
					errs[g] = put(from)
				}
			})
		}
		wg.Wait()
		return cmp.Or(errs...)
	}
}

// verifyJobs checks that a round has acknowledged as many jobs as it put.
func (t *trial) verifyJobs(ctx context.Context) error {
	stats, err := t.handles.jobs.Stats(ctx)
	if got := stats.Ready + stats.Leased; err == nil && got != t.Size {
		return fmt.Errorf("there are %d jobs after the round, not %d", got, t.Size)
	}
	return err
}
