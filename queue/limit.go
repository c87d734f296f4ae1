package queue

import "fmt"

// A Limit bounds the length of a queue at each push. It belongs to the handle,
// not the key, so a key may be longer than the limit of one of its handles. The
// zero Limit is no bound.
type Limit struct {
	Policy Policy
	Len    int
}

// A Policy is what a push does at a Limit.
type Policy uint8

// The policies of a plain handle, of Cap and of Overflow.
const (
	Unbounded Policy = iota
	Refuse
	Evict
)

// Cap refuses a push whole, with ErrFull or ErrNoRoom, unless all the values
// offered fit within n elements. A value counts even if it is already inside.
func Cap(n int) Limit { return Limit{Refuse, n} }

// Overflow accepts every push, then evicts elements until n are left: a list's
// from the end opposite the push, and a priority queue's highest scores.
func Overflow(n int) Limit { return Limit{Evict, n} }

// Validate returns ErrInvalid if the limit makes no sense.
func (l Limit) Validate() error {
	if l.Policy == Unbounded || l.Policy <= Evict && l.Len > 0 {
		return nil
	}
	return l.invalid()
}

func (l Limit) invalid() error {
	if l.Policy > Evict {
		return fmt.Errorf("%w: unknown policy %d", ErrInvalid, l.Policy)
	}
	return fmt.Errorf("%w: a cap must be at least 1, not %d", ErrInvalid, l.Len)
}

// A Cond makes a push conditional. A push whose condition fails is no error: it
// reports that it was not Accepted.
type Cond uint8

// The conditions. KeyExists and KeyMissing are tested before the Limit.
const (
	Always     Cond = iota
	Absent          // skip each value that is already inside
	KeyExists       // push only to a queue that has elements
	KeyMissing      // push only to a queue that has none
)

// Pushed is the outcome of a push.
type Pushed[T any] struct {
	// Len is the length of the queue afterwards.
	Len int
	// Accepted reports whether any value went in.
	Accepted bool
	// Evicted has the elements that an Overflow forced out, which may include new
	// ones: a list's in the order they left, a priority queue's in ascending
	// order. When a priority queue evicts a value that was offered as Absent, the
	// value is not listed here and does not count as accepted.
	Evicted []T
}

// Moved is the outcome of a move.
type Moved[T any] struct {
	Value T
	// Evicted has the elements that the destination's Overflow forced out.
	Evicted []T
}
