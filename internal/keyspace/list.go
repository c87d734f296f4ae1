package keyspace

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/fastrq/fastrq-embedded/list"
)

type listValue struct{ list.List }

func newListValue() value           { return new(listValue) }
func (v *listValue) clone() value   { return &listValue{*v.Clone()} }
func (v *listValue) reset() bool    { return true }
func (v *listValue) footprint() int { return v.Size() + v.Overhead() }

var noList list.List

// List returns the list of an entry that has one, or else an empty list. It is
// for reading only.
func (e *Entry) List() *list.List {
	if e.Kind() != List {
		return &noList
	}
	return &e.value.(*listValue).List
}

// Push adds value to the list of e, which it creates if e is vacant.
func (ks *Keyspace) Push(e *Entry, end list.End, value string) {
	if e.kind == None {
		ks.create(e, List)
	}
	if ks.record(e, opPushFront+opcode(end)) {
		ks.effects = appendString(ks.effects, value)
	}
	ks.count(e, 1, 0)
	l := e.List()
	l.Push(end, value)
	if ks.undoing() {
		ks.onUndo(func() { l.Drop(end, 1) })
	}
}

func replayPush(end list.End) replayer {
	return func(ks *Keyspace, e *Entry, d *decoder) {
		if value := d.string(); d.require(e.kind == None || e.kind == List) {
			ks.Push(e, end, value)
		}
	}
}

// Pop removes and returns the element at an end of the list of e, which must
// exist.
func (ks *Keyspace) Pop(e *Entry, end list.End) string {
	if ks.record(e, opDropFront+opcode(end)) {
		ks.effects = appendInt(ks.effects, 1)
	}
	ks.count(e, 0, 1)
	l := e.List()
	value := l.Pop(end)
	if ks.undoing() {
		ks.undoPop(l, end, value)
	}
	if l.Len() == 0 {
		ks.vacate(e)
	}
	return value
}

func (ks *Keyspace) undoPop(l *list.List, end list.End, value string) {
	ks.onUndo(func() { l.Push(end, value) })
}

// Drop removes n elements, from one to all, from an end of the list of e.
func (ks *Keyspace) Drop(e *Entry, end list.End, n int) {
	if ks.record(e, opDropFront+opcode(end)) {
		ks.effects = appendInt(ks.effects, n)
	}
	ks.count(e, 0, n)
	l := e.List()
	if ks.undoing() && !ks.undoByClone(l, n) {
		for range n {
			ks.undoPop(l, end, l.Pop(end))
		}
	} else {
		l.Drop(end, n)
	}
	if l.Len() == 0 {
		ks.vacate(e)
	}
}

// undoByClone arranges to undo the removal of n elements by keeping a clone, if
// that costs less than keeping the elements.
func (ks *Keyspace) undoByClone(l *list.List, n int) bool {
	const perUndo = 64
	if n*(perUndo+l.Size()/l.Len()) < l.Overhead()+16<<10 {
		return false
	}
	clone := l.Clone()
	ks.onUndo(func() { *l = *clone })
	return true
}

func replayDrop(end list.End) replayer {
	return func(ks *Keyspace, e *Entry, d *decoder) {
		if n := d.int(e.List().Len()); d.require(n > 0) {
			ks.Drop(e, end, n)
		}
	}
}

// Insert puts value at index i of the list of e, which must exist.
func (ks *Keyspace) Insert(e *Entry, i int, value string) {
	if ks.record(e, opInsert) {
		ks.effects = appendString(appendInt(ks.effects, i), value)
	}
	ks.count(e, 1, 0)
	l := e.List()
	l.Insert(i, value)
	if ks.undoing() {
		ks.onUndo(func() { l.Remove(i) })
	}
}

func replayInsert(ks *Keyspace, e *Entry, d *decoder) {
	if i, value := d.int(e.List().Len()), d.string(); d.require(e.kind == List) {
		ks.Insert(e, i, value)
	}
}

// Set replaces the element at index i of the list of e.
func (ks *Keyspace) Set(e *Entry, i int, value string) {
	if ks.record(e, opSet) {
		ks.effects = appendString(appendInt(ks.effects, i), value)
	}
	l := e.List()
	if ks.undoing() {
		old := string(l.At(i))
		ks.onUndo(func() { l.Set(i, old) })
	}
	l.Set(i, value)
}

func replaySet(ks *Keyspace, e *Entry, d *decoder) {
	if i, value := d.int(e.List().Len()-1), d.string(); !d.failed {
		ks.Set(e, i, value)
	}
}

// Remove takes elements out of the list of e. There must be at least one index,
// and they must ascend.
func (ks *Keyspace) Remove(e *Entry, indexes []int) {
	if ks.record(e, opRemove) {
		ks.effects = appendInt(ks.effects, len(indexes))
		next := 0
		for _, i := range indexes {
			ks.effects, next = appendInt(ks.effects, i-next), i+1
		}
	}
	ks.count(e, 0, len(indexes))
	l := e.List()
	if ks.undoing() && !ks.undoByClone(l, len(indexes)) {
		for _, i := range slices.Backward(indexes) {
			old := string(l.At(i))
			ks.onUndo(func() { l.Insert(i, old) })
		}
	}
	if l.Remove(indexes...); l.Len() == 0 {
		ks.vacate(e)
	}
}

func replayRemove(ks *Keyspace, e *Entry, d *decoder) {
	indexes := make([]int, d.int(len(d.data)))
	next := 0
	for j := range indexes {
		indexes[j] = next + d.int(e.List().Len()-1-next)
		next = indexes[j] + 1
	}
	if d.require(len(indexes) > 0) {
		ks.Remove(e, indexes)
	}
}

// save pages the list out, and puts its runs in the header.
func (v *listValue) save(c *Checkpoint) saved {
	runs := v.PageOut(c.pager)
	var parts []span
	for _, r := range runs {
		if r.First != 0 {
			parts = append(parts, spanOf(r))
		}
	}
	return saved{parts, func(buf []byte) []byte {
		for _, r := range runs {
			buf = append(appendInt(appendInt(binary.AppendUvarint(buf, r.First), r.Count), r.Size), r.Data...)
		}
		return buf
	}}
}

func (v *listValue) load(ks *Keyspace, _ *Entry, header *decoder, _ Source) (parts []span, err error) {
	for header.more() {
		r := list.Run{First: header.uint(maxID), Count: header.int(math.MaxInt32), Size: header.int(math.MaxInt32)}
		if r.First == 0 {
			r.Data = slices.Clone(header.take(r.Size))
		} else {
			parts = append(parts, spanOf(r))
			header.require(spanOf(r).to <= ks.stored.nextID)
		}
		header.require(v.Append(r, ks.pager) == nil)
	}
	return parts, nil
}
