package queue_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A bench is an engine in a bubble, behind a link that can be cut.
type bench struct {
	*testing.T
	queue.Backend
	close func() error
	cut   atomic.Bool
	lag   time.Duration // of each Extend
	stop  context.CancelFunc
	pool  *expect.Call[any]
}

func onBench(t *testing.T, test func(b *bench)) {
	synctest.Test(t, func(t *testing.T) {
		db := engine.New()
		defer db.Close()
		test(&bench{T: t, Backend: db, close: db.Close})
	})
}

func (b *bench) Jobs(name string) queue.JobStore { return link{b.Backend.Jobs(name), &b.cut, b.lag} }

type link struct {
	queue.JobStore
	cut *atomic.Bool
	lag time.Duration
}

func (l link) ReserveWait(ctx context.Context, terms queue.Terms) (queue.Job, error) {
	if l.cut.Load() {
		return queue.Job{}, queue.ErrUnavailable
	}
	return l.JobStore.ReserveWait(ctx, terms)
}

func (l link) Extend(ctx context.Context, receipt string, lease time.Duration) error {
	if time.Sleep(l.lag); l.cut.Load() {
		return queue.ErrUnavailable
	}
	return l.JobStore.Extend(ctx, receipt, lease)
}

func (l link) Settle(ctx context.Context, receipt string, verdict queue.Verdict) error {
	if l.cut.Load() {
		return queue.ErrOutcomeUnknown
	}
	return l.JobStore.Settle(ctx, receipt, verdict)
}

// work puts n jobs and starts a pool on them.
func (b *bench) work(n, workers int, handler queue.Handler, options ...queue.JobsOption) *queue.Jobs {
	jobs := queue.NewJobs(b, "q", options...)
	expect.OK(b)(jobs.PutAll(b.Context(), make([]queue.JobSpec, n)...))
	ctx, stop := context.WithCancel(b.Context())
	b.stop, b.pool = stop, expect.Go(func() (any, error) { return nil, jobs.Work(ctx, workers, handler) })
	return jobs
}

// after lets time pass, and expects these counts.
func (b *bench) after(d time.Duration, want queue.JobStats) {
	b.Helper()
	time.Sleep(d)
	synctest.Wait()
	got, err := queue.NewJobs(b, "q").Stats(b.Context())
	got.OldestReady = 0
	expect.Value(b, want)(got, err)
}

func TestWorkIsBoundedAndKeepsItsLeases(t *testing.T) {
	onBench(t, func(b *bench) {
		b.work(7, 3, func(context.Context, queue.Job) error {
			time.Sleep(time.Hour)
			return nil
		}, queue.Lease(time.Minute), queue.MaxAttempts(1))
		b.after(30*time.Minute, queue.JobStats{Leased: 3, Ready: 4})
		b.after(time.Hour, queue.JobStats{Leased: 3, Ready: 1})
		b.after(2*time.Hour, queue.JobStats{})
	})
}

func TestWorkBacksOffWithJitter(t *testing.T) {
	onBench(t, func(b *bench) {
		var delays []time.Duration
		last := time.Now()
		b.work(1, 1, func(context.Context, queue.Job) error {
			delays, last = append(delays, time.Since(last)), time.Now()
			return errors.New("no")
		}, queue.MaxAttempts(100), queue.Backoff(time.Second, time.Minute))
		b.after(2*time.Hour, queue.JobStats{Dead: 1})
		expect.Equal(b, len(delays), 100)
		distinct, most := map[time.Duration]bool{}, time.Second
		for _, d := range delays[1:] {
			if d < most/2 || d > most {
				b.Fatalf("a delay of %v is not within half of %v", d, most)
			}
			distinct[d], most = true, min(2*most, time.Minute)
		}
		expect.Equal(b, len(distinct) > 50, true)
	})
}

func TestWorkSurvivesItsHandler(t *testing.T) {
	for _, c := range []struct {
		reason   string
		attempts int
		fail     func() error
	}{
		{"no", 2, func() error { return errors.New("no") }},
		{"permanent failure: no", 1, func() error { return fmt.Errorf("%w: no", queue.ErrPermanent) }},
		{"panic: no\n\ngoroutine", 2, func() error { panic("no") }},
		{"handler ended", 2, func() error { runtime.Goexit(); return nil }},
	} {
		onBench(t, func(b *bench) {
			reported := 0
			jobs := b.work(1, 1, func(context.Context, queue.Job) error { return c.fail() },
				queue.MaxAttempts(2), queue.OnError(func(queue.Job, error) { reported++ }))
			b.after(time.Minute, queue.JobStats{Dead: 1})
			dead, err := jobs.Dead(b.Context(), 1)
			if expect.Is(b, err, nil); !strings.HasPrefix(dead[0].LastError, c.reason) || dead[0].Attempt != c.attempts || reported != c.attempts {
				b.Errorf("got %+v after %d reports", dead[0], reported)
			}
		})
	}
}

func TestWorkStopsCleanly(t *testing.T) {
	onBench(t, func(b *bench) {
		jobs := b.work(2, 3, func(ctx context.Context, job queue.Job) error {
			if <-ctx.Done(); job.ID == 1 {
				return ctx.Err()
			}
			time.Sleep(time.Hour) // finishes regardless
			return nil
		}, queue.MaxAttempts(1))
		b.after(0, queue.JobStats{Leased: 2})
		b.stop()
		b.after(time.Minute, queue.JobStats{Ready: 1, Leased: 1})
		expect.Equal(b, b.pool.Returned(), false)
		expect.OK(b)(b.pool.Result())
		b.after(0, queue.JobStats{Ready: 1})
		job, err := jobs.Reserve(b.Context())
		expect.Value(b, 1)(job.Attempt, err)
	})
}

func TestWorkEndsWithItsBackend(t *testing.T) {
	onBench(t, func(b *bench) {
		b.work(1, 2, func(ctx context.Context, _ queue.Job) error {
			<-ctx.Done()
			return nil
		})
		b.after(0, queue.JobStats{Leased: 1})
		expect.Is(b, b.close(), nil)
		expect.Error(b, queue.ErrClosed)(b.pool.Result())
	})
}

func TestWorkOutlastsAnOutage(t *testing.T) {
	onBench(t, func(b *bench) {
		var causes []error
		b.work(1, 1, func(ctx context.Context, job queue.Job) error {
			if b.cut.Store(true); job.Attempt == 1 {
				<-ctx.Done()
			}
			causes = append(causes, context.Cause(ctx))
			return nil
		}, queue.Lease(time.Minute))
		b.after(time.Hour, queue.JobStats{Ready: 1})
		b.cut.Store(false)
		b.after(10*time.Second, queue.JobStats{Leased: 1}) // done, but the ack cannot get through
		b.cut.Store(false)
		b.after(2*time.Second, queue.JobStats{})
		expect.Equal(b, causes, []error{queue.ErrLeaseLost, nil})
	})
}

func TestHandlerIsToldOfALeaseLostWhileACallHangs(t *testing.T) {
	onBench(t, func(b *bench) {
		b.lag = time.Hour
		told := make(chan error, 1)
		b.work(1, 1, func(ctx context.Context, _ queue.Job) error {
			<-ctx.Done()
			told <- context.Cause(ctx)
			return nil
		}, queue.Lease(time.Minute), queue.MaxAttempts(1))
		b.after(time.Minute, queue.JobStats{Dead: 1})
		expect.Equal(b, len(told), 1)
		b.stop()
		expect.OK(b)(b.pool.Result())
		expect.Is(b, <-told, queue.ErrLeaseLost)
	})
}

func TestStopDoesNotWaitOutALeaseDuringAnOutage(t *testing.T) {
	for _, outage := range []time.Duration{0, 30 * time.Minute} { // before the first Extend, and after
		onBench(t, func(b *bench) {
			b.work(1, 1, func(ctx context.Context, _ queue.Job) error {
				<-ctx.Done()
				return ctx.Err()
			}, queue.Lease(time.Hour))
			b.after(0, queue.JobStats{Leased: 1})
			b.cut.Store(true)
			time.Sleep(outage)
			start := time.Now()
			b.stop()
			expect.OK(b)(b.pool.Result())
			expect.Equal(b, time.Since(start), 5*time.Second)
			b.after(time.Hour, queue.JobStats{Ready: 1})
		})
	}
}

func TestWorkRefusesBadArguments(t *testing.T) {
	onBench(t, func(b *bench) {
		jobs, handler := queue.NewJobs(b, "q"), func(context.Context, queue.Job) error { return nil }
		expect.Is(b, jobs.Work(b.Context(), 0, handler), queue.ErrInvalid)
		expect.Is(b, jobs.Work(b.Context(), queue.MaxWorkers+1, handler), queue.ErrInvalid)
		expect.Is(b, jobs.Work(b.Context(), 1, nil), queue.ErrInvalid)
	})
}
