package queue

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// The errors of Jobs. Test for them with errors.Is.
var (
	// ErrLeaseLost means that a delivery is over: its lease ran out, or it was
	// settled before. The job may be with another worker by now.
	ErrLeaseLost = errors.New("lease is lost")
	// ErrDuplicate means that a living job has the Unique key.
	ErrDuplicate = errors.New("a job with this key exists")
	// ErrPermanent is for a handler to wrap when another attempt would be no use.
	// [Jobs.Work] then buries the job.
	ErrPermanent = errors.New("permanent failure")
)

// The limits of Jobs. Sizes are in bytes.
const (
	MaxJobsName   = 1 << 10
	MaxJobSize    = MaxValueSize - 1<<20 // of a body; the rest is room for its key and error
	MaxReasonSize = 8 << 10              // a longer reason is cut, not refused
	MaxPriority   = 1_000_000            // and its negative is the least
	MaxJobBatch   = 100_000              // jobs or IDs in one call
	maxAttempts   = 1<<31 - 1
	maxYear       = 9999
)

// A Job is one delivery of a job, or a dead job.
type Job struct {
	// ID counts from 1 in each queue, in the order of Put.
	ID   int64
	Body string
	// Attempt counts the deliveries so far, this one included.
	Attempt, MaxAttempts int
	Priority             int
	// Key is what was given to Unique, if anything.
	Key string
	// LastError is why the latest failed attempt failed.
	LastError string
	// Since is when the job became ready for this delivery, or when it died.
	Since time.Time

	// Receipt names this delivery, and Deadline is when its lease ends unless it
	// is extended. A dead job has neither.
	Receipt  string
	Deadline time.Time
}

// A JobSpec is a job to put. Only Body is needed.
type JobSpec struct {
	Body string
	// The job is ready once Delay has passed and At has come.
	Delay time.Duration
	At    time.Time
	// Priority orders ready jobs, lowest first.
	Priority int
	// Key, if not empty, keeps out other jobs with that key while this one lives.
	Key string
	// MaxAttempts, if not zero, overrides that of any handle.
	MaxAttempts int
}

// Validate returns ErrInvalid or ErrTooLarge if the job cannot be put.
func (s *JobSpec) Validate() error {
	switch {
	case len(s.Body) > MaxJobSize:
		return overLimit("job", len(s.Body), MaxJobSize)
	case len(s.Key) > MaxKeySize:
		return overLimit("job's key", len(s.Key), MaxKeySize)
	case s.Priority < -MaxPriority || s.Priority > MaxPriority:
		return fmt.Errorf("%w: a priority must be within ±%d, not %d", ErrInvalid, MaxPriority, s.Priority)
	case s.At.Year() > maxYear:
		return fmt.Errorf("%w: a job must be due by the year %d", ErrInvalid, maxYear)
	case s.MaxAttempts != 0:
		return validateAttempts(s.MaxAttempts)
	}
	return nil
}

// An Admission is the outcome of putting one job.
type Admission struct {
	// ID is that of the new job or, for a duplicate, of the one that has its key.
	ID        int64
	Duplicate bool
}

// JobStats counts the jobs of a queue by state.
type JobStats struct {
	Delayed, Ready, Leased, Dead int
	// OldestReady is how long the job that has been ready longest has been so.
	OldestReady time.Duration
}

// Terms are what a worker reserves a job on.
type Terms struct {
	Lease time.Duration
	// MaxAttempts becomes that of a job that has none yet.
	MaxAttempts int
}

// The terms of a handle with no options.
const (
	DefaultLease       = 30 * time.Second
	DefaultMaxAttempts = 20
)

// Validate returns ErrInvalid if the terms make no sense.
func (t Terms) Validate() error {
	if err := ValidateLease(t.Lease); err != nil {
		return err
	}
	return validateAttempts(t.MaxAttempts)
}

// A Verdict ends a delivery.
type Verdict struct {
	Action Action
	Delay  time.Duration // for Retry
	Reason string        // for Retry and Bury
}

// An Action is what a Verdict does with the job: what the method of Jobs with
// that name does.
type Action uint8

// The actions.
const (
	Ack Action = iota
	Retry
	Release
	Bury
)

// Validate returns ErrInvalid for an unknown action, and cuts the reason to
// MaxReasonSize.
func (v *Verdict) Validate() error {
	if v.Action > Bury {
		return fmt.Errorf("%w: unknown action %d", ErrInvalid, v.Action)
	}
	if len(v.Reason) > MaxReasonSize {
		v.Reason = strings.ToValidUTF8(v.Reason[:MaxReasonSize], "")
	}
	return nil
}

// ValidateJobsName returns an error unless name can be that of a job queue. It
// becomes the hash tag of the queue's keys, so it cannot be empty or have braces.
func ValidateJobsName(name string) error {
	switch {
	case len(name) > MaxJobsName:
		return overLimit("job queue's name", len(name), MaxJobsName)
	case name == "" || strings.ContainsAny(name, "{}"):
		return fmt.Errorf("%w: a job queue needs a name with no braces, not %.64q", ErrInvalid, name)
	}
	return nil
}

// ValidateLease returns ErrInvalid unless lease is positive.
func ValidateLease(lease time.Duration) error {
	if lease <= 0 {
		return fmt.Errorf("%w: a lease must be positive, not %v", ErrInvalid, lease)
	}
	return nil
}

// ValidateBatch returns ErrTooLarge if n is over MaxJobBatch.
func ValidateBatch(n int) error {
	if n > MaxJobBatch {
		return fmt.Errorf("a batch of %d is %w: the limit is %d", n, ErrTooLarge, MaxJobBatch)
	}
	return nil
}

func validateAttempts(n int) error {
	if n < 1 || n > maxAttempts {
		return fmt.Errorf("%w: attempts must be from 1 to %d, not %d", ErrInvalid, maxAttempts, n)
	}
	return nil
}
