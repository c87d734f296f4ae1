package engine

import (
	"context"
	"slices"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
)

// A Need is what a blocked call waits for on one key: an element, room for some
// under a cap, or an item that is due.
type Need struct {
	key       string
	kind      keyspace.Kind
	cap, room int  // zero to wait for an element
	timed     bool // the element's score is a time, which must have come
}

// Element is the need for a key to be of a kind, and so to have an element.
func Element(key string, kind Kind) Need { return Need{key: key, kind: keyspace.Kind(kind)} }

// Due is the need for a sorted set to have a score that, read as Unix milliseconds,
// is not in the future.
func Due(key string) Need { return Need{key: key, kind: keyspace.SortedSet, timed: true} }

func (n Need) metBy(e *keyspace.Entry, ks *keyspace.Keyspace) bool {
	switch {
	case n.timed:
		return e.Kind() == n.kind && dueAt(e) <= ks.Now()
	case n.cap == 0:
		return e.Kind() == n.kind
	}
	return e.Kind() != n.kind || e.Len()+n.room <= n.cap
}

// An attempt tries a call. It returns nothing if the call is over, and otherwise
// the needs of which any one is worth another attempt.
type attempt func(*Tx) []Need

// A Waiter is a blocked call.
type Waiter struct {
	attempt attempt
	index   int      // of the database
	arrival uint64   // older waiters have lower numbers
	places  []*place // one for each need; none once the wait is over
	wake    func(Ticket)
}

// A line is the waiters with like needs on one key, oldest first. Each kind and
// cap has its own, so that only the head of a line is ever worth trying.
type line struct {
	entry      *keyspace.Entry
	head, tail *place

	// A line with timed needs is in the alarm's heap for as long as it exists.
	due    int64
	heapAt int
}

type place struct {
	Need
	waiter     *Waiter
	line       *line
	prev, next *place
}

// waiters holds every blocked call.
type waiters struct {
	count    int
	arrivals uint64
	lines    map[*keyspace.Entry][]*line
	serving  *Waiter   // the one whose attempt is running, if any
	served   []*Waiter // to be woken when the turn ends
}

// await makes the attempt, and again each time one of its needs is met, until it
// succeeds or ctx ends.
func (db *DB) await(ctx context.Context, try attempt) error {
	woken := make(chan Ticket, 1)
	w, err := call(ctx, db, func(tx *Tx) (*Waiter, error) {
		if needs := try(tx); len(needs) > 0 {
			return tx.block(needs, try, func(t Ticket) { woken <- t }), nil
		}
		return nil, nil
	})
	if err != nil || w == nil {
		return err // an engine that fails lets go of its waiters
	}
	select {
	case t := <-woken:
		return t.Wait()
	case <-ctx.Done():
	}
	// The writer decides between delivery and cancellation.
	db.exclusively(func() {
		if len(w.places) > 0 {
			db.withdraw(w)
			db.settle()
			w.wake(refusal(ctx.Err()))
		}
	})
	return (<-woken).Wait()
}

// block makes a waiter of a call whose first attempt has returned needs.
func (tx *Tx) block(needs []Need, try attempt, wake func(Ticket)) *Waiter {
	ws := &tx.db.waiters
	ws.arrivals++
	w := &Waiter{attempt: try, index: tx.index, arrival: ws.arrivals, wake: wake}
	tx.db.link(w, needs)
	return w
}

func (db *DB) withdraw(w *Waiter) {
	for _, p := range w.places {
		db.keys.Wake(p.line.entry) // the next in line may need less
	}
	db.unlink(w)
}

func (ws *waiters) line(e *keyspace.Entry, n Need) *line {
	for _, l := range ws.lines[e] {
		if l.head.kind == n.kind && l.head.cap == n.cap && l.head.timed == n.timed {
			return l
		}
	}
	return nil
}

// yields reports whether the running call must leave n, on e, to an older waiter.
func (ws *waiters) yields(e *keyspace.Entry, n Need) bool {
	if ws.count == 0 {
		return false
	}
	l := ws.line(e, n)
	return l != nil && (ws.serving == nil || l.head.waiter.arrival < ws.serving.arrival)
}

func (db *DB) link(w *Waiter, needs []Need) {
	ws := &db.waiters
	if ws.lines == nil {
		ws.lines = map[*keyspace.Entry][]*line{}
	}
	ws.count++
	for _, n := range needs {
		e := db.keys.Ensure(w.index, n.key)
		n.key = e.Name() // the caller's may be part of a large buffer
		l := ws.line(e, n)
		if l == nil {
			l = &line{entry: e}
			ws.lines[e] = append(ws.lines[e], l)
			db.keys.Pin(e)
			if n.timed {
				db.addTimed(l)
			}
		}
		p := &place{Need: n, waiter: w, line: l}
		l.insert(p)
		w.places = append(w.places, p)
	}
}

func (db *DB) unlink(w *Waiter) {
	ws := &db.waiters
	for _, p := range w.places {
		if l := p.line; l.remove(p) {
			if ws.lines[l.entry] = slices.DeleteFunc(ws.lines[l.entry], func(other *line) bool { return other == l }); len(ws.lines[l.entry]) == 0 {
				delete(ws.lines, l.entry)
			}
			db.keys.Unpin(l.entry)
			if p.timed {
				db.removeTimed(l)
			}
		}
	}
	w.places = w.places[:0]
	ws.count--
}

// insert puts p in its place by age. That is the tail, unless a move that had an
// element to wait for now needs room, or the reverse.
func (l *line) insert(p *place) {
	for p.prev = l.tail; p.prev != nil && p.prev.waiter.arrival > p.waiter.arrival; {
		p.next, p.prev = p.prev, p.prev.prev
	}
	*l.after(p.prev), *l.before(p.next) = p, p
}

// remove takes p out, and reports whether that empties the line.
func (l *line) remove(p *place) bool {
	*l.after(p.prev), *l.before(p.next) = p.next, p.prev
	return l.head == nil
}

func (l *line) after(p *place) **place {
	if p == nil {
		return &l.head
	}
	return &p.next
}

func (l *line) before(p *place) **place {
	if p == nil {
		return &l.tail
	}
	return &p.prev
}

// serveWaiters gives the waiters on each changed key their attempts, oldest
// first, for as long as any of them has its need met.
func (db *DB) serveWaiters() {
	ws := &db.waiters
	for e := db.keys.NextChanged(); e != nil; e = db.keys.NextChanged() {
		for w := db.oldestReady(e); w != nil; w = db.oldestReady(e) {
			w = db.firstBefore(w)
			ws.serving = w
			db.unlink(w)
			db.tx.index = w.index
			if needs := w.attempt(&db.tx); len(needs) > 0 {
				db.link(w, needs)
			} else {
				ws.served = append(ws.served, w)
			}
		}
		for _, l := range ws.lines[e] {
			if l.head.timed {
				db.retime(l, dueAt(e))
			}
		}
		db.fireWatches(e)
	}
	ws.serving, db.tx.index = nil, 0
}

// firstBefore returns w, unless an older waiter is ready on another of its keys.
// That one goes first, so that w can choose among all that is left.
func (db *DB) firstBefore(w *Waiter) *Waiter {
	for _, p := range w.places {
		if head := p.line.head; head.waiter != w && head.metBy(p.line.entry, db.keys) {
			return db.firstBefore(head.waiter)
		}
	}
	return w
}

func (db *DB) oldestReady(e *keyspace.Entry) (oldest *Waiter) {
	for _, l := range db.waiters.lines[e] {
		if w := l.head.waiter; l.head.metBy(e, db.keys) && (oldest == nil || w.arrival < oldest.arrival) {
			oldest = w
		}
	}
	return oldest
}

// release wakes the waiters that were served in the turn that has the ticket t.
func (ws *waiters) release(t Ticket) {
	for _, w := range ws.served {
		w.wake(t)
	}
	clear(ws.served)
	ws.served = ws.served[:0]
}

func (ws *waiters) failAll(err error) {
	t := refusal(err)
	for _, lines := range ws.lines {
		for _, l := range lines {
			for p := l.head; p != nil; p = p.next {
				if w := p.waiter; len(w.places) > 0 {
					w.places = nil
					w.wake(t)
				}
			}
		}
	}
	*ws = waiters{}
}
