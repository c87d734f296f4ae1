package engine

import (
	"iter"
	"math"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/zset"
)

// growSorted is grow for items, unless they only give values of e new scores.
func (tx *Tx) growSorted(e *keyspace.Entry, items ...queue.Item) error {
	err := tx.grow(e.Name(), sizeOfItems(items))
	for i := 0; err != nil && i < len(items); i++ {
		if _, present := e.SortedSet().Score(items[i].Value); !present {
			return err
		}
	}
	return nil
}

// ZAdd adds items to a sorted set, or gives their values new scores, and returns
// how many values are new.
func (tx *Tx) ZAdd(key string, items ...queue.Item) (int, error) {
	added, _, err := tx.ZAddIf(key, 0, items...)
	return added, err
}

// A When is a set of conditions, all of which must hold for a score or a
// deadline to be written. They are Redis's NX, XX, GT and LT.
type When uint8

// The conditions. IfGreater and IfLess do not keep a value from being added,
// and take a key with no deadline to have an infinite one.
const (
	IfMissing When = 1 << iota
	IfPresent
	IfGreater
	IfLess
)

// allows reports whether next may replace old, which need not be present.
func allows[T int64 | float64](when When, old, next T, present bool) bool {
	if !present {
		return when&IfPresent == 0
	}
	return when&IfMissing == 0 && (when&IfGreater == 0 || next > old) && (when&IfLess == 0 || next < old)
}

// ZAddIf is ZAdd for the items that pass when. It also returns how many values
// got a different score.
func (tx *Tx) ZAddIf(key string, when When, items ...queue.Item) (added, updated int, err error) {
	if err := queue.ValidateItems(items...); err != nil {
		return 0, 0, err
	}
	e, err := tx.write(key, keyspace.SortedSet)
	if err == nil && when&IfPresent == 0 {
		err = tx.growSorted(e, items...)
	}
	if err != nil {
		return 0, 0, err
	}
	for _, item := range items {
		if when != 0 {
			if old, present := e.SortedSet().Score(item.Value); !allows(when, old, item.Score, present) {
				continue
			}
		}
		if before := e.Version(); tx.put(e, item) {
			added++
		} else if e.Version() != before {
			updated++
		}
	}
	return added, updated, nil
}

// ZIncrBy adds by to the score of value, which starts at 0, and returns the sum.
func (tx *Tx) ZIncrBy(key, value string, by float64) (float64, error) {
	score, _, err := tx.ZIncrByIf(key, 0, value, by)
	return score, err
}

// ZIncrByIf is ZIncrBy if the sum passes when, and reports whether it did.
func (tx *Tx) ZIncrByIf(key string, when When, value string, by float64) (score float64, ok bool, err error) {
	if err := queue.ValidateItems(queue.Item{Value: value, Score: by}); err != nil {
		return 0, false, err
	}
	e, err := tx.write(key, keyspace.SortedSet)
	if err != nil {
		return 0, false, err
	}
	old, present := e.SortedSet().Score(value)
	if score = by; present {
		score += old
	}
	switch {
	case math.IsNaN(score) && when&IfMissing == 0:
		return 0, false, queue.ErrNaN
	case !allows(when, old, score, present):
		return 0, false, nil
	}
	item := queue.Item{Value: value, Score: score}
	if err := tx.growSorted(e, item); err != nil {
		return 0, false, err
	}
	tx.put(e, item)
	return score, true, nil
}

// ZRem removes values from a sorted set, and returns how many were in it.
func (tx *Tx) ZRem(key string, values ...string) (removed int, err error) {
	e, err := tx.read(key, keyspace.SortedSet)
	for _, value := range values {
		if e.Exists() && tx.keys.RemoveValue(e, value) {
			removed++
		}
	}
	return removed, err
}

// ZPop removes and returns the item at an end of a sorted set, queue.Front being
// the lowest, or returns queue.ErrEmpty.
func (tx *Tx) ZPop(from queue.Source) (queue.Item, error) {
	e, err := tx.source(from, keyspace.SortedSet)
	if err != nil {
		return queue.Item{}, err
	}
	rank := int(from.End) * (e.Len() - 1)
	item := e.SortedSet().At(rank)
	tx.keys.RemoveRanks(e, rank, 1)
	return queue.Item(item), nil
}

// ZPopN pops up to n items from an end of a sorted set.
func (tx *Tx) ZPopN(from queue.Source, n int) ([]queue.Item, error) {
	e, n, err := tx.sourceOf(n, from, keyspace.SortedSet)
	if n == 0 {
		return nil, err
	}
	lowest := int(from.End) * (e.Len() - n)
	items := itemsOf(e.SortedSet(), lowest, n, from.End == queue.Back)
	tx.keys.RemoveRanks(e, lowest, n)
	return items, nil
}

// itemsOf returns the n items from rank lowest up, in either order.
func itemsOf(set *zset.Set, lowest, n int, reverse bool) []queue.Item {
	switch {
	case n == 0:
		return nil
	case reverse:
		return collect(set.Descend(lowest+n-1), n)
	}
	return collect(set.Ascend(lowest), n)
}

// collect returns the first n items, at least one.
func collect(items iter.Seq[zset.Item], n int) []queue.Item {
	collected := make([]queue.Item, 0, n)
	for item := range items {
		if collected = append(collected, queue.Item(item)); len(collected) == n {
			break
		}
	}
	return collected
}

// ZCard returns the number of items in a sorted set.
func (tx *Tx) ZCard(key string) (int, error) {
	e, err := tx.read(key, keyspace.SortedSet)
	return e.Len(), err
}

// ZScore returns the score of value, if it is in the sorted set.
func (tx *Tx) ZScore(key, value string) (score float64, ok bool, err error) {
	e, err := tx.read(key, keyspace.SortedSet)
	score, ok = e.SortedSet().Score(value)
	return score, ok, err
}

// ZRank returns the rank of value in a sorted set, from 0 for the lowest, or -1
// if it is absent.
func (tx *Tx) ZRank(key, value string) (int, error) {
	e, err := tx.read(key, keyspace.SortedSet)
	if rank, ok := e.SortedSet().Rank(value); ok {
		return rank, nil
	}
	return -1, err
}

// ZIndexOf returns ZRank of each value.
func (tx *Tx) ZIndexOf(key string, values ...string) ([]int, error) {
	_, err := tx.read(key, keyspace.SortedSet)
	if err != nil {
		return nil, err
	}
	ranks := make([]int, len(values))
	for i, value := range values {
		ranks[i], _ = tx.ZRank(key, value) // the key is known to be right
	}
	return ranks, nil
}

// spanned returns the lowest rank and the number of the items that span picks.
func (tx *Tx) spanned(key string, span Span) (e *keyspace.Entry, lowest, n int, err error) {
	if err := span.check(); err != nil {
		return nil, 0, 0, err
	}
	e, err = tx.read(key, keyspace.SortedSet)
	lowest, n = span.resolve(e.SortedSet())
	return e, lowest, n, err
}

// ZRange returns the items of a sorted set that span picks.
func (tx *Tx) ZRange(key string, span Span) ([]queue.Item, error) {
	e, lowest, n, err := tx.spanned(key, span)
	return itemsOf(e.SortedSet(), lowest, n, span.reverse), err
}

// ZCount returns how many items ZRange would.
func (tx *Tx) ZCount(key string, span Span) (int, error) {
	_, _, n, err := tx.spanned(key, span)
	return n, err
}

// ZRemRange removes the items that ZRange would return, and returns how many.
func (tx *Tx) ZRemRange(key string, span Span) (int, error) {
	e, lowest, n, err := tx.spanned(key, span)
	if n > 0 {
		tx.keys.RemoveRanks(e, lowest, n)
	}
	return n, err
}

// ZTrim keeps only the items with ranks from start to stop, both included.
func (tx *Tx) ZTrim(key string, start, stop int) error {
	e, lowest, n, err := tx.spanned(key, Ranks(start, stop))
	if above := e.Len() - lowest - n; above > 0 {
		tx.keys.RemoveRanks(e, lowest+n, above)
	}
	if lowest > 0 {
		tx.keys.RemoveRanks(e, 0, lowest)
	}
	return err
}
