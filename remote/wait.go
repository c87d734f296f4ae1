package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fastrq/fastrq-embedded/queue"
)

// slowestPoll is how often a wait that no command can block for comes to look.
const slowestPoll = 32 * time.Millisecond

// await repeats step for as long as it finds a queue empty or full, once the calls
// that came earlier to the same line are done. So a crowd of waiters is served
// oldest first, and costs the server no more than one does.
func (db *DB) await(ctx context.Context, line any, step func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(db.open, cancel)()
	turn, leave := db.lines.join(line)
	defer leave()
	select {
	case <-turn:
	case <-ctx.Done():
	}
	for pause := time.Duration(0); ctx.Err() == nil; {
		start := time.Now()
		err := step(ctx)
		if errors.Is(err, context.Canceled) {
			break
		} else if !unmet(err) {
			return err
		}
		if time.Since(start) > slowestPoll { // it blocked, so the next may as well
			pause = 0
			continue
		}
		sleep(ctx, pause-time.Since(start))
		pause = min(max(2*pause, time.Millisecond), slowestPoll)
	}
	return db.check(ctx)
}

// unmet reports whether err is one that a waiting form waits out.
func unmet(err error) bool { return errors.Is(err, queue.ErrEmpty) || errors.Is(err, queue.ErrFull) }

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (s *store[T]) PopWait(ctx context.Context, from []queue.Source) (index int, value T, err error) {
	if len(from) == 0 {
		return 0, value, fmt.Errorf("%w: no key to pop from", queue.ErrInvalid)
	}
	keys, pops := make([]any, len(from)), []any{"popany"}
	for i, source := range from {
		if err := source.End.Validate(); err != nil {
			return 0, value, err
		}
		keys[i], pops = source.Key, append(pops, s.pop[source.End])
	}
	look := func(ctx context.Context) error {
		value, err = one(readerOf(s.db.eval(ctx, queueScript, keys, pops...)), func(r *reader) T {
			index = r.int()
			return s.read(r)
		})
		return err
	}
	block := func(ctx context.Context) error {
		command := slices.Concat([]any{s.popWait[from[0].End]}, keys, []any{s.db.patience.Seconds()})
		value, err = one(readerOf(s.db.block(ctx, from[0].Key, command...)), func(r *reader) T {
			index = max(slices.Index(keys, r.next()), 0)
			return s.read(r)
		})
		return err
	}
	// With one source, the handle has just found it empty.
	if len(from) > 1 && !unmet(look(ctx)) {
		return index, value, err
	}
	if slices.ContainsFunc(from, func(source queue.Source) bool { return source.End != from[0].End }) {
		block = look // a command blocks on the same end of each key
	}
	err = s.db.await(ctx, fmt.Sprintf("%q%q", keys, pops), block)
	return index, value, err
}

func (s *store[T]) pushWait(ctx context.Context, p *queue.Push[T]) error {
	if len(p.Values) > p.To.Limit.Len {
		return queue.ErrNoRoom
	}
	if err := s.pushNow(ctx, p); !unmet(err) {
		return err
	}
	return s.db.await(ctx, [...]any{s.name, p.To}, func(ctx context.Context) error {
		// Looking first spares sending the values each time.
		length, err := s.Len(ctx, p.To.Key)
		if err := cmp.Or(err, p.To.Limit.Fits(length, len(p.Values))); err != nil {
			return err
		}
		return s.pushNow(ctx, p)
	})
}

func (s *store[T]) MoveWait(ctx context.Context, from queue.Source, to queue.Target) (queue.Moved[T], error) {
	moved, err := s.Move(ctx, from, to)
	if !unmet(err) {
		return moved, err
	}
	timeout := s.db.patience.Seconds()
	err = s.db.await(ctx, [...]any{s.name, from, to}, func(ctx context.Context) error {
		if s.movesPlainly(to) {
			moved, err = one(readerOf(s.db.block(ctx, from.Key, "blmove", from.Key, to.Key, sides[from.End], sides[to.End], timeout)), s.moved)
			return err
		}
		if s.name == lists.name && errors.Is(err, queue.ErrEmpty) {
			// A move to where it came from waits for an element, and takes nothing.
			_, err := s.db.block(ctx, from.Key, "blmove", from.Key, from.Key, "left", "left", timeout)
			if err != nil && !errors.Is(err, queue.ErrOutcomeUnknown) {
				return err
			}
		}
		moved, err = s.Move(ctx, from, to)
		return err
	})
	return moved, err
}
