package queue

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"time"
)

// MaxWorkers is the most handlers that one call of [Jobs.Work] runs at once.
const MaxWorkers = 100_000

// stopGrace is how long a pool that is stopping tries to settle a job with a backend
// that is out of reach. The job then comes back when its lease runs out.
const stopGrace = 5 * time.Second

// reconnect paces the calls to a backend that is out of reach.
var reconnect = backoff{20 * time.Millisecond, time.Second}

// A Handler does a job. Its context ends when the pool stops or the lease is lost.
type Handler func(ctx context.Context, job Job) error

// Work runs handler on each job, on up to workers of them at once, and extends
// their leases for as long as it runs. If the handler returns nil, the job is
// acknowledged. If it returns an error or panics, the job is retried after a
// [Backoff], or buried if the error wraps ErrPermanent.
//
// When ctx ends, Work takes no more jobs, waits for the handlers that are running
// and returns nil. A job whose handler then returns an error is released, so a stop
// costs it no attempt. To finish a job regardless, use [context.WithoutCancel].
//
// Work carries on while a remote backend is out of reach, though a stop waits only
// about five seconds for it. Any other error of the backend, such as ErrClosed, stops
// it in the same way as ctx, and is returned.
func (j *Jobs) Work(ctx context.Context, workers int, handler Handler) error {
	switch {
	case j.err != nil:
		return j.err
	case workers < 1 || workers > MaxWorkers:
		return fmt.Errorf("%w: workers must be from 1 to %d, not %d", ErrInvalid, MaxWorkers, workers)
	case handler == nil:
		return fmt.Errorf("%w: nil handler", ErrInvalid)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var failure error
	var once sync.Once
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			if err := j.work(ctx, handler); err != nil {
				once.Do(func() { failure = err })
				stop()
			}
		})
	}
	running.Wait()
	return failure
}

// work is one worker's loop.
func (j *Jobs) work(ctx context.Context, handler Handler) error {
	for failures := 0; ctx.Err() == nil; {
		job, err := j.Reserve(ctx)
		switch {
		case err == nil:
			failures = 0
			if err := j.deliver(ctx, job, handler); errors.Is(err, ErrLeaseLost) {
				j.report(job, err)
			} else if err != nil {
				return err
			}
		case passing(err):
			j.report(Job{}, err)
			failures++
			sleep(ctx, reconnect.delay(failures))
		case !errors.Is(err, ctx.Err()):
			return err
		}
	}
	return nil
}

// deliver runs the handler on a job, keeping its lease, and settles it.
func (j *Jobs) deliver(ctx context.Context, job Job, handler Handler) error {
	handlerCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan error, 1)
	go run(handlerCtx, job, handler, done)

	// The lease is timed here, since the backend's clock may differ from ours, and
	// apart from the calls that extend it, since one may hang.
	lease := j.terms.Lease
	deadline := time.Now().Add(lease)
	expiry := time.AfterFunc(lease, func() { cancel(ErrLeaseLost) })
	defer expiry.Stop()
	renew := time.NewTimer(lease / 3)
	defer renew.Stop()
	for failures := 0; ; {
		select {
		case failure := <-done:
			return j.conclude(ctx, job, j.judge(job, failure, ctx.Err() != nil), deadline)
		case <-renew.C:
		}
		sent := time.Now()
		switch err := j.Extend(context.WithoutCancel(ctx), job, lease); {
		case err == nil:
			failures, deadline = 0, sent.Add(lease)
			expiry.Reset(time.Until(deadline))
			renew.Reset(lease/3 - time.Since(sent))
		case passing(err):
			j.report(job, err)
			failures++
			renew.Reset(reconnect.delay(failures))
		default:
			cancel(err)
			<-done //nolint:errcheck // the job is not ours to settle any more
			return err
		}
	}
}

// run sends the outcome of the handler to done, however it ends.
func run(ctx context.Context, job Job, handler Handler, done chan<- error) {
	err := errGoexit
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v\n\n%s", errPanic, value, debug.Stack())
		}
		done <- err
	}()
	err = handler(ctx, job)
}

var (
	errPanic  = errors.New("panic")
	errGoexit = errors.New("handler ended its goroutine")
)

func (j *Jobs) judge(job Job, failure error, stopping bool) Verdict {
	if failure == nil {
		return Verdict{Action: Ack}
	}
	permanent := errors.Is(failure, ErrPermanent)
	if stopping && !permanent && !errors.Is(failure, errPanic) {
		return Verdict{Action: Release}
	}
	j.report(job, failure)
	reason := fmt.Sprint(failure) // unlike Error, this survives a nil pointer
	if permanent {
		return Verdict{Action: Bury, Reason: reason}
	}
	return Verdict{Retry, j.backoff.delay(job.Attempt), reason}
}

// conclude settles a delivery, and tries again while the backend is out of reach and
// the lease lasts. The receipt makes that safe: a delivery is settled only once.
func (j *Jobs) conclude(ctx context.Context, job Job, verdict Verdict, deadline time.Time) error {
	for failures := 1; ; failures++ {
		err := j.settle(context.WithoutCancel(ctx), job, verdict)
		if !passing(err) {
			return err
		}
		j.report(job, err)
		if ctx.Err() != nil && time.Until(deadline) > stopGrace {
			deadline = time.Now().Add(stopGrace)
		}
		if time.Sleep(min(reconnect.delay(failures), time.Until(deadline))); !time.Now().Before(deadline) {
			return ErrLeaseLost
		}
	}
}

func (j *Jobs) report(job Job, err error) {
	if j.onError != nil {
		j.onError(job, err)
	}
}

// passing reports whether err may go away by itself.
func passing(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrOutcomeUnknown)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// A backoff is a delay that doubles from first to limit.
type backoff struct{ first, limit time.Duration }

// delay returns the wait after the nth failure, less up to half of it, so that what
// failed together does not come back together.
func (b backoff) delay(n int) time.Duration {
	d := b.limit
	if doublings := max(n-1, 0); b.first <= b.limit>>doublings {
		d = b.first << doublings
	}
	return d - rand.N(d/2+1)
}
