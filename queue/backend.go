package queue

import (
	"context"
	"errors"
	"time"
)

// A Backend holds the keys that handles work on. *engine.DB is one. Programs
// pass it to New and its kin, and have no need to call it.
//
// Each call is atomic, and means what the handles' method of the same name does.
// No call keeps a slice or pointer that it is given.
type Backend interface {
	Keys() KeyStore
	Lists() ListStore
	SortedSets() SortedSetStore
	Jobs(name string) JobStore
	// JobQueues may return the names in any order, and more than once.
	JobQueues(ctx context.Context) ([]string, error)
}

// The errors of a Backend on another machine. Both may pass by themselves.
var (
	// ErrUnavailable means that the call did not reach a server that could run it.
	// Nothing has changed.
	ErrUnavailable = errors.New("backend is unavailable")
	// ErrOutcomeUnknown means that the call was sent, but no reply came. It may or
	// may not have taken effect, and was not sent again.
	ErrOutcomeUnknown = errors.New("outcome is unknown")
)

// An End is an end of a list or of a sorted set.
type End uint8

// Index 0 is at the Front: Redis's left, or the lowest score.
const (
	Front End = iota
	Back
)

// Opposite returns the other end.
func (e End) Opposite() End { return e ^ 1 }

// A Source is where elements are taken from.
type Source struct {
	Key string
	End End
}

// A Target is where elements are put. A sorted set ignores End.
type Target struct {
	Key   string
	End   End
	Limit Limit
}

// A Push is a request to push, with room for its outcome. It is passed by
// pointer and reused, which spares the hottest call an allocation and much copying.
type Push[T any] struct {
	To     Target
	Values []T
	Cond   Cond
	Wait   bool // for room under a Cap
	Pushed[T]
}

// A KeyStore is the part of a Backend that works on keys of any kind.
type KeyStore interface {
	Delete(ctx context.Context, key string) (bool, error)
	Expire(ctx context.Context, key string, ttl time.Duration) (bool, error)
	ExpireAt(ctx context.Context, key string, deadline time.Time) (bool, error)
	Persist(ctx context.Context, key string) (bool, error)
	TTL(ctx context.Context, key string) (time.Duration, error)
}

// A Sequence has the operations that are the same for every kind of element.
type Sequence interface {
	Len(ctx context.Context, key string) (int, error)
	IndexOf(ctx context.Context, key string, values []string) ([]int, error)
	Trim(ctx context.Context, key string, start, stop int) error
}

// A Store is the part of a Backend that works on keys with elements of type T.
type Store[T any] interface {
	Sequence
	Push(ctx context.Context, push *Push[T]) error
	Pop(ctx context.Context, from Source) (T, error)
	PopN(ctx context.Context, from Source, n int) ([]T, error)
	// PopWait also returns the index of the source that had the element.
	PopWait(ctx context.Context, from []Source) (int, T, error)
	Move(ctx context.Context, from Source, to Target) (Moved[T], error)
	MoveWait(ctx context.Context, from Source, to Target) (Moved[T], error)
	Range(ctx context.Context, key string, start, stop int) ([]T, error)
}

// A ListStore is the part of a Backend that works on lists.
type ListStore interface {
	Store[string]
	// PushOne is a short cut for Push with one value, no condition and no Overflow.
	PushOne(ctx context.Context, to *Target, value string) (length int, err error)
	Remove(ctx context.Context, key, value string, count int) (int, error)
}

// A SortedSetStore is the part of a Backend that works on sorted sets.
type SortedSetStore interface {
	Store[Item]
	Remove(ctx context.Context, key string, values []string) (int, error)
	RangeByScore(ctx context.Context, key string, low, high float64) ([]Item, error)
}

// A JobStore is the part of a Backend that works on one job queue. [Jobs] validates
// the name and the arguments first.
type JobStore interface {
	Put(ctx context.Context, specs []JobSpec) ([]Admission, error)
	Reserve(ctx context.Context, terms Terms) (Job, error)
	ReserveWait(ctx context.Context, terms Terms) (Job, error)
	Extend(ctx context.Context, receipt string, lease time.Duration) error
	Settle(ctx context.Context, receipt string, verdict Verdict) error
	Dead(ctx context.Context, offset, n int) ([]Job, error)
	Revive(ctx context.Context, ids []int64) (int, error)
	Purge(ctx context.Context, ids []int64) (int, error)
	Stats(ctx context.Context) (JobStats, error)
	Delete(ctx context.Context) (bool, error)
}
