package keyspace

import "github.com/fastrq/fastrq-embedded/list"

// Usage estimates, in bytes, where the keys and their values are.
type Usage struct {
	Resident int // in memory for good
	Pageable int // in memory until the next checkpoint
	Paged    int // in pages
}

func (u *Usage) add(other Usage, sign int) {
	u.Resident += sign * other.Resident
	u.Pageable += sign * other.Pageable
	u.Paged += sign * other.Paged
}

// A ledger keeps the total Usage. A change only marks its entry as stale, so that
// the sums cost the hot path nothing until somebody asks for them.
type ledger struct {
	total Usage
	stale []*Entry
}

func (l *ledger) markStale(e *Entry) {
	if !e.inStale {
		e.inStale, l.stale = true, append(l.stale, e)
	}
}

// Usage returns the total, in time proportional to the keys changed since the last call.
func (ks *Keyspace) Usage() Usage {
	for _, e := range ks.stale {
		ks.total.add(e.usage, -1)
		e.usage, e.inStale = ks.weigh(e), false
		ks.total.add(e.usage, +1)
		if ks.undoing() {
			ks.onUndo(func() { ks.markStale(e) })
		}
	}
	ks.stale = emptied(ks.stale)
	return ks.total
}

func (ks *Keyspace) weigh(e *Entry) (u Usage) {
	if l := e.List(); ks.pager != nil {
		u.Paged = l.Paged()
		u.Pageable = max(l.Size()-l.Paged()-2*list.MaxInline, 0)
	}
	u.Resident = e.Footprint() - u.Paged - u.Pageable
	return u
}

// Cached returns the bytes of pages that are in memory.
func (ks *Keyspace) Cached() int {
	if ks.pager == nil {
		return 0
	}
	return ks.pager.cache.bytes()
}
