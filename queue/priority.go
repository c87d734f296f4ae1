package queue

import "context"

// An Item is an element of a priority queue. Its Score may be infinite, but not NaN.
type Item struct {
	Value string
	Score float64
}

// A Priority is a handle on a sorted set. It pops the lowest score first, and
// breaks ties by the bytes of the values, not by arrival. It holds a value once.
type Priority struct{ ends[Item] }

// NewPriority returns a priority queue. It takes at most one limit, a Cap or an
// Overflow.
func NewPriority(backend Backend, key string, limit ...Limit) *Priority {
	store := backend.SortedSets()
	return &Priority{newEnds[Item](newHandle(backend, store, key, limit), store, Front, Front, &itemPushes)}
}

func (p *Priority) unwrap() *ends[Item] {
	if p == nil {
		return nil
	}
	return &p.ends
}

// Push adds the items. A value that is already inside gets its new score.
func (p *Priority) Push(ctx context.Context, items ...Item) (Pushed[Item], error) {
	return p.push(ctx, items, Always, false)
}

// PushIf is Push under a condition.
func (p *Priority) PushIf(ctx context.Context, cond Cond, items ...Item) (Pushed[Item], error) {
	return p.push(ctx, items, cond, false)
}

// PushWait is Push, but waits under a Cap until all the items fit. More items
// than the Cap never could, and get ErrNoRoom at once.
func (p *Priority) PushWait(ctx context.Context, items ...Item) (Pushed[Item], error) {
	return p.push(ctx, items, Always, true)
}

// Pop removes and returns the lowest item, or returns ErrEmpty.
func (p *Priority) Pop(ctx context.Context) (Item, error) { return p.pop(ctx) }

// PopN pops up to n items. Fewer, or none, is no error.
func (p *Priority) PopN(ctx context.Context, n int) ([]Item, error) { return p.popN(ctx, n) }

// PopWait is Pop, but waits for an item. To wait on several queues, use PopAny.
func (p *Priority) PopWait(ctx context.Context) (Item, error) { return p.popWait(ctx) }

// Peek returns what Pop would, and leaves it in place.
func (p *Priority) Peek(ctx context.Context) (Item, error) { return p.peek(ctx) }

// Range returns the items from index start to stop, both included, lowest first.
// A negative index counts from the highest, so Range(ctx, 0, -1) returns all.
func (p *Priority) Range(ctx context.Context, start, stop int) ([]Item, error) {
	return p.slice(ctx, start, stop)
}

// RangeByScore returns the items with scores from low to high, both included.
func (p *Priority) RangeByScore(ctx context.Context, low, high float64) ([]Item, error) {
	if p.err != nil {
		return nil, p.err
	}
	return p.backend.SortedSets().RangeByScore(ctx, p.key, low, high)
}

// Remove takes out the given values and returns how many were inside.
func (p *Priority) Remove(ctx context.Context, values ...string) (int, error) {
	if p.err != nil {
		return 0, p.err
	}
	return p.backend.SortedSets().Remove(ctx, p.key, values)
}

// Move pops an item and pushes it to another priority queue, under that queue's
// limit, in one step. It returns ErrEmpty or ErrFull if it cannot do both.
func (p *Priority) Move(ctx context.Context, to *Priority) (Moved[Item], error) {
	return p.move(ctx, to.unwrap())
}

// MoveWait is Move, but waits for an item and for room.
func (p *Priority) MoveWait(ctx context.Context, to *Priority) (Moved[Item], error) {
	return p.moveWait(ctx, to.unwrap())
}
