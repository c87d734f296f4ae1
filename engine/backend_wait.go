package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/fastrq/fastrq-embedded/queue"
)

// yields reports whether the running call must leave n to an older waiter.
func (tx *Tx) yields(n Need) bool {
	if tx.db.waiters.count == 0 {
		return false
	}
	e, err := tx.read(n.key, n.kind) // the wrong kind is an error whoever else waits
	return err == nil && tx.db.waiters.yields(e, n)
}

func (s *store[T]) element(from queue.Source) Need { return Need{key: from.Key, kind: s.ops.kind} }

func (s *store[T]) room(to queue.Target, n int) Need {
	return Need{key: to.Key, kind: s.ops.kind, cap: to.Limit.Len, room: n}
}

func (s *store[T]) PopWait(ctx context.Context, from []queue.Source) (index int, value T, err error) {
	if len(from) == 0 {
		return 0, value, invalid("no key to pop from")
	}
	needs := make([]Need, len(from))
	for i, source := range from {
		needs[i] = s.element(source)
	}
	failed := s.db.await(ctx, func(tx *Tx) []Need {
		for index = range from {
			if tx.yields(needs[index]) {
				continue
			}
			if value, err = s.ops.pop(tx, from[index]); !errors.Is(err, queue.ErrEmpty) {
				return nil
			}
		}
		return needs
	})
	return index, value, cmp.Or(failed, err)
}

func (s *store[T]) pushWait(ctx context.Context, p *queue.Push[T]) error {
	// What can never succeed should not wait for its turn to fail.
	err := cmp.Or(p.To.Limit.Validate(), s.ops.check(p.Values...))
	if err == nil && len(p.Values) > p.To.Limit.Len {
		err = queue.ErrNoRoom
	}
	if err != nil {
		return err
	}
	room := s.room(p.To, max(len(p.Values), 1))
	failed := s.db.await(ctx, func(tx *Tx) []Need {
		if !tx.yields(room) {
			if err = s.ops.push(tx, p); !errors.Is(err, queue.ErrFull) {
				return nil
			}
		}
		return []Need{room}
	})
	return cmp.Or(failed, err)
}

func (s *store[T]) MoveWait(ctx context.Context, from queue.Source, to queue.Target) (moved queue.Moved[T], err error) {
	element, room := s.element(from), s.room(to, 1)
	if from.Key == to.Key {
		room.room = 0
	}
	failed := s.db.await(ctx, func(tx *Tx) []Need {
		_, err = tx.source(from, s.ops.kind)
		switch {
		case errors.Is(err, queue.ErrEmpty), err == nil && tx.yields(element):
			return []Need{element}
		case err != nil:
			return nil
		case to.Limit.Policy == queue.Refuse && room.room > 0 && tx.yields(room):
			return []Need{room}
		}
		if moved, err = s.ops.move(tx, from, to); errors.Is(err, queue.ErrFull) {
			return []Need{room}
		}
		return nil
	})
	return moved, cmp.Or(failed, err)
}
