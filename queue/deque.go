package queue

import "context"

// A Deque is a handle on a list that pushes and pops at either end. Index 0 is
// the front.
type Deque struct {
	handle
	front, back *Queue
}

// NewDeque returns a double-ended queue. It takes at most one limit, a Cap or an
// Overflow.
func NewDeque(backend Backend, key string, limit ...Limit) *Deque {
	front := newQueue(backend, key, Front, Front, limit)
	return &Deque{front.handle, front, newQueue(backend, key, Back, Back, limit)}
}

// Range returns the elements from index start to stop, as [Queue.Range] does.
func (d *Deque) Range(ctx context.Context, start, stop int) ([]string, error) {
	return d.front.Range(ctx, start, stop)
}

// Remove takes out elements equal to value, as [Queue.Remove] does.
func (d *Deque) Remove(ctx context.Context, value string, count int) (int, error) {
	return d.front.Remove(ctx, value, count)
}

// Front returns a Queue that pushes and pops at the front, under the deque's
// limit. Use it to move elements from or to that end, or to pass it to PopAny.
func (d *Deque) Front() *Queue { return d.front }

// PushFront adds the values at the front one by one, so the last ends up outermost.
func (d *Deque) PushFront(ctx context.Context, values ...string) (Pushed[string], error) {
	return d.front.Push(ctx, values...)
}

// PushFrontIf is PushFront under a condition.
func (d *Deque) PushFrontIf(ctx context.Context, cond Cond, values ...string) (Pushed[string], error) {
	return d.front.PushIf(ctx, cond, values...)
}

// PushFrontWait is PushFront, but waits under a Cap until all the values fit.
func (d *Deque) PushFrontWait(ctx context.Context, values ...string) (Pushed[string], error) {
	return d.front.PushWait(ctx, values...)
}

// PopFront removes and returns the element at the front, or returns ErrEmpty.
func (d *Deque) PopFront(ctx context.Context) (string, error) { return d.front.Pop(ctx) }

// PopFrontN pops up to n elements from the front. Fewer, or none, is no error.
func (d *Deque) PopFrontN(ctx context.Context, n int) ([]string, error) { return d.front.PopN(ctx, n) }

// PopFrontWait is PopFront, but waits for an element.
func (d *Deque) PopFrontWait(ctx context.Context) (string, error) { return d.front.PopWait(ctx) }

// PeekFront returns what PopFront would, and leaves it in place.
func (d *Deque) PeekFront(ctx context.Context) (string, error) { return d.front.Peek(ctx) }

// Back returns a Queue that pushes and pops at the back, under the deque's
// limit. Use it to move elements from or to that end, or to pass it to PopAny.
func (d *Deque) Back() *Queue { return d.back }

// PushBack adds the values at the back one by one, so the last ends up outermost.
func (d *Deque) PushBack(ctx context.Context, values ...string) (Pushed[string], error) {
	return d.back.Push(ctx, values...)
}

// PushBackIf is PushBack under a condition.
func (d *Deque) PushBackIf(ctx context.Context, cond Cond, values ...string) (Pushed[string], error) {
	return d.back.PushIf(ctx, cond, values...)
}

// PushBackWait is PushBack, but waits under a Cap until all the values fit.
func (d *Deque) PushBackWait(ctx context.Context, values ...string) (Pushed[string], error) {
	return d.back.PushWait(ctx, values...)
}

// PopBack removes and returns the element at the back, or returns ErrEmpty.
func (d *Deque) PopBack(ctx context.Context) (string, error) { return d.back.Pop(ctx) }

// PopBackN pops up to n elements from the back. Fewer, or none, is no error.
func (d *Deque) PopBackN(ctx context.Context, n int) ([]string, error) { return d.back.PopN(ctx, n) }

// PopBackWait is PopBack, but waits for an element.
func (d *Deque) PopBackWait(ctx context.Context) (string, error) { return d.back.PopWait(ctx) }

// PeekBack returns what PopBack would, and leaves it in place.
func (d *Deque) PeekBack(ctx context.Context) (string, error) { return d.back.Peek(ctx) }
