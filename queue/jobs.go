package queue

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Jobs is a handle on a queue that delivers each job at least once. A job is
// delayed, ready, leased or dead. [Jobs.Reserve] leases a ready job to a worker,
// and unless the worker settles it in time, it becomes ready again by itself.
// [Jobs.Work] runs that loop for a handler function.
//
// Times are whole milliseconds, by the backend's clock. The file docs/jobs.md has
// the state diagram and the keys that a queue is made of.
type Jobs struct {
	store       JobStore
	name        string
	terms       Terms
	putAttempts int // zero leaves it to the worker
	backoff     backoff
	onError     func(Job, error)
	err         error // a constructor cannot fail, so every call reports its mistake
}

// NewJobs returns the job queue with the given name, which must not be empty or
// have braces. It shares nothing with a key of that name.
func NewJobs(backend Backend, name string, options ...JobsOption) *Jobs {
	j := &Jobs{
		store: backend.Jobs(name), name: name, err: ValidateJobsName(name),
		terms:   Terms{DefaultLease, DefaultMaxAttempts},
		backoff: backoff{time.Second, time.Hour},
	}
	for _, option := range options {
		j.err = cmp.Or(j.err, option(j))
	}
	return j
}

// JobQueues returns, in order, the names of the job queues that have had a job
// since they were last deleted. It looks at every key of the backend.
func JobQueues(ctx context.Context, backend Backend) ([]string, error) {
	names, err := backend.JobQueues(ctx)
	slices.Sort(names)
	return slices.Compact(names), err
}

// Name returns the name of the queue.
func (j *Jobs) Name() string { return j.name }

// Put adds a job and returns its ID. If a living job has its Unique key, Put
// returns that job's ID, with ErrDuplicate.
func (j *Jobs) Put(ctx context.Context, body string, options ...PutOption) (int64, error) {
	specs := []JobSpec{{Body: body}}
	for _, option := range options {
		option(&specs[0])
	}
	admitted, err := j.put(ctx, specs)
	switch {
	case err != nil:
		return 0, err
	case admitted[0].Duplicate:
		return admitted[0].ID, ErrDuplicate
	}
	return admitted[0].ID, nil
}

// PutAll adds the jobs in order, in one step, and returns what became of each. A
// duplicate is skipped, and is no error.
func (j *Jobs) PutAll(ctx context.Context, specs ...JobSpec) ([]Admission, error) {
	if err := ValidateBatch(len(specs)); err != nil {
		return nil, err
	}
	return j.put(ctx, slices.Clone(specs))
}

func (j *Jobs) put(ctx context.Context, specs []JobSpec) ([]Admission, error) {
	if j.err != nil {
		return nil, j.err
	}
	for i := range specs {
		specs[i].MaxAttempts = cmp.Or(specs[i].MaxAttempts, j.putAttempts)
		if err := specs[i].Validate(); err != nil {
			return nil, err
		}
	}
	return j.store.Put(ctx, specs)
}

// Reserve leases the next ready job, waiting until there is one: the lowest
// priority first, and within it the one that has been ready longest.
func (j *Jobs) Reserve(ctx context.Context) (Job, error) {
	if j.err != nil {
		return Job{}, j.err
	}
	return j.store.ReserveWait(ctx, j.terms)
}

// TryReserve is Reserve, but returns ErrEmpty rather than wait.
func (j *Jobs) TryReserve(ctx context.Context) (Job, error) {
	if j.err != nil {
		return Job{}, j.err
	}
	return j.store.Reserve(ctx, j.terms)
}

// Extend has the job's lease end d from now, or returns ErrLeaseLost.
func (j *Jobs) Extend(ctx context.Context, job Job, d time.Duration) error {
	if err := cmp.Or(j.err, ValidateLease(d)); err != nil {
		return err
	}
	return j.store.Extend(ctx, job.Receipt, d)
}

// Ack removes a job that is done, or returns ErrLeaseLost.
func (j *Jobs) Ack(ctx context.Context, job Job) error {
	return j.settle(ctx, job, Verdict{Action: Ack})
}

// Retry gives back a job that failed, to be ready again after delay, or to be dead
// if this was its last attempt. It returns ErrLeaseLost if it is too late.
func (j *Jobs) Retry(ctx context.Context, job Job, delay time.Duration, reason string) error {
	return j.settle(ctx, job, Verdict{Retry, delay, reason})
}

// Release gives back a job that the worker will not finish. The job is ready at
// once, and the attempt does not count. It returns ErrLeaseLost if it is too late.
func (j *Jobs) Release(ctx context.Context, job Job) error {
	return j.settle(ctx, job, Verdict{Action: Release})
}

// Bury makes a job dead whatever attempts it has left, or returns ErrLeaseLost.
func (j *Jobs) Bury(ctx context.Context, job Job, reason string) error {
	return j.settle(ctx, job, Verdict{Action: Bury, Reason: reason})
}

func (j *Jobs) settle(ctx context.Context, job Job, verdict Verdict) error {
	if err := cmp.Or(j.err, verdict.Validate()); err != nil {
		return err
	}
	return j.store.Settle(ctx, job.Receipt, verdict)
}

// Dead returns up to n dead jobs, those that died first.
func (j *Jobs) Dead(ctx context.Context, n int) ([]Job, error) { return j.DeadFrom(ctx, 0, n) }

// DeadFrom is Dead, after skipping the first offset.
func (j *Jobs) DeadFrom(ctx context.Context, offset, n int) ([]Job, error) {
	if err := cmp.Or(j.err, ValidateCount(min(offset, n))); err != nil {
		return nil, err
	}
	return j.store.Dead(ctx, offset, n)
}

// Revive makes dead jobs ready, with all their attempts before them, and returns
// how many. A job stays dead if a living one has taken its key.
func (j *Jobs) Revive(ctx context.Context, ids ...int64) (int, error) {
	if err := cmp.Or(j.err, ValidateBatch(len(ids))); err != nil {
		return 0, err
	}
	return j.store.Revive(ctx, ids)
}

// Purge removes dead jobs, and returns how many.
func (j *Jobs) Purge(ctx context.Context, ids ...int64) (int, error) {
	if err := cmp.Or(j.err, ValidateBatch(len(ids))); err != nil {
		return 0, err
	}
	return j.store.Purge(ctx, ids)
}

// Stats counts the jobs in each state.
func (j *Jobs) Stats(ctx context.Context) (JobStats, error) {
	if j.err != nil {
		return JobStats{}, j.err
	}
	return j.store.Stats(ctx)
}

// Delete removes the queue with its jobs in every state, and reports whether it
// existed. Its IDs then start from 1 again.
func (j *Jobs) Delete(ctx context.Context) (bool, error) {
	if j.err != nil {
		return false, j.err
	}
	return j.store.Delete(ctx)
}
