package model

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A Clock moves only when told to. The zero value is ready, and safe for concurrent use.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the time.
func (c *Clock) Now() time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

// Advance moves the time on.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// Read returns a model with the whole contents of an engine that runs on clock.
func Read(ctx context.Context, db *engine.DB, clock func() time.Time) (*Model, error) {
	m := New(clock)
	return m, db.Update(ctx, func(tx *engine.Tx) error {
		keys, _, err := tx.Scan(0, math.MaxInt)
		if err != nil {
			return err
		}
		for _, key := range keys {
			v := value{kind: key.Kind}
			if !key.Deadline.IsZero() {
				v.deadline = key.Deadline.UnixMilli()
			}
			if v.items, err = txRange(tx, key.Name, key.Kind, 0, -1); err != nil {
				return err
			}
			if len(v.items) != key.Len {
				return fmt.Errorf("%q has %d elements, but a length of %d", key.Name, len(v.items), key.Len)
			}
			m.keys[key.Name] = v
		}
		return nil
	})
}

// Compare returns an error unless an engine on the model's clock holds just what
// the model does.
func (m *Model) Compare(ctx context.Context, db *engine.DB) error {
	got, err := Read(ctx, db, m.clock)
	if err != nil {
		return err
	}
	return m.Diff(got)
}

// CompareHandles is Compare for any backend, on any clock. It sees only the
// Generator's keys, and only whether they have deadlines.
func (m *Model) CompareHandles(ctx context.Context, b queue.Backend) error {
	m.expire()
	for _, key := range slices.Concat(listKeys, sortedKeys) {
		h := Handle{Type: Queue, Key: key}
		if m.keys[key].kind == engine.SortedSet {
			h.Type = Priority
		}
		for _, op := range []Op{rangeOp(h, 0, -1), ttlOp(h, false)} {
			if err := op.Check(ctx, m, b); err != nil {
				return err
			}
		}
	}
	return nil
}

// Diff describes the first way in which got differs from m, or returns nil.
func (m *Model) Diff(got *Model) error {
	m.expire()
	got.expire()
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(m.keys)), slices.Sorted(maps.Keys(got.keys))) {
		g, w := got.keys[key], m.keys[key]
		if g.kind != w.kind || g.deadline != w.deadline {
			return fmt.Errorf("%q has kind %q and deadline %d, want %q and %d", key, g.kind, g.deadline, w.kind, w.deadline)
		}
		if !slices.Equal(g.items, w.items) {
			i := 0
			for i < min(len(g.items), len(w.items)) && g.items[i] == w.items[i] {
				i++
			}
			return fmt.Errorf("%q from index %d is\n%s, want\n%s", key, i, brief(g.items[i:]), brief(w.items[i:]))
		}
	}
	return nil
}

// Equal reports whether Diff would return nil, without the cost of describing.
func (m *Model) Equal(other *Model) bool {
	m.expire()
	other.expire()
	return maps.EqualFunc(m.keys, other.keys, func(a, b value) bool {
		return a.kind == b.kind && a.deadline == b.deadline && slices.Equal(a.items, b.items)
	})
}
