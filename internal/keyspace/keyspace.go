// Package keyspace is the deterministic state under the engine's loop: the
// keys, their values and deadlines, and the few primitive changes from which
// every operation is built.
//
// Each primitive does all the bookkeeping for its change. It appends an effect
// to the journal, notes how to undo itself while a savepoint is open, and marks
// its key for the next checkpoint and for whoever has pinned it. Recovery calls
// the same primitives, so it needs no clock and knows no command.
//
// A checkpoint moves the elements of long lists to pages, which are read back when
// they are needed, or ahead of that by goroutines that only fill a cache.
//
// A Keyspace keeps no string that it is given. It is not safe for concurrent use.
package keyspace

import (
	"maps"
	"slices"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/scratch"
)

// Databases is the number of separate namespaces, which Redis's SELECT picks from.
const Databases = 16

// maxVacant is how many emptied keys keep their entries. A queue whose consumer
// keeps up is emptied and created again all the time, and should not pay for that.
const maxVacant = 256

// A Keyspace holds every key.
type Keyspace struct {
	recent *Entry // the last entry looked up
	clock  func() int64
	now    int64 // frozen until Settle; zero if the clock has not been read

	warmth int // keeps the compiler from dropping the reads of Warm

	journal
	undoLog
	ledger
	metering
	pager     *pager   // nil unless loaded
	changed   []*Entry // pinned entries that changed
	vacated   []*Entry // entries that may now be useless
	deadlines deadlineHeap
	spares    [kindCount][]value // emptied values, for reuse
	stored    storedState

	databases [Databases]database
}

type database struct {
	entries  map[string]*Entry
	peak     int      // the most that entries has held
	live     []*Entry // those with a value, in a slice so that a scan can have a cursor
	expiring int
}

// An Entry is the state of one key. It is vacant when the key does not exist.
// A nil *Entry reads as a vacant one.
type Entry struct {
	// What every lookup reads comes first, to share a cache line.
	name     string
	value    value
	deadline int64 // Unix milliseconds, or zero

	db                            uint8
	kind                          Kind
	dirtyIn                       uint8 // the round in which it changed, or zero if storage is up to date
	inChanged, inVacated, inStale bool
	inStorage                     bool // the latest checkpoint has a header for it

	pins                    int32
	liveAt, heapAt, dirtyAt int32 // positions in those slices

	version uint64
	meter   *Meter
	usage   Usage // as the ledger has it
}

// Name returns the key.
func (e *Entry) Name() string { return e.name }

// DB returns the number of the key's database.
func (e *Entry) DB() int { return int(e.db) }

// Kind returns the kind of the value, or None.
func (e *Entry) Kind() Kind {
	if e == nil {
		return None
	}
	return e.kind
}

// Exists reports whether the key has a value.
func (e *Entry) Exists() bool { return e.Kind() != None }

// Len returns the number of elements in the value.
func (e *Entry) Len() int {
	if !e.Exists() {
		return 0
	}
	return e.value.Len()
}

// Footprint estimates the bytes that the key and its value take.
func (e *Entry) Footprint() int {
	const perKey = 240
	if !e.Exists() {
		return 0
	}
	return perKey + len(e.name) + e.value.footprint()
}

// Version returns a number that each change raises.
func (e *Entry) Version() uint64 { return e.version }

// New returns an empty keyspace. clock gives the time in Unix milliseconds.
func New(clock func() int64) *Keyspace { return &Keyspace{clock: clock} }

// Now returns the time, which stands still from its first use until Settle.
func (ks *Keyspace) Now() int64 {
	if ks.now == 0 {
		ks.now = ks.clock()
	}
	return ks.now
}

// Find returns the entry for a key, which may be nil or vacant. If the key's
// deadline has passed, Find deletes it first.
func (ks *Keyspace) Find(db int, name string) *Entry {
	e := ks.recent
	if e == nil || e.name != name || int(e.db) != db {
		if e = ks.databases[db].entries[name]; e == nil {
			return nil
		}
		ks.recent = e
	}
	if ks.Expired(e) {
		done := ks.done // a mere look is no write
		ks.Delete(e)
		ks.done = done
	}
	return e
}

// Ensure is Find for a key that is about to be written: it never returns nil. A
// vacant entry stays valid until Settle.
func (ks *Keyspace) Ensure(db int, name string) *Entry {
	if e := ks.Find(db, name); e != nil {
		return e
	}
	return ks.entry(db, name)
}

// entry is Ensure without regard to deadlines.
func (ks *Keyspace) entry(db int, name string) *Entry {
	d := &ks.databases[db]
	e := d.entries[name]
	if e == nil {
		if d.entries == nil {
			d.entries = map[string]*Entry{}
		}
		e = &Entry{name: strings.Clone(name), db: uint8(db)}
		d.entries[e.name] = e
		d.peak = max(d.peak, len(d.entries))
		ks.recent = e
		ks.noteVacant(e)
	}
	return e
}

// Live returns the entries of a database that have values, some of which may be
// past their deadlines. Deleting one moves the last into its place, so a walk
// from the back meets every entry that stays.
func (ks *Keyspace) Live(db int) []*Entry { return ks.databases[db].live }

// Pin keeps e valid until Unpin, and has NextChanged report its changes.
func (ks *Keyspace) Pin(e *Entry) { e.pins++ }

// Unpin undoes one Pin.
func (ks *Keyspace) Unpin(e *Entry) {
	e.pins--
	ks.noteVacant(e)
}

// Wake has NextChanged report e, as if it had changed.
func (ks *Keyspace) Wake(e *Entry) {
	if e.pins > 0 && !e.inChanged {
		e.inChanged = true
		ks.changed = append(ks.changed, e)
	}
}

// Changed reports whether NextChanged has an entry to return.
func (ks *Keyspace) Changed() bool { return len(ks.changed) > 0 }

// NextChanged returns the pinned entry that changed first and has not been
// reported since, or nil.
func (ks *Keyspace) NextChanged() *Entry {
	if len(ks.changed) == 0 {
		return nil
	}
	e := ks.changed[0]
	e.inChanged, ks.changed[0] = false, nil
	if len(ks.changed) == 1 {
		ks.changed = ks.changed[:0]
	} else {
		ks.changed = ks.changed[1:]
	}
	return e
}

// touch records that e is changing.
func (ks *Keyspace) touch(e *Entry) {
	e.version++
	ks.markStale(e)
	ks.Wake(e)
	if e.dirtyIn != ks.stored.round {
		ks.preserve(e)
		ks.stored.markDirty(e)
	}
}

func (ks *Keyspace) noteVacant(e *Entry) {
	if e.kind == None && !e.inVacated {
		e.inVacated = true
		ks.vacated = append(ks.vacated, e)
	}
}

// Settle ends an atomic step: time moves again, and entries that are neither
// live nor pinned become invalid.
func (ks *Keyspace) Settle() {
	ks.now, ks.done = 0, 0
	if len(ks.vacated) > maxVacant {
		ks.sweep()
	}
}

func (ks *Keyspace) sweep() {
	ks.Usage() // so that the ledger lets go of them too
	for _, e := range ks.vacated {
		e.inVacated = false
		// An entry in storage must stay until a checkpoint has deleted its header.
		if e.kind == None && e.pins == 0 && e.meter == nil && !e.inStorage {
			ks.stored.markClean(e)
			delete(ks.databases[e.db].entries, e.name)
		}
	}
	ks.recent, ks.vacated = nil, emptied(ks.vacated)
	for i := range ks.databases {
		// A Go map never gives memory back, so a drained one is replaced.
		if d := &ks.databases[i]; d.peak > 4*maxVacant && len(d.entries) <= d.peak/8 {
			smaller := make(map[string]*Entry, len(d.entries))
			maps.Copy(smaller, d.entries)
			d.entries, d.peak = smaller, len(smaller)
		}
	}
}

// emptied returns s with no elements, keeping its array unless that is large.
func emptied[T any](s []T) []T { return scratch.Emptied(s, 1024) }

// withoutLast returns s less its last element, in a smaller array once most of the
// array is unused.
func withoutLast[T any](s []T) []T {
	n := len(s) - 1
	if clear(s[n:]); cap(s) > 1024 && n < cap(s)/4 {
		return slices.Clone(s[:n])
	}
	return s[:n]
}
