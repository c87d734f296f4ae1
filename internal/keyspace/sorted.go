package keyspace

import (
	"iter"
	"strings"

	"github.com/fastrq/fastrq-embedded/zset"
)

type sortedValue struct {
	zset.Set
	history
}

func newSortedValue() value         { return new(sortedValue) }
func (v *sortedValue) clone() value { return &sortedValue{*v.Clone(), v.fork()} }

func (v *sortedValue) footprint() int {
	const perItem = 64
	return v.Size() + perItem*v.Len()
}

func (v *sortedValue) reset() bool {
	v.forget()
	return true
}

var noSortedSet zset.Set

// SortedSet returns the sorted set of an entry that has one, or else an empty
// set. It is for reading only.
func (e *Entry) SortedSet() *zset.Set {
	if e.Kind() != SortedSet {
		return &noSortedSet
	}
	return &e.value.(*sortedValue).Set
}

// Put adds item to the sorted set of e, which it creates if e is vacant, or
// gives its value a new score. It reports whether the value is new.
func (ks *Keyspace) Put(e *Entry, item zset.Item) (added bool) {
	if e.kind == None {
		ks.create(e, SortedSet)
	}
	v := e.value.(*sortedValue)
	ks.preserve(e)
	old, existed := v.Put(item)
	if existed && old == item.Score {
		return false
	}
	if !existed {
		ks.count(e, 1, 0)
	}
	if ks.record(e, opPut) {
		ks.recordOperands(&v.history, appendItem(ks.effects, item))
	}
	if ks.undoing() {
		value := strings.Clone(item.Value)
		ks.onUndo(func() {
			if existed {
				v.Put(zset.Item{Value: value, Score: old})
			} else {
				v.Remove(value)
			}
		})
	}
	return !existed
}

func appendItem(buf []byte, item zset.Item) []byte {
	return appendFloat(appendString(buf, item.Value), item.Score)
}

func replayPut(ks *Keyspace, e *Entry, d *decoder) {
	if item := (zset.Item{Value: d.string(), Score: d.float()}); d.require(e.kind == None || e.kind == SortedSet) {
		ks.Put(e, item)
	}
}

// RemoveValue takes value out of the sorted set of e, and reports whether it was
// there. e may be vacant.
func (ks *Keyspace) RemoveValue(e *Entry, value string) bool {
	if !e.Exists() {
		return false
	}
	ks.preserve(e)
	item, ok := e.SortedSet().Remove(value)
	if !ok {
		return false
	}
	v := e.value.(*sortedValue)
	if ks.record(e, opRemoveValue) {
		ks.recordOperands(&v.history, appendString(ks.effects, value))
	}
	ks.count(e, 0, 1)
	ks.removed(e, v, item)
	return true
}

func replayRemoveValue(ks *Keyspace, e *Entry, d *decoder) {
	if value := d.string(); !d.failed {
		d.require(ks.RemoveValue(e, value))
	}
}

// RemoveRanks takes n items, at least one, out of the sorted set of e, from rank
// upward.
func (ks *Keyspace) RemoveRanks(e *Entry, rank, n int) {
	v := e.value.(*sortedValue)
	if ks.record(e, opRemoveRanks) {
		ks.recordOperands(&v.history, appendInt(appendInt(ks.effects, rank), n))
	}
	ks.count(e, 0, n)
	if n > 64 && n == v.Len() {
		ks.detach(e)
		return
	}
	for range n {
		ks.removed(e, v, v.RemoveAt(rank))
	}
}

func replayRemoveRanks(ks *Keyspace, e *Entry, d *decoder) {
	size := e.SortedSet().Len()
	rank := d.int(size)
	if n := d.int(size - rank); d.require(n > 0) {
		ks.RemoveRanks(e, rank, n)
	}
}

// removed finishes the removal of item from v, the value of e.
func (ks *Keyspace) removed(e *Entry, v *sortedValue, item zset.Item) {
	if ks.undoing() {
		ks.onUndo(func() { v.Put(item) })
	}
	if v.Len() == 0 {
		ks.vacate(e)
	}
}

func (v *sortedValue) save(c *Checkpoint) saved {
	const perItem = 10 // opcode, length and score
	return v.saveHistory(c, v.Size()+perItem*v.Len(), func() iter.Seq[[]byte] {
		return inChunks(v.Snapshot(), opPut, appendItem)
	})
}
