package queue

import (
	"fmt"
	"time"
)

// A JobsOption changes how a Jobs handle works.
type JobsOption func(*Jobs) error

// Lease sets how long a worker has a job before it is given to another. The
// default is DefaultLease.
func Lease(d time.Duration) JobsOption {
	return func(j *Jobs) error {
		j.terms.Lease = d
		return ValidateLease(d)
	}
}

// MaxAttempts sets how often a job is delivered before it is dead. A job takes
// the number from the handle that puts it, if that has this option, and otherwise
// from the first that reserves it. The default is DefaultMaxAttempts.
func MaxAttempts(n int) JobsOption {
	return func(j *Jobs) error {
		j.terms.MaxAttempts, j.putAttempts = n, n
		return validateAttempts(n)
	}
}

// Backoff sets how long [Jobs.Work] delays a job that failed: first after its
// first attempt, and twice as long after each further one, up to limit. Up to half
// of each delay is taken off at random. The default is a second, up to an hour.
func Backoff(first, limit time.Duration) JobsOption {
	return func(j *Jobs) error {
		if first < 0 || limit < first {
			return fmt.Errorf("%w: a back-off cannot run from %v to %v", ErrInvalid, first, limit)
		}
		j.backoff = backoff{first, limit}
		return nil
	}
}

// OnError has [Jobs.Work] report the errors that it carries on after: a handler's,
// a lost lease, a backend out of reach. report is called from many goroutines,
// with the zero Job if the error concerns none.
func OnError(report func(Job, error)) JobsOption {
	return func(j *Jobs) error {
		j.onError = report
		return nil
	}
}

// A PutOption sets a field of the JobSpec that [Jobs.Put] makes.
type PutOption func(*JobSpec)

// Delay keeps a job back until d has passed.
func Delay(d time.Duration) PutOption { return func(s *JobSpec) { s.Delay = d } }

// At keeps a job back until t, by the backend's clock.
func At(t time.Time) PutOption { return func(s *JobSpec) { s.At = t } }

// WithPriority has a job run before those with a higher number. The default is 0.
func WithPriority(n int) PutOption { return func(s *JobSpec) { s.Priority = n } }

// Unique keeps out other jobs with this key until the job is acknowledged or dead.
func Unique(key string) PutOption { return func(s *JobSpec) { s.Key = key } }
