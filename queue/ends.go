package queue

import (
	"context"
	"fmt"
	"sync"
)

// ends is a handle with one end to push at and one to pop from. Every kind of
// handle forwards to it.
type ends[T any] struct {
	handle
	store  Store[T]
	to     Target
	from   Source
	pushes *sync.Pool // of *Push[T]
}

var stringPushes, itemPushes sync.Pool

func newEnds[T any](h handle, store Store[T], pushAt, popAt End, pushes *sync.Pool) ends[T] {
	return ends[T]{h, store, Target{h.key, pushAt, h.limit}, Source{h.key, popAt}, pushes}
}

func (e *ends[T]) push(ctx context.Context, values []T, cond Cond, wait bool) (Pushed[T], error) {
	if e.err != nil {
		return Pushed[T]{}, e.err
	}
	p, _ := e.pushes.Get().(*Push[T])
	if p == nil {
		p = new(Push[T])
	}
	p.To, p.Cond, p.Wait = e.to, cond, wait
	// Copying the values lets the caller's variadic slice stay on its stack.
	p.Values = append(p.Values, values...)
	err := e.store.Push(ctx, p)
	pushed := p.Pushed
	clear(p.Values)
	p.Values, p.Pushed = p.Values[:0], Pushed[T]{}
	e.pushes.Put(p)
	return pushed, err
}

func (e *ends[T]) pop(ctx context.Context) (value T, err error) {
	if e.err != nil {
		return value, e.err
	}
	return e.store.Pop(ctx, e.from)
}

func (e *ends[T]) popN(ctx context.Context, n int) ([]T, error) {
	if e.err != nil {
		return nil, e.err
	}
	return e.store.PopN(ctx, e.from, n)
}

func (e *ends[T]) popWait(ctx context.Context) (T, error) {
	// With elements at hand, this spares the cost of preparing to wait.
	value, err := e.pop(ctx)
	if err == ErrEmpty { //nolint:errorlint // backends return it bare, and this path is hot
		_, value, err = e.store.PopWait(ctx, []Source{e.from})
	}
	return value, err
}

func (e *ends[T]) peek(ctx context.Context) (value T, err error) {
	index := -int(e.from.End)
	values, err := e.slice(ctx, index, index)
	switch {
	case err != nil:
		return value, err
	case len(values) == 0:
		return value, ErrEmpty
	}
	return values[0], nil
}

func (e *ends[T]) slice(ctx context.Context, start, stop int) ([]T, error) {
	if e.err != nil {
		return nil, e.err
	}
	return e.store.Range(ctx, e.key, start, stop)
}

func (e *ends[T]) move(ctx context.Context, dst *ends[T]) (Moved[T], error) {
	if err := e.checkPeer(dst); err != nil {
		return Moved[T]{}, err
	}
	return e.store.Move(ctx, e.from, dst.to)
}

func (e *ends[T]) moveWait(ctx context.Context, dst *ends[T]) (Moved[T], error) {
	if err := e.checkPeer(dst); err != nil {
		return Moved[T]{}, err
	}
	return e.store.MoveWait(ctx, e.from, dst.to)
}

// checkPeer returns an error unless e and peer can be used in one call.
func (e *ends[T]) checkPeer(peer *ends[T]) error {
	switch {
	case e == nil || peer == nil:
		return fmt.Errorf("%w: nil queue", ErrInvalid)
	case e.err != nil:
		return e.err
	case e.backend != peer.backend:
		return fmt.Errorf("%w: %q and %q are on different backends", ErrInvalid, e.key, peer.key)
	}
	return peer.err
}

// A Popper is a *Queue, whose elements are strings, or a *Priority, whose
// elements are Items.
type Popper[T any] interface {
	unwrap() *ends[T]
}

// PopAny pops from the first of the queues that has an element, waiting for one
// if all are empty, and returns that queue with the element. The queues must be
// on one backend.
func PopAny[Q Popper[T], T any](ctx context.Context, queues ...Q) (from Q, value T, err error) {
	if len(queues) == 0 {
		return from, value, fmt.Errorf("%w: no queue to pop from", ErrInvalid)
	}
	lead, sources := queues[0].unwrap(), make([]Source, len(queues))
	for i, q := range queues {
		if err := lead.checkPeer(q.unwrap()); err != nil {
			return from, value, err
		}
		sources[i] = q.unwrap().from
	}
	i, value, err := lead.store.PopWait(ctx, sources)
	if err != nil {
		return from, value, err
	}
	return queues[i], value, nil
}
