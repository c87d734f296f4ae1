package engine

import (
	"slices"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
)

// A Watch tells a server whether a key has changed, for WATCH and for clients'
// caches. A change that was rolled back counts.
type Watch struct {
	entry   *keyspace.Entry // nil once stopped
	version uint64
	notify  func(Ticket)
}

// watches holds those that have someone to notify.
type watches struct {
	byEntry map[*keyspace.Entry][]*Watch
	fired   []*Watch // to be notified when the step ends
}

// Watch watches a key until Unwatch. If notify is not nil, the first change ends
// the watch instead, and the writer then calls notify, which must return at once.
func (t *Turn) Watch(key string, notify func(Ticket)) *Watch {
	e := t.keys.Ensure(t.index, key)
	t.keys.Pin(e)
	w := &Watch{e, e.Version(), notify}
	if ws := &t.db.watches; notify != nil {
		if ws.byEntry == nil {
			ws.byEntry = map[*keyspace.Entry][]*Watch{}
		}
		ws.byEntry[e] = append(ws.byEntry[e], w)
	}
	return w
}

// Changed reports whether the key has been written, deleted or has expired since Watch.
func (t *Turn) Changed(w *Watch) bool {
	return w.entry == nil || w.entry.Version() != w.version || t.keys.Expired(w.entry)
}

// Unwatch ends a watch, if it has not ended.
func (t *Turn) Unwatch(w *Watch) {
	if w.entry != nil {
		t.db.endWatches(w.entry, func(other *Watch) bool { return other == w })
		t.db.release(w)
	}
}

// fireWatches ends the watches that a change to e has outdated.
func (db *DB) fireWatches(e *keyspace.Entry) {
	db.endWatches(e, func(w *Watch) bool {
		if w.version == e.Version() {
			return false
		}
		db.release(w)
		db.watches.fired = append(db.watches.fired, w)
		return true
	})
}

func (db *DB) endWatches(e *keyspace.Entry, ends func(*Watch) bool) {
	if ws := &db.watches; len(ws.byEntry[e]) > 0 {
		if ws.byEntry[e] = slices.DeleteFunc(ws.byEntry[e], ends); len(ws.byEntry[e]) == 0 {
			delete(ws.byEntry, e)
		}
	}
}

func (db *DB) release(w *Watch) {
	db.keys.Unpin(w.entry)
	w.entry = nil
}

func (ws *watches) notify(t Ticket) {
	for _, w := range ws.fired {
		w.notify(t)
	}
	ws.fired = nil
}
