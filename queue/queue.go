package queue

import (
	"context"
	"fmt"
)

// A Queue is a handle on a list, with one end to push at and one to pop from.
type Queue struct {
	ends[string]
	lists ListStore
}

// A Stack is a Queue that pushes at the end that it pops from.
type Stack = Queue

// New returns a first-in, first-out queue: it pushes at the back and pops from
// the front. It takes at most one limit, a Cap or an Overflow.
func New(backend Backend, key string, limit ...Limit) *Queue {
	return newQueue(backend, key, Back, Front, limit)
}

// NewStack returns a last-in, first-out stack, whose top is at index 0. It takes
// at most one Cap; a stack cannot Overflow.
func NewStack(backend Backend, key string, limit ...Limit) *Stack {
	s := newQueue(backend, key, Front, Front, limit)
	if s.limit.Policy == Evict {
		s.err = fmt.Errorf("%w: a stack cannot overflow", ErrInvalid)
	}
	return s
}

func newQueue(backend Backend, key string, pushAt, popAt End, limit []Limit) *Queue {
	store := backend.Lists()
	return &Queue{newEnds[string](newHandle(backend, store, key, limit), store, pushAt, popAt, &stringPushes), store}
}

func (q *Queue) unwrap() *ends[string] {
	if q == nil {
		return nil
	}
	return &q.ends
}

// Push adds the values one by one, so on a stack the last ends up on top.
func (q *Queue) Push(ctx context.Context, values ...string) (Pushed[string], error) {
	if len(values) != 1 || q.limit.Policy == Evict || q.err != nil {
		return q.push(ctx, values, Always, false)
	}
	length, err := q.lists.PushOne(ctx, &q.to, values[0])
	return Pushed[string]{Len: length, Accepted: err == nil}, err
}

// PushIf is Push under a condition.
func (q *Queue) PushIf(ctx context.Context, cond Cond, values ...string) (Pushed[string], error) {
	return q.push(ctx, values, cond, false)
}

// PushWait is Push, but waits under a Cap until all the values fit. More values
// than the Cap never could, and get ErrNoRoom at once.
func (q *Queue) PushWait(ctx context.Context, values ...string) (Pushed[string], error) {
	return q.push(ctx, values, Always, true)
}

// Pop removes and returns the next element, or returns ErrEmpty.
func (q *Queue) Pop(ctx context.Context) (string, error) { return q.pop(ctx) }

// PopN pops up to n elements. Fewer, or none, is no error.
func (q *Queue) PopN(ctx context.Context, n int) ([]string, error) { return q.popN(ctx, n) }

// PopWait is Pop, but waits for an element. To wait on several queues, use PopAny.
func (q *Queue) PopWait(ctx context.Context) (string, error) { return q.popWait(ctx) }

// Peek returns what Pop would, and leaves it in place.
func (q *Queue) Peek(ctx context.Context) (string, error) { return q.peek(ctx) }

// Range returns the elements from index start to stop, both included. A negative
// index counts from the back, so Range(ctx, 0, -1) returns all of them.
func (q *Queue) Range(ctx context.Context, start, stop int) ([]string, error) {
	return q.slice(ctx, start, stop)
}

// Remove takes out elements equal to value and returns how many: the first count
// of them, the last -count if count is negative, or all if it is 0.
func (q *Queue) Remove(ctx context.Context, value string, count int) (int, error) {
	if q.err != nil {
		return 0, q.err
	}
	return q.lists.Remove(ctx, q.key, value, count)
}

// Move pops an element and pushes it to another queue, under that queue's limit,
// in one step. It returns ErrEmpty or ErrFull if it cannot do both.
func (q *Queue) Move(ctx context.Context, to *Queue) (Moved[string], error) {
	return q.move(ctx, to.unwrap())
}

// MoveWait is Move, but waits for an element and for room.
func (q *Queue) MoveWait(ctx context.Context, to *Queue) (Moved[string], error) {
	return q.moveWait(ctx, to.unwrap())
}
