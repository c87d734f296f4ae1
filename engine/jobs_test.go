package engine_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// The life cycle is in package conformance. These are the promises of the engine alone.

func reserving(t *testing.T, jobs *queue.Jobs) *expect.Call[queue.Job] {
	t.Helper()
	return blocked(t, func() (queue.Job, error) { return jobs.Reserve(t.Context()) })
}

// delivers expects a call to get this body, just that long from now.
func delivers(t *testing.T, c *expect.Call[queue.Job], body string, after time.Duration) queue.Job {
	t.Helper()
	start := time.Now()
	job, err := c.Result()
	expect.Value(t, fmt.Sprint(body, " after ", after))(fmt.Sprint(job.Body, " after ", time.Since(start)), err)
	return job
}

func TestReservesAreServedOldestFirstAndOnTime(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		jobs := queue.NewJobs(db, "q", queue.Lease(time.Hour))
		a, b, c, d := reserving(t, jobs), reserving(t, jobs), reserving(t, jobs), reserving(t, jobs)
		expect.OK(t)(jobs.PutAll(t.Context(),
			queue.JobSpec{Body: "slow", Delay: 10 * time.Minute}, queue.JobSpec{Body: "soon", Delay: time.Second}, queue.JobSpec{Body: "now"}))
		delivers(t, a, "now", 0)
		delivers(t, b, "soon", time.Second)
		delivers(t, c, "slow", 10*time.Minute-time.Second)
		delivers(t, d, "now", 50*time.Minute)
	})
}

func TestEachQueueWakesOnItsOwnTime(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		calls := map[time.Duration]*expect.Call[queue.Job]{}
		for _, seconds := range []time.Duration{3, 1, 5, 2, 4} {
			jobs := queue.NewJobs(db, fmt.Sprint(seconds))
			expect.OK(t)(jobs.Put(t.Context(), "x", queue.Delay(seconds*time.Second))) //nolint:durationcheck // a count
			calls[seconds] = reserving(t, jobs)
		}
		for seconds := range time.Duration(5) {
			delivers(t, calls[seconds+1], "x", time.Second)
		}
	})
}

// A newcomer can get to a job that has just fallen due before the alarm does.
func TestNewcomerLeavesADueJobToTheWaiter(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DB) {
		now := time.Now()
		db := newFakeStorage().open(t, engine.Config{Clock: func() time.Time { return now }})
		jobs := queue.NewJobs(db, "q")
		expect.OK(t)(jobs.Put(t.Context(), "x", queue.Delay(time.Second)))
		first := reserving(t, jobs)
		update(t, db, func(*engine.Tx) { now = now.Add(time.Second) })
		second := reserving(t, jobs)
		delivers(t, first, "x", time.Second)
		stillWaits(t, second)
		expect.Is(t, db.Close(), nil)
		expect.Error(t, queue.ErrClosed)(second.Result())
	})
}

func TestReserveWakesOnPlainCommands(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		jobs, keys := queue.NewJobs(db, "q", queue.Lease(time.Hour)), layout.For("q")
		waiting := reserving(t, jobs)
		update(t, db, func(tx *engine.Tx) {
			expect.OK(t)(tx.RPush(keys.Ready("4"), "1 4 0 0 0 0 0 by hand"))
			expect.OK(t)(tx.ZAdd(keys.Priorities, queue.Item{Value: "4", Score: 4}))
		})
		job := delivers(t, waiting, "by hand", 0)

		waiting = reserving(t, jobs)
		for _, score := range []float64{math.Inf(1), 1e18, float64(time.Now().UnixMilli()) + 1.5} {
			update(t, db, func(tx *engine.Tx) { expect.OK(t)(tx.ZAdd(keys.Leased, queue.Item{Value: job.Receipt, Score: score})) })
			stillWaits(t, waiting)
		}
		job = delivers(t, waiting, "by hand", 2*time.Millisecond)

		waiting = reserving(t, jobs)
		update(t, db, func(tx *engine.Tx) {
			expect.OK(t)(tx.ZAdd(keys.Leased, queue.Item{Value: job.Receipt, Score: math.Inf(-1)}))
		})
		delivers(t, waiting, "by hand", 0)
	})
}

func TestLastLapseLeavesTheWaiterWaiting(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		jobs := queue.NewJobs(db, "q", queue.MaxAttempts(1))
		expect.OK(t)(jobs.Put(t.Context(), "x"))
		expect.OK(t)(jobs.Reserve(t.Context()))
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		expect.Error(t, context.DeadlineExceeded)(jobs.Reserve(ctx))
		expect.Value(t, queue.JobStats{Dead: 1})(jobs.Stats(t.Context()))
		expect.Equal(t, stats(t, db).Waiters, 0)
	})
}

func TestOldestReadyCountsFromWhenAJobBecameReady(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		jobs := queue.NewJobs(db, "q")
		expect.OK(t)(jobs.Put(t.Context(), "x", queue.Delay(time.Minute), queue.WithPriority(5)))
		time.Sleep(3 * time.Minute)
		expect.OK(t)(jobs.Put(t.Context(), "y"))
		expect.Value(t, queue.JobStats{Ready: 2, OldestReady: 2 * time.Minute})(jobs.Stats(t.Context()))
	})
}

func TestFailedJobOperationsChangeNothing(t *testing.T) {
	db := inMemory(t)
	jobs, keys := queue.NewJobs(db, "q"), layout.For("q")
	expect.OK(t)(jobs.Put(t.Context(), "x", queue.Unique("k")))
	filled(t, db, keys.Records, "in the way")
	expect.Error(t, queue.ErrWrongType)(jobs.Reserve(t.Context()))
	expect.Error(t, queue.ErrWrongType)(jobs.PutAll(t.Context(), queue.JobSpec{Key: "new"}, queue.JobSpec{Delay: time.Hour}))
	expect.Value(t, true)(queue.New(db, keys.Records).Delete(t.Context()))

	job, err := jobs.Reserve(t.Context())
	expect.Value(t, 1)(job.Attempt, err)
	expect.Is(t, db.Update(t.Context(), func(tx *engine.Tx) error {
		expect.Is(t, tx.Jobs("q").Settle(job.Receipt, queue.Verdict{Action: queue.Ack}), nil)
		expect.OK(t)(tx.Jobs("next").Put(queue.JobSpec{Body: "y"}))
		return errBroken
	}), errBroken)
	expect.Value(t, queue.JobStats{Leased: 1})(jobs.Stats(t.Context()))
	expect.Slice(t, "q")(queue.JobQueues(t.Context(), db))
	expect.Value(t, int64(2))(jobs.Put(t.Context(), "z", queue.Unique("new")))
}

func TestWorkersDrainJobsAtTheMemoryLimit(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DB) {
		ctx, db := t.Context(), engine.New(engine.MaxMemory(1000))
		defer db.Close()
		jobs, body := queue.NewJobs(db, "q"), strings.Repeat("x", 1000)
		expect.OK(t)(jobs.PutAll(ctx, queue.JobSpec{Body: body, Delay: time.Second}, queue.JobSpec{Body: body}))
		time.Sleep(time.Second)
		expect.Error(t, queue.ErrMemoryLimit)(jobs.Put(ctx, "y"))
		for _, settle := range []func(queue.Job) error{
			func(job queue.Job) error { return jobs.Extend(ctx, job, time.Second) },
			func(job queue.Job) error { return jobs.Retry(ctx, job, time.Second, body) },
			func(job queue.Job) error { return jobs.Bury(ctx, job, body) },
			func(job queue.Job) error { return jobs.Ack(ctx, job) },
		} {
			job, err := jobs.Reserve(ctx)
			expect.Is(t, err, nil)
			expect.Is(t, settle(job), nil)
		}
		expect.Value(t, 1)(jobs.Purge(ctx, 1, 2))
		expect.OK(t)(jobs.Put(ctx, "y"))
	})
}

func TestFinishedJobsLeaveOnlyTheCounter(t *testing.T) {
	db := inMemory(t)
	jobs := queue.NewJobs(db, "q")
	expect.OK(t)(jobs.Put(t.Context(), "x", queue.Unique("k")))
	job, err := jobs.Reserve(t.Context())
	expect.Is(t, err, nil)
	expect.Is(t, jobs.Ack(t.Context(), job), nil)
	update(t, db, func(tx *engine.Tx) { expect.Slice(t, layout.For("q").ID)(tx.Keys("*")) })
}

func TestStorageLevelsOffAsJobsAreDelayedAgainAndAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DB) {
		const count, size = 50, 200
		storage := newFakeStorage()
		jobs := queue.NewJobs(storage.open(t, engine.Config{CheckpointBytes: 16 << 10}), "q", queue.MaxAttempts(1000))
		for range count {
			expect.OK(t)(jobs.Put(t.Context(), strings.Repeat("x", size)))
		}
		for range 100 * count {
			job, err := jobs.Reserve(t.Context())
			expect.Is(t, err, nil)
			expect.Is(t, jobs.Retry(t.Context(), job, time.Second, "again"), nil)
		}
		stored, now := 0, storage.clone()
		for _, value := range now.values {
			stored += len(value)
		}
		for _, record := range now.journal {
			stored += len(record)
		}
		if stored > 10*count*size {
			t.Errorf("%d bytes of jobs take %d of storage", count*size, stored)
		}
	})
}

// An emptied value is kept for reuse, which must not happen to one that a rollback has brought back.
func TestRolledBackReserveSharesNothingWithLaterKeys(t *testing.T) {
	db := inMemory(t)
	jobs := queue.NewJobs(db, "q")
	expect.OK(t)(jobs.Put(t.Context(), "x"))
	update(t, db, func(tx *engine.Tx) {
		expect.Is(t, tx.Atomically(func() error {
			expect.OK(t)(tx.Jobs("q").Reserve(queue.Terms{Lease: time.Hour, MaxAttempts: 1}))
			return queue.ErrInvalid
		}), queue.ErrInvalid)
	})
	filled(t, db, "other", "a")
	holds(t, db, "other", "a")
	job, err := jobs.TryReserve(t.Context())
	expect.Value(t, "x")(job.Body, err)
}
