package model

import (
	"context"
	"fmt"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A Type is a kind of handle. Each end of a deque counts as one.
type Type string

// The types. With the three limits, less an overflowing stack, they are fastrq's eleven.
const (
	Queue      Type = "queue"
	Stack      Type = "stack"
	DequeFront Type = "deque front"
	DequeBack  Type = "deque back"
	Priority   Type = "priority"
)

// Types lists every Type.
var Types = []Type{Queue, Stack, DequeFront, DequeBack, Priority}

// A Handle describes a handle of package queue.
type Handle struct {
	Type  Type
	Key   string
	Limit queue.Limit
}

func (h Handle) String() string {
	limit := [...]string{"", " cap %d", " overflow %d"}[h.Limit.Policy]
	if limit != "" {
		limit = fmt.Sprintf(limit, h.Limit.Len)
	}
	return fmt.Sprintf("%s %q%s", h.Type, h.Key, limit)
}

func (h Handle) kind() engine.Kind {
	if h.Type == Priority {
		return engine.SortedSet
	}
	return engine.List
}

func (h Handle) target() queue.Target {
	if h.Type == Queue || h.Type == DequeBack {
		return queue.Target{Key: h.Key, End: queue.Back, Limit: h.Limit}
	}
	return queue.Target{Key: h.Key, End: queue.Front, Limit: h.Limit}
}

func (h Handle) source() queue.Source {
	if h.Type == DequeBack {
		return queue.Source{Key: h.Key, End: queue.Back}
	}
	return queue.Source{Key: h.Key, End: queue.Front}
}

// Keyed has the methods that are the same on every handle of package queue.
type Keyed interface {
	Len(ctx context.Context) (int, error)
	IndexOf(ctx context.Context, values ...string) ([]int, error)
	Trim(ctx context.Context, start, stop int) error
	Delete(ctx context.Context) (bool, error)
	Expire(ctx context.Context, ttl time.Duration) (bool, error)
	ExpireAt(ctx context.Context, deadline time.Time) (bool, error)
	Persist(ctx context.Context) (bool, error)
	TTL(ctx context.Context) (time.Duration, error)
}

// Methods has the methods of a handle with elements of type T.
type Methods[T any] interface {
	Keyed
	Push(ctx context.Context, values ...T) (queue.Pushed[T], error)
	PushIf(ctx context.Context, cond queue.Cond, values ...T) (queue.Pushed[T], error)
	PushWait(ctx context.Context, values ...T) (queue.Pushed[T], error)
	Pop(ctx context.Context) (T, error)
	PopN(ctx context.Context, n int) ([]T, error)
	PopWait(ctx context.Context) (T, error)
	Peek(ctx context.Context) (T, error)
	Range(ctx context.Context, start, stop int) ([]T, error)
}

// Open returns the handle that h describes, so that one test can drive all
// types. A list's elements are items whose scores are ignored, and read as zero.
func (h Handle) Open(b queue.Backend) Methods[queue.Item] {
	if h.Type == Priority {
		return h.priority(b)
	}
	return listItems{h.list(b), h.list(b)}
}

func (h Handle) priority(b queue.Backend) *queue.Priority {
	return queue.NewPriority(b, h.Key, h.Limit)
}

func (h Handle) list(b queue.Backend) *queue.Queue {
	switch h.Type {
	case Stack:
		return queue.NewStack(b, h.Key, h.Limit)
	case DequeFront:
		return queue.NewDeque(b, h.Key, h.Limit).Front()
	case DequeBack:
		return queue.NewDeque(b, h.Key, h.Limit).Back()
	default:
		return queue.New(b, h.Key, h.Limit)
	}
}

// Move calls Move, or MoveWait, from h to a handle on the same kind of key.
func (h Handle) Move(ctx context.Context, b queue.Backend, to Handle, wait bool) (queue.Moved[queue.Item], error) {
	switch {
	case h.Type == Priority && wait:
		return h.priority(b).MoveWait(ctx, to.priority(b))
	case h.Type == Priority:
		return h.priority(b).Move(ctx, to.priority(b))
	case wait:
		return movedItem(h.list(b).MoveWait(ctx, to.list(b)))
	}
	return movedItem(h.list(b).Move(ctx, to.list(b)))
}

// PopAny calls queue.PopAny on handles on one kind of key, and returns the key
// that had the element.
func PopAny(ctx context.Context, b queue.Backend, handles ...Handle) (string, queue.Item, error) {
	if handles[0].Type == Priority {
		from, item, err := queue.PopAny(ctx, each(handles, func(h Handle) *queue.Priority { return h.priority(b) })...)
		if err != nil {
			return "", item, err
		}
		return from.Key(), item, nil
	}
	from, value, err := queue.PopAny(ctx, each(handles, func(h Handle) *queue.Queue { return h.list(b) })...)
	if err != nil {
		return "", queue.Item{}, err
	}
	return from.Key(), queue.Item{Value: value}, nil
}

type listItems struct {
	Keyed
	q *queue.Queue
}

func (l listItems) Push(ctx context.Context, items ...queue.Item) (queue.Pushed[queue.Item], error) {
	return pushedItems(l.q.Push(ctx, Values(items)...))
}

func (l listItems) PushIf(ctx context.Context, cond queue.Cond, items ...queue.Item) (queue.Pushed[queue.Item], error) {
	return pushedItems(l.q.PushIf(ctx, cond, Values(items)...))
}

func (l listItems) PushWait(ctx context.Context, items ...queue.Item) (queue.Pushed[queue.Item], error) {
	return pushedItems(l.q.PushWait(ctx, Values(items)...))
}

func (l listItems) Pop(ctx context.Context) (queue.Item, error)  { return oneItem(l.q.Pop(ctx)) }
func (l listItems) Peek(ctx context.Context) (queue.Item, error) { return oneItem(l.q.Peek(ctx)) }

func (l listItems) PopWait(ctx context.Context) (queue.Item, error) {
	return oneItem(l.q.PopWait(ctx))
}

func (l listItems) PopN(ctx context.Context, n int) ([]queue.Item, error) {
	return manyItems(l.q.PopN(ctx, n))
}

func (l listItems) Range(ctx context.Context, start, stop int) ([]queue.Item, error) {
	return manyItems(l.q.Range(ctx, start, stop))
}

// Items returns the values as items with no scores.
func Items(values ...string) []queue.Item {
	return each(values, func(value string) queue.Item { return queue.Item{Value: value} })
}

// Values returns the items without their scores.
func Values(items []queue.Item) []string {
	return each(items, func(item queue.Item) string { return item.Value })
}

func each[A, B any](as []A, convert func(A) B) (bs []B) {
	for _, a := range as {
		bs = append(bs, convert(a))
	}
	return bs
}

func oneItem(value string, err error) (queue.Item, error)        { return queue.Item{Value: value}, err }
func manyItems(values []string, err error) ([]queue.Item, error) { return Items(values...), err }

func pushedItems(p queue.Pushed[string], err error) (queue.Pushed[queue.Item], error) {
	return queue.Pushed[queue.Item]{Len: p.Len, Accepted: p.Accepted, Evicted: Items(p.Evicted...)}, err
}

func movedItem(m queue.Moved[string], err error) (queue.Moved[queue.Item], error) {
	return queue.Moved[queue.Item]{Value: queue.Item{Value: m.Value}, Evicted: Items(m.Evicted...)}, err
}
