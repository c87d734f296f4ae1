// Package zset is a sorted set: distinct values, each with a score, ordered by
// score and then by the bytes of the value. It is a B-tree beside a hash index.
// Finding a score takes constant time, and a change or a rank logarithmic time.
//
// A Set is not safe for concurrent use. Scores must not be NaN, which has no
// place in the order, and a value must be shorter than 4 GiB.
package zset

import (
	"iter"
	"math"
	"unsafe"
)

// An Item is a value with its score.
type Item struct {
	Value string
	Score float64
}

// A Set is a sorted set. Ranks count from 0, the lowest item. The zero value is empty.
type Set struct {
	order tree
	index index
	size  int // bytes of values

	warmth uintptr // keeps the compiler from dropping the reads of warmLowest
}

// Len returns the number of items.
func (s *Set) Len() int { return s.index.len }

// Size returns the total length of the values.
func (s *Set) Size() int { return s.size }

// Score returns the score of value, if it is in the set.
func (s *Set) Score(value string) (score float64, ok bool) {
	if m := s.index.find(hashOf(value), value); m != nil {
		return m.score, true
	}
	return 0, false
}

// Put adds item, or gives its value a new score and returns the old one. The
// set keeps its own copy of the value.
func (s *Set) Put(item Item) (old float64, existed bool) {
	hash := hashOf(item.Value)
	m := s.index.find(hash, item.Value)
	if m == nil {
		m = newMember(item, hash)
		s.index.add(m)
		s.order.insert(m)
		s.size += len(item.Value)
		return 0, false
	}
	if old = m.score; old != item.Score {
		s.unorder(m)
		m.score = item.Score
		s.order.insert(m)
	}
	return old, true
}

func (s *Set) unorder(m *member) {
	item := m.item()
	s.order.remove(func(n *node) int { return n.seek(item) })
}

// Remove takes value out of the set and returns its item.
func (s *Set) Remove(value string) (item Item, ok bool) {
	m := s.index.find(hashOf(value), value)
	if m == nil {
		return Item{}, false
	}
	s.unorder(m)
	return s.forget(m), true
}

// RemoveAt takes out the item at rank, which must exist, and returns it.
func (s *Set) RemoveAt(rank int) Item {
	within := rank
	m := s.order.remove(func(n *node) (i int) {
		i, within = n.seekRank(within)
		return i
	})
	if rank == 0 && s.Len()%warmBatch == 0 {
		s.warmLowest()
	}
	return s.forget(m)
}

// warmBatch is how many members warmLowest fetches.
const warmBatch = 8

// warmLowest brings what the next pops will touch into the processor's cache. Fetched
// together, the members cost about as much as one would.
func (s *Set) warmLowest() {
	n := &s.order.root
	for !n.isLeaf() {
		n = &n.children[0]
	}
	for _, e := range n.entries[:min(len(n.entries), warmBatch)] {
		t := s.index.tableOf(e.member.hash)
		i := t.home(e.member.hash)
		s.warmth += uintptr(t.hashes[i]) + uintptr(unsafe.Pointer(t.members[i]))
	}
}

func (s *Set) forget(m *member) Item {
	s.index.remove(m)
	s.size -= int(m.size)
	return m.item()
}

// At returns the item at rank, which must exist.
func (s *Set) At(rank int) Item { return s.order.root.at(rank).item() }

// Rank returns the rank of value, if it is in the set.
func (s *Set) Rank(value string) (rank int, ok bool) {
	score, ok := s.Score(value)
	if !ok {
		return 0, false
	}
	return s.Below(Item{value, score}), true
}

// Below returns how many items are lower than item, which need not be in the set.
func (s *Set) Below(item Item) int { return s.order.root.below(item) }

// Ascend yields the item at rank and those above it. The set must not change
// meanwhile.
func (s *Set) Ascend(rank int) iter.Seq[Item] { return walk(&s.order.root, rank, +1) }

// Descend yields the item at rank and those below it. The set must not change
// meanwhile.
func (s *Set) Descend(rank int) iter.Seq[Item] { return walk(&s.order.root, rank, -1) }

// Scan visits about count items, in no order, and returns the cursor for the next
// call. Start with 0, and stop when it returns 0. The set may change between calls: a
// value that stays in it is visited once, whatever its score.
func (s *Set) Scan(cursor uint64, count int, visit func(Item)) (next uint64) {
	for count > 0 && cursor <= math.MaxUint32 && s.Len() > 0 {
		cursor = s.index.scan(uint32(cursor), func(m *member) {
			count--
			visit(m.item())
		})
	}
	if cursor > math.MaxUint32 || s.Len() == 0 {
		return 0
	}
	return cursor
}

// Snapshot returns the items as they are now, in order, in constant time.
// Another goroutine may read them while the set changes.
func (s *Set) Snapshot() iter.Seq[Item] {
	root := s.order.snapshot()
	return walk(&root, 0, +1)
}

func walk(root *node, rank, step int) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		if 0 <= rank && rank < root.count {
			root.walk(rank, step, yield)
		}
	}
}

// Clone returns an equal set.
func (s *Set) Clone() *Set {
	clone := new(Set)
	for item := range s.Ascend(0) {
		clone.Put(item)
	}
	return clone
}
