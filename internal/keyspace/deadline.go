package keyspace

import (
	"container/heap"
	"encoding/binary"
	"math"
)

// Deadline returns when the key expires, in Unix milliseconds, or zero.
func (e *Entry) Deadline() int64 { return e.deadline }

// Expired reports whether the deadline of e has passed.
func (ks *Keyspace) Expired(e *Entry) bool { return e.deadline != 0 && e.deadline <= ks.Now() }

// Expiring returns how many keys of a database have deadlines.
func (ks *Keyspace) Expiring(db int) int { return ks.databases[db].expiring }

// SetDeadline sets the deadline of a key that exists. Zero removes it.
func (ks *Keyspace) SetDeadline(e *Entry, deadline int64) {
	if ks.record(e, opDeadline) {
		ks.effects = binary.AppendUvarint(ks.effects, uint64(deadline))
	}
	ks.schedule(e, deadline)
}

func replayDeadline(ks *Keyspace, e *Entry, d *decoder) {
	if deadline := d.uint(math.MaxInt64); d.require(e.Exists()) {
		ks.SetDeadline(e, int64(deadline))
	}
}

func (ks *Keyspace) schedule(e *Entry, deadline int64) {
	old := e.deadline
	if old == deadline {
		return
	}
	e.deadline = deadline
	switch {
	case old == 0:
		heap.Push(&ks.deadlines, e)
		ks.databases[e.db].expiring++
	case deadline == 0:
		heap.Remove(&ks.deadlines, int(e.heapAt))
		ks.databases[e.db].expiring--
	case deadline < old:
		ks.deadlines.review(e)
	}
	if ks.undoing() {
		ks.onUndo(func() { ks.schedule(e, old) })
	}
}

// NextDeadline returns when Expire next has work, or zero if no key has a deadline.
func (ks *Keyspace) NextDeadline() int64 {
	if len(ks.deadlines) == 0 {
		return 0
	}
	return ks.deadlines[0].at
}

// Expire deletes keys whose deadlines have passed, and looks at no more than limit.
func (ks *Keyspace) Expire(limit int) {
	for ; limit > 0 && len(ks.deadlines) > 0 && ks.deadlines[0].at <= ks.Now(); limit-- {
		if e := ks.deadlines[0].entry; ks.Expired(e) {
			ks.Delete(e)
		} else {
			ks.deadlines.review(e)
		}
	}
}

// A reminder is when to look at an entry: at its deadline, or before. So renewing a
// key, which locks and heartbeats do all the time, leaves the heap alone.
type reminder struct {
	at    int64
	entry *Entry
}

// A deadlineHeap has a reminder for each entry with a deadline, the earliest first.
type deadlineHeap []reminder

// review sets the reminder of e to its deadline.
func (h *deadlineHeap) review(e *Entry) {
	(*h)[e.heapAt].at = e.deadline
	heap.Fix(h, int(e.heapAt))
}

func (h *deadlineHeap) Len() int           { return len(*h) }
func (h *deadlineHeap) Less(i, j int) bool { return (*h)[i].at < (*h)[j].at }

func (h *deadlineHeap) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].entry.heapAt, s[j].entry.heapAt = int32(i), int32(j)
}

func (h *deadlineHeap) Push(x any) {
	e := x.(*Entry)
	e.heapAt = int32(len(*h))
	*h = append(*h, reminder{e.deadline, e})
}

func (h *deadlineHeap) Pop() any {
	*h = withoutLast(*h)
	return nil
}
