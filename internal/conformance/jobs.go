package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// These tests run on real clocks. So a lease or a delay is either an hour, which
// never passes, or an instant, which a test waits out.
const instant = time.Millisecond

func (t *suite) jobs(options ...queue.JobsOption) *queue.Jobs {
	return queue.NewJobs(t.backend, "mail", append([]queue.JobsOption{queue.Lease(time.Hour)}, options...)...)
}

func (t *suite) put(body string, options ...queue.PutOption) int64 {
	t.Helper()
	id, err := t.jobs().Put(t.ctx, body, options...)
	expect.Is(t, err, nil)
	return id
}

// reserve expects the next job to be ready, with this body and attempt.
func (t *suite) reserve(body string, attempt int, options ...queue.JobsOption) queue.Job {
	t.Helper()
	job, err := t.jobs(options...).TryReserve(t.ctx)
	expect.Value(t, fmt.Sprint(body, " #", attempt))(fmt.Sprint(job.Body, " #", job.Attempt), err)
	return job
}

// lapse has a lease run out.
func (t *suite) lapse(job queue.Job) {
	t.Helper()
	expect.Is(t, t.jobs().Extend(t.ctx, job, instant), nil)
	time.Sleep(2 * instant)
}

func (t *suite) counts(want queue.JobStats) {
	t.Helper()
	got, err := t.jobs().Stats(t.ctx)
	got.OldestReady = 0
	expect.Value(t, want)(got, err)
}

// dead expects the dead jobs to have these bodies and errors.
func (t *suite) dead(want ...string) {
	t.Helper()
	jobs, err := t.jobs().Dead(t.ctx, math.MaxInt)
	var got []string
	for _, job := range jobs {
		got = append(got, job.Body+": "+job.LastError)
	}
	expect.Slice(t, want...)(got, err)
}

func jobLifeCycle(t *suite) {
	const body, key, reason = "1 2 \x00\xff\r\n", "k 3\n", "4 5 é"
	start := time.Now().Add(-time.Second)
	expect.Error(t, queue.ErrEmpty)(t.jobs().TryReserve(t.ctx))
	id := t.put(body, queue.Unique(key), queue.WithPriority(-7))
	t.reopen()
	t.counts(queue.JobStats{Ready: 1})

	first := t.reserve(body, 1)
	expect.Equal(t, first, queue.Job{
		ID: id, Body: body, Attempt: 1, MaxAttempts: queue.DefaultMaxAttempts, Priority: -7, Key: key,
		Since: first.Since, Receipt: first.Receipt, Deadline: first.Deadline,
	})
	expect.Equal(t, first.Since.Sub(start).Round(time.Hour), 0)
	expect.Equal(t, first.Deadline.Sub(start).Round(time.Hour), time.Hour)
	t.reopen()
	t.counts(queue.JobStats{Leased: 1})
	expect.Error(t, queue.ErrEmpty)(t.jobs().TryReserve(t.ctx))

	expect.Is(t, t.jobs().Retry(t.ctx, first, 0, reason), nil)
	second := t.reserve(body, 2)
	expect.Equal(t, second.LastError, reason)
	expect.Is(t, t.jobs().Release(t.ctx, second), nil)
	third := t.reserve(body, 2)
	expect.Equal(t, third.LastError, reason)
	expect.Is(t, t.jobs().Ack(t.ctx, third), nil)
	t.reopen()
	t.counts(queue.JobStats{})

	t.put("")
	expect.Is(t, t.jobs().Retry(t.ctx, t.reserve("", 1), math.MaxInt64, ""), nil)
	t.counts(queue.JobStats{Delayed: 1})
}

func jobOrder(t *suite) {
	var specs []queue.JobSpec
	for i := range 12 {
		specs = append(specs, queue.JobSpec{Body: fmt.Sprint("due ", i), Delay: instant})
	}
	expect.OK(t)(t.jobs().PutAll(t.ctx, specs...))
	time.Sleep(2 * instant)
	t.put("last", queue.WithPriority(queue.MaxPriority))
	t.put("ten", queue.WithPriority(10))
	t.put("nine", queue.WithPriority(9), queue.At(time.Unix(1, 0)))
	t.put("after the due", queue.Delay(-time.Hour))
	t.put("never", queue.WithPriority(-5), queue.At(time.Now().Add(time.Hour)))
	t.put("first", queue.WithPriority(-queue.MaxPriority))
	t.reopen()
	t.counts(queue.JobStats{Ready: 17, Delayed: 1})

	t.reserve("first", 1)
	for _, spec := range specs {
		t.reserve(spec.Body, 1)
	}
	for _, body := range []string{"after the due", "nine", "ten", "last"} {
		t.reserve(body, 1)
	}
	t.counts(queue.JobStats{Leased: 17, Delayed: 1})
}

func jobLeases(t *suite) {
	t.put("urgent", queue.WithPriority(-1))
	t.put("plain")
	late := t.reserve("urgent", 1, queue.MaxAttempts(2))
	t.lapse(late)
	refused := func(job queue.Job) {
		t.Helper()
		jobs := t.jobs()
		for _, err := range []error{
			jobs.Extend(t.ctx, job, time.Hour), jobs.Ack(t.ctx, job), jobs.Retry(t.ctx, job, 0, ""),
			jobs.Release(t.ctx, job), jobs.Bury(t.ctx, job, ""),
		} {
			expect.Is(t, err, queue.ErrLeaseLost)
		}
	}
	refused(late)
	refused(queue.Job{})
	t.reopen()

	again := t.reserve("urgent", 2)
	expect.Equal(t, again.LastError, layout.Lapsed)
	refused(late)
	t.lapse(again)
	t.counts(queue.JobStats{Ready: 1, Dead: 1})
	t.dead("urgent: " + layout.Lapsed)

	done := t.reserve("plain", 1)
	expect.Is(t, t.jobs().Ack(t.ctx, done), nil)
	refused(done)
}

func deadJobs(t *suite) {
	jobs := t.jobs(queue.MaxAttempts(1))
	expect.Slice(t, queue.Admission{ID: 1}, queue.Admission{ID: 2}, queue.Admission{ID: 3})(
		jobs.PutAll(t.ctx, queue.JobSpec{Body: "a"}, queue.JobSpec{Body: "b", MaxAttempts: 9}, queue.JobSpec{Body: "c"}))
	a, b, c := t.reserve("a", 1), t.reserve("b", 1), t.reserve("c", 1)
	expect.Equal(t, []int{a.MaxAttempts, b.MaxAttempts}, []int{1, 9})
	expect.Is(t, jobs.Retry(t.ctx, a, time.Hour, "failed"), nil)
	expect.Is(t, jobs.Bury(t.ctx, b, "x"+strings.Repeat("é", queue.MaxReasonSize)), nil)
	t.lapse(c)
	t.reopen()
	t.dead("a: failed", "b: x"+strings.Repeat("é", queue.MaxReasonSize/2-1), "c: "+layout.Lapsed)

	jobs = t.jobs()
	page, err := jobs.DeadFrom(t.ctx, 1, 1)
	expect.Value(t, 1)(len(page), err)
	expect.Equal(t, page[0].ID, b.ID)
	expect.Slice[queue.Job](t)(jobs.Dead(t.ctx, 0))
	expect.Slice[queue.Job](t)(jobs.DeadFrom(t.ctx, math.MaxInt, math.MaxInt))

	delayed := t.put("d", queue.Delay(time.Hour))
	expect.Value(t, 1)(jobs.Purge(t.ctx, b.ID, b.ID, delayed, -1, math.MaxInt64))
	expect.Value(t, 2)(jobs.Revive(t.ctx, c.ID, a.ID, a.ID, b.ID, delayed))
	expect.Value(t, 0)(jobs.Revive(t.ctx))
	t.counts(queue.JobStats{Ready: 2, Delayed: 1})
	t.reserve("c", 1)
	t.reserve("a", 1)
	expect.Is(t, jobs.Ack(t.ctx, a), queue.ErrLeaseLost)
}

func uniqueJobs(t *suite) {
	jobs, unique := t.jobs(), queue.Unique("k")
	taken := func(by int64) {
		t.Helper()
		id, err := jobs.Put(t.ctx, "duplicate", unique)
		expect.Is(t, err, queue.ErrDuplicate)
		expect.Equal(t, id, by)
	}
	first := t.put("first", unique)
	taken(first)
	job := t.reserve("first", 1, queue.MaxAttempts(1))
	taken(first)
	t.lapse(job)

	expect.Slice(t, queue.Admission{ID: 2}, queue.Admission{ID: 2, Duplicate: true}, queue.Admission{ID: 3})(jobs.PutAll(t.ctx,
		queue.JobSpec{Body: "second", Key: "k"}, queue.JobSpec{Key: "k"}, queue.JobSpec{Key: "other", Delay: time.Hour}))
	expect.Value(t, 0)(jobs.Revive(t.ctx, first))
	expect.Is(t, jobs.Ack(t.ctx, t.reserve("second", 1)), nil)
	expect.Value(t, 1)(jobs.Revive(t.ctx, first))
	taken(first)
	t.counts(queue.JobStats{Ready: 1, Delayed: 1})
}

// jobCrowd has more jobs fall due at once than one call makes ready.
func jobCrowd(t *suite) {
	specs := make([]queue.JobSpec, 2*layout.MaxPromotions+1)
	for i := range specs {
		specs[i] = queue.JobSpec{Body: fmt.Sprint(i), Delay: instant}
	}
	expect.OK(t)(t.jobs().PutAll(t.ctx, specs...))
	time.Sleep(20 * instant)
	stats, err := t.jobs().Stats(t.ctx)
	if expect.Is(t, err, nil); stats.Ready != len(specs) || stats.Delayed != 0 || stats.OldestReady < 18*instant || stats.OldestReady > time.Minute {
		t.Fatalf("got %+v", stats)
	}
	t.reserve("0", 1)
	t.reserve("1", 1)
}

func waitingReserves(t *suite) {
	jobs := t.jobs()
	after := func(change func()) queue.Job {
		t.Helper()
		waiting := blocked(t, func() (queue.Job, error) { return jobs.Reserve(t.ctx) })
		change()
		// Well before a remote wait would look again by itself.
		defer time.AfterFunc(30*time.Second, func() { t.Error("the wait was not woken") }).Stop()
		job, err := waiting.Result()
		expect.Is(t, err, nil)
		return job
	}
	job := after(func() { t.put("a") })
	job = after(func() { expect.Is(t, jobs.Extend(t.ctx, job, 20*instant), nil) })
	job = after(func() { expect.Is(t, jobs.Retry(t.ctx, job, 20*instant, ""), nil) })
	job = after(func() { expect.Is(t, jobs.Release(t.ctx, job), nil) })
	expect.Equal(t, job.Attempt, 3)
	expect.Is(t, jobs.Bury(t.ctx, job, ""), nil)
	after(func() { expect.Value(t, 1)(jobs.Revive(t.ctx, job.ID)) })
	expect.Equal(t, after(func() { t.put("b", queue.Delay(20*instant)) }).Body, "b")

	ctx, cancel := context.WithCancel(t.ctx)
	waiting := blocked(t, func() (queue.Job, error) { return jobs.Reserve(ctx) })
	cancel()
	expect.Error(t, context.Canceled)(waiting.Result())
	t.put("c")
	expect.Error(t, context.Canceled)(jobs.Reserve(ctx))
	t.reserve("c", 1)
}

func workerPool(t *suite) {
	const total = 200
	jobs := t.jobs(queue.MaxAttempts(2), queue.Backoff(instant, instant))
	ctx, stop := context.WithCancel(t.ctx)
	defer stop()
	var done sync.Map
	var finished atomic.Int32
	pool := expect.Go(func() (any, error) {
		return nil, jobs.Work(ctx, 8, func(_ context.Context, job queue.Job) error {
			if job.ID%3 == 0 && job.Attempt == 1 {
				return errors.New("not yet")
			}
			if _, again := done.LoadOrStore(job.Body, true); again {
				t.Errorf("%s was done twice", job.Body)
			}
			if finished.Add(1) == total {
				stop()
			}
			return nil
		})
	})
	for i := range total {
		t.put(fmt.Sprint("job ", i))
	}
	expect.OK(t)(pool.Result())
	expect.Equal(t, finished.Load(), total)
	t.counts(queue.JobStats{})
}

func jobQueues(t *suite) {
	t.list("mail", "a list is not a job queue")
	names := []string{"a*[b]:id", "mail", "z \xff"}
	for _, name := range names {
		expect.OK(t)(queue.NewJobs(t.backend, name).Put(t.ctx, "x", queue.Unique("k"), queue.WithPriority(3)))
	}
	t.put("buried")
	t.put("leased")
	t.put("delayed", queue.Delay(time.Hour))
	expect.Is(t, t.jobs().Bury(t.ctx, t.reserve("buried", 1), ""), nil)
	old := t.reserve("leased", 1)
	expect.Slice(t, names...)(queue.JobQueues(t.ctx, t.backend))

	expect.Value(t, true)(t.jobs().Delete(t.ctx))
	expect.Value(t, false)(t.jobs().Delete(t.ctx))
	t.counts(queue.JobStats{})
	expect.Slice(t, names[0], names[2])(queue.JobQueues(t.ctx, t.backend))
	expect.Equal(t, t.put("new", queue.Unique("k"), queue.WithPriority(3)), 1)
	t.reserve("new", 1)
	expect.Is(t, t.jobs().Ack(t.ctx, old), queue.ErrLeaseLost)
	t.holds("mail", "a list is not a job queue")
}

func badJobs(t *suite) {
	jobs := t.jobs()
	invalid, tooLarge := expect.Error(t, queue.ErrInvalid), expect.Error(t, queue.ErrTooLarge)
	for _, bad := range []*queue.Jobs{
		queue.NewJobs(t.backend, ""), queue.NewJobs(t.backend, "a{b}"),
		t.jobs(queue.Lease(0)), t.jobs(queue.MaxAttempts(0)), t.jobs(queue.Backoff(2, 1)),
	} {
		invalid(bad.Put(t.ctx, "x"))
		invalid(bad.Reserve(t.ctx))
		invalid(bad.TryReserve(t.ctx))
		invalid(nil, bad.Extend(t.ctx, queue.Job{}, time.Hour))
		invalid(nil, bad.Ack(t.ctx, queue.Job{}))
		invalid(bad.Dead(t.ctx, 1))
		invalid(bad.Revive(t.ctx, 1))
		invalid(bad.Purge(t.ctx, 1))
		invalid(bad.Stats(t.ctx))
		invalid(bad.Delete(t.ctx))
		invalid(nil, bad.Work(t.ctx, 1, func(context.Context, queue.Job) error { return nil }))
	}
	invalid(jobs.Put(t.ctx, "x", queue.WithPriority(queue.MaxPriority+1)))
	invalid(jobs.Put(t.ctx, "x", queue.At(time.UnixMilli(math.MaxInt64))))
	invalid(jobs.PutAll(t.ctx, queue.JobSpec{}, queue.JobSpec{MaxAttempts: -1}))
	invalid(jobs.Dead(t.ctx, -1))
	invalid(nil, jobs.Extend(t.ctx, queue.Job{}, 0))
	huge := strings.Repeat("x", queue.MaxJobSize+1)
	tooLarge(jobs.Put(t.ctx, huge))
	tooLarge(jobs.Put(t.ctx, "x", queue.Unique(huge[:queue.MaxKeySize+1])))
	tooLarge(queue.NewJobs(t.backend, huge[:queue.MaxJobsName+1]).Put(t.ctx, "x"))
	tooLarge(jobs.PutAll(t.ctx, make([]queue.JobSpec, queue.MaxJobBatch+1)...))
	expect.Slice[string](t)(queue.JobQueues(t.ctx, t.backend))

	// What is not a job is reported, and left where it is.
	ready := layout.For("mail").Ready("0")
	t.put("a")
	expect.OK(t)(queue.NewStack(t.backend, ready).Push(t.ctx, "1 0 0 0 0 9 9 short"))
	expect.Error(t, queue.ErrWrongType)(jobs.Reserve(t.ctx))
	expect.Value(t, "1 0 0 0 0 9 9 short")(t.list(ready).Pop(t.ctx))
	t.reserve("a", 1)

	// A list that was deleted by hand is passed over.
	t.put("b")
	t.put("c", queue.WithPriority(1))
	expect.Value(t, true)(t.list(ready).Delete(t.ctx))
	t.counts(queue.JobStats{Ready: 1, Leased: 1})
	t.reserve("c", 1)
}
