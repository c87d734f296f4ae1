// Package zset is a sorted set: distinct values, each with a score, ordered by
// score and then by the bytes of the value. It is a B-tree beside a map.
//
// A Set is not safe for concurrent use. Scores must not be NaN, which has no
// place in the order.
package zset

import (
	"iter"
	"maps"
	"sort"
	"strings"

	"github.com/tidwall/btree"
)

// An Item is a value with its score.
type Item struct {
	Value string
	Score float64
}

func less(a, b Item) bool {
	return a.Score < b.Score || a.Score == b.Score && a.Value < b.Value
}

// A Set is a sorted set. Ranks count from 0, the lowest item.
type Set struct {
	order  *btree.BTreeG[Item]
	scores map[string]float64
	size   int // bytes of values
	peak   int // the most entries that scores has held
}

// New returns an empty set.
func New() *Set {
	return &Set{
		order:  btree.NewBTreeGOptions(less, btree.Options{NoLocks: true}),
		scores: map[string]float64{},
	}
}

// Len returns the number of items.
func (s *Set) Len() int { return len(s.scores) }

// Size returns the total length of the values.
func (s *Set) Size() int { return s.size }

// Score returns the score of value, if it is in the set.
func (s *Set) Score(value string) (score float64, ok bool) {
	score, ok = s.scores[value]
	return score, ok
}

// Put adds item, or gives its value a new score and returns the old one. The
// set keeps its own copy of the value.
func (s *Set) Put(item Item) (old float64, existed bool) {
	if old, existed = s.scores[item.Value]; existed {
		moved, _ := s.order.Delete(Item{item.Value, old})
		item.Value = moved.Value
	} else {
		item.Value = strings.Clone(item.Value)
		s.size += len(item.Value)
	}
	s.scores[item.Value] = item.Score
	s.order.Set(item)
	s.peak = max(s.peak, len(s.scores))
	return old, existed
}

// Remove takes value out of the set and returns its item.
func (s *Set) Remove(value string) (item Item, ok bool) {
	score, ok := s.scores[value]
	if ok {
		item, _ = s.order.Delete(Item{value, score})
		s.forget(value)
	}
	return item, ok
}

// RemoveAt takes out the item at rank, which must exist, and returns it.
func (s *Set) RemoveAt(rank int) Item {
	var item Item
	switch rank {
	case 0:
		item, _ = s.order.PopMin()
	case s.Len() - 1:
		item, _ = s.order.PopMax()
	default:
		item, _ = s.order.DeleteAt(rank)
	}
	s.forget(item.Value)
	return item
}

func (s *Set) forget(value string) {
	delete(s.scores, value)
	s.size -= len(value)
	// A Go map never gives memory back, so a drained one is replaced.
	if s.peak > 64 && len(s.scores) <= s.peak/16 {
		smaller := make(map[string]float64, len(s.scores))
		maps.Copy(smaller, s.scores)
		s.scores, s.peak = smaller, len(smaller)
	}
}

// At returns the item at rank, which must exist.
func (s *Set) At(rank int) Item {
	item, _ := s.order.GetAt(rank)
	return item
}

// Rank returns the rank of value, if it is in the set.
func (s *Set) Rank(value string) (rank int, ok bool) {
	score, ok := s.scores[value]
	if !ok {
		return 0, false
	}
	return s.Search(func(item Item) bool { return !less(item, Item{value, score}) }), true
}

// Search returns the lowest rank whose item has reached a bound, or Len() if
// none has. Once reached is true of an item, it must be of all higher ones.
func (s *Set) Search(reached func(Item) bool) int {
	// Queues mostly ask about their ends.
	if lowest, ok := s.order.Min(); !ok || reached(lowest) {
		return 0
	}
	if highest, _ := s.order.Max(); !reached(highest) {
		return s.Len()
	}
	return sort.Search(s.Len(), func(rank int) bool { return reached(s.At(rank)) })
}

// Ascend yields the item at rank and those above it. The set must not change
// meanwhile.
func (s *Set) Ascend(rank int) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		if pivot, ok := s.order.GetAt(rank); ok {
			s.order.Ascend(pivot, yield)
		}
	}
}

// Descend yields the item at rank and those below it. The set must not change
// meanwhile.
func (s *Set) Descend(rank int) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		if pivot, ok := s.order.GetAt(rank); ok {
			s.order.Descend(pivot, yield)
		}
	}
}

// Snapshot returns the items as they are now, in order, in constant time.
// Another goroutine may read them while the set changes.
func (s *Set) Snapshot() iter.Seq[Item] { return s.order.Copy().Scan }

// Clone returns an equal set.
func (s *Set) Clone() *Set {
	return &Set{order: s.order.Copy(), scores: maps.Clone(s.scores), size: s.size, peak: s.peak}
}
