// Package model says what every operation should do, in maps and slices that are
// too simple to be wrong, and generates seeded operations to hold a backend to it.
//
//	m, ops := model.New(clock.Now), model.NewGenerator(seed, model.Config{Sleep: clock.Advance})
//	for range steps {
//		err := ops.Next(m).Check(ctx, m, db)
//	}
//	err := m.Compare(ctx, db)
package model

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A Model is the contents of a backend.
type Model struct {
	clock func() time.Time
	keys  map[string]value
}

// A value is what a key holds. A list's items have no scores. Clones share
// items, so they are replaced and never written to.
type value struct {
	kind     engine.Kind
	items    []queue.Item
	deadline int64 // Unix milliseconds, or zero
}

// New returns an empty model whose deadlines are measured by clock.
func New(clock func() time.Time) *Model { return &Model{clock, map[string]value{}} }

// Clone returns an equal model on the same clock. It costs little.
func (m *Model) Clone() *Model { return &Model{m.clock, maps.Clone(m.keys)} }

func (m *Model) now() int64 { return m.clock().UnixMilli() }

func (m *Model) expire() {
	now := m.now()
	maps.DeleteFunc(m.keys, func(_ string, v value) bool { return v.deadline != 0 && v.deadline <= now })
}

// get returns a copy of the items of a key.
func (m *Model) get(key string, kind engine.Kind) ([]queue.Item, error) {
	v, ok := m.keys[key]
	if ok && v.kind != kind {
		return nil, queue.ErrWrongType
	}
	return slices.Clone(v.items), nil
}

// set replaces the items of a key. An emptied key ceases to exist.
func (m *Model) set(key string, kind engine.Kind, items []queue.Item) {
	m.keys[key] = value{kind, items, m.keys[key].deadline}
	if len(items) == 0 {
		delete(m.keys, key)
	}
}

func indexOf(items []queue.Item, value string) int {
	return slices.IndexFunc(items, func(item queue.Item) bool { return item.Value == value })
}

// insert returns items with one more at an end, or in its place by score.
func insert(items []queue.Item, kind engine.Kind, end queue.End, item queue.Item) []queue.Item {
	if kind == engine.List {
		return slices.Insert(items, int(end)*len(items), item)
	}
	if i := indexOf(items, item.Value); i >= 0 {
		items = slices.Delete(items, i, i+1)
	}
	i, _ := slices.BinarySearchFunc(items, item, func(a, b queue.Item) int {
		return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Value, b.Value))
	})
	return slices.Insert(items, i, item)
}

// cut takes up to n items off an end, outermost first.
func cut(items []queue.Item, end queue.End, n int) (taken, rest []queue.Item) {
	n = min(n, len(items))
	if end == queue.Front {
		return slices.Clone(items[:n]), items[n:]
	}
	return reversed(items[len(items)-n:]), items[:len(items)-n]
}

func reversed(items []queue.Item) []queue.Item {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

// between returns the items from index start to stop, as LRANGE counts them.
func between(items []queue.Item, start, stop int) (picked []queue.Item) {
	if start < 0 {
		start += len(items)
	}
	if stop < 0 {
		stop += len(items)
	}
	for i, item := range items {
		if start <= i && i <= stop {
			picked = append(picked, item)
		}
	}
	return picked
}

// push follows fastrq's four steps.
func (m *Model) push(h Handle, cond queue.Cond, offered []queue.Item) (p queue.Pushed[queue.Item], err error) {
	kind, to := h.kind(), h.target()
	items, err := m.get(h.Key, kind)
	switch capped := h.Limit.Policy == queue.Refuse; {
	case err != nil:
		return p, err
	case cond == queue.KeyExists && len(items) == 0, cond == queue.KeyMissing && len(items) > 0:
		p.Len = len(items)
		return p, nil
	case capped && len(items) >= h.Limit.Len:
		return p, queue.ErrFull
	case capped && len(items)+len(offered) > h.Limit.Len:
		return p, queue.ErrNoRoom
	}

	var accepted []queue.Item
	for _, item := range offered {
		if cond != queue.Absent || indexOf(items, item.Value) < 0 {
			items, accepted = insert(items, kind, to.End, item), append(accepted, item)
		}
	}
	if p.Evicted, items = evict(h, items); kind == engine.SortedSet && cond == queue.Absent {
		accepted = slices.DeleteFunc(accepted, func(item queue.Item) bool { return indexOf(p.Evicted, item.Value) >= 0 })
		p.Evicted = slices.DeleteFunc(p.Evicted, func(item queue.Item) bool { return indexOf(offered, item.Value) >= 0 })
	}
	m.set(h.Key, kind, items)
	p.Len, p.Accepted = len(items), len(accepted) > 0
	return p, nil
}

func evict(h Handle, items []queue.Item) (evicted, rest []queue.Item) {
	switch {
	case h.Limit.Policy != queue.Evict || len(items) <= h.Limit.Len:
		return nil, items
	case h.Type == Priority:
		return slices.Clone(items[h.Limit.Len:]), items[:h.Limit.Len]
	}
	return cut(items, h.target().End.Opposite(), len(items)-h.Limit.Len)
}

func (m *Model) popN(from queue.Source, kind engine.Kind, n int) ([]queue.Item, error) {
	items, err := m.get(from.Key, kind)
	if err != nil {
		return nil, err
	}
	taken, rest := cut(items, from.End, n)
	m.set(from.Key, kind, rest)
	return taken, nil
}

func (m *Model) pop(h Handle) (queue.Item, error) {
	taken, err := m.popN(h.source(), h.kind(), 1)
	if len(taken) == 0 {
		return queue.Item{}, cmp.Or(err, queue.ErrEmpty)
	}
	return taken[0], nil
}

// move is a pop and a push, of which both happen or neither.
func (m *Model) move(from, to Handle) (moved queue.Moved[queue.Item], err error) {
	after := m.Clone()
	item, err := after.pop(from)
	if err != nil {
		return moved, err
	}
	if _, exists := after.keys[to.Key]; !exists && from.Key == to.Key {
		after.keys[to.Key] = value{to.kind(), nil, m.keys[to.Key].deadline}
	}
	pushed, err := after.push(to, queue.Always, []queue.Item{item})
	if err != nil {
		return moved, err
	}
	m.keys = after.keys
	return queue.Moved[queue.Item]{Value: item, Evicted: pushed.Evicted}, nil
}

// remove takes out the first count items that match, the last -count, or all if count is 0.
func (m *Model) remove(key string, kind engine.Kind, count int, match func(queue.Item) bool) (removed int, err error) {
	items, err := m.get(key, kind)
	if err != nil {
		return 0, err
	}
	if count < 0 {
		slices.Reverse(items)
	}
	var kept []queue.Item
	for _, item := range items {
		if match(item) && (count == 0 || removed < max(count, -count)) {
			removed++
		} else {
			kept = append(kept, item)
		}
	}
	if count < 0 {
		slices.Reverse(kept)
	}
	m.set(key, kind, kept)
	return removed, nil
}

func (m *Model) delete(key string) bool {
	_, ok := m.keys[key]
	delete(m.keys, key)
	return ok
}

// setDeadline reports whether the key exists.
func (m *Model) setDeadline(key string, deadline int64) bool {
	v, ok := m.keys[key]
	if ok {
		v.deadline = deadline
		m.keys[key] = v
		m.expire()
	}
	return ok
}

func (m *Model) ttl(key string) time.Duration {
	switch v, ok := m.keys[key]; {
	case !ok:
		return queue.NoKey
	case v.deadline == 0:
		return queue.NoExpiry
	default:
		return time.Duration(v.deadline-m.now()) * time.Millisecond
	}
}
