package keyspace

// A Kind is a type of value. The numbers are part of the stored format.
type Kind uint8

// The kinds of value. None is that of a key that does not exist.
const (
	None Kind = iota
	List
	SortedSet
	String
	Hash
	Set
	kindCount
)

// A value is what a key holds. A kind of value lives in one file, with its
// primitives, and has a row in kinds and rows in replayers.
type value interface {
	Len() int
	// footprint estimates the bytes that the value takes.
	footprint() int
	clone() value
	// save hands the parts that storage lacks to c, without copying much.
	save(c *Checkpoint) saved
	// load reads what save described into this empty value, which e holds.
	load(ks *Keyspace, e *Entry, header *decoder, from Source) ([]span, error)
	// reset makes an emptied value as good as new, if it is worth keeping.
	reset() (keep bool)
}

var kinds = [kindCount]struct {
	name string
	new  func() value
}{
	None:      {name: "none"},
	List:      {"list", newListValue},
	SortedSet: {"zset", newSortedValue},
	String:    {"string", newStringValue},
	Hash:      {"hash", newHashValue},
	Set:       {"set", newSetValue},
}

// String returns the name that Redis's TYPE gives the kind.
func (k Kind) String() string { return kinds[k].name }

const maxSpares = 16

// create gives the vacant entry e an empty value.
func (ks *Keyspace) create(e *Entry, kind Kind) {
	ks.preserve(e)
	spares := ks.spares[kind]
	if n := len(spares) - 1; n >= 0 {
		ks.attach(e, kind, spares[n])
		spares[n], ks.spares[kind] = nil, spares[:n]
		return
	}
	ks.attach(e, kind, kinds[kind].new())
}

// vacate removes e's value, which has just lost its last element.
func (ks *Keyspace) vacate(e *Entry) {
	v, kind := e.value, e.kind
	ks.detach(e)
	if !ks.undoing() {
		ks.recycle(kind, v)
	} else if len(ks.husks) < maxSpares {
		ks.husks = append(ks.husks, husk{kind, v})
	}
}

func (ks *Keyspace) recycle(kind Kind, v value) {
	if len(ks.spares[kind]) < maxSpares && v.reset() {
		ks.spares[kind] = append(ks.spares[kind], v)
	}
}

func (ks *Keyspace) attach(e *Entry, kind Kind, v value) {
	d := &ks.databases[e.db]
	e.kind, e.value, e.liveAt = kind, v, int32(len(d.live))
	d.live = append(d.live, e)
	if ks.undoing() {
		ks.onUndo(func() { ks.detach(e) })
	}
}

func (ks *Keyspace) detach(e *Entry) {
	if e.deadline != 0 {
		ks.schedule(e, 0)
	}
	d := &ks.databases[e.db]
	if ks.undoing() {
		kind, v, at := e.kind, e.value, e.liveAt
		ks.onUndo(func() {
			ks.attach(e, kind, v)
			d.swap(at, e.liveAt) // a scan must not lose it
		})
	}
	d.swap(e.liveAt, int32(len(d.live)-1))
	d.live = withoutLast(d.live)
	e.kind, e.value = None, nil
	ks.noteVacant(e)
}

func (d *database) swap(i, j int32) {
	d.live[i], d.live[j] = d.live[j], d.live[i]
	d.live[i].liveAt, d.live[j].liveAt = i, j
}

// Delete removes a key that exists.
func (ks *Keyspace) Delete(e *Entry) {
	ks.record(e, opDelete)
	ks.detach(e)
}

// Rename moves the value and deadline of a key that exists to a vacant entry.
func (ks *Keyspace) Rename(from, to *Entry) {
	ks.touch(from)
	kind, v, deadline := from.kind, from.value, from.deadline
	ks.detach(from)
	ks.transfer(opRename, from, to, kind, v, deadline)
}

// Copy gives a vacant entry the value and deadline of a key that exists.
func (ks *Keyspace) Copy(from, to *Entry) {
	ks.preserve(from)
	ks.transfer(opCopy, from, to, from.kind, from.value.clone(), from.deadline)
}

func (ks *Keyspace) transfer(op opcode, from, to *Entry, kind Kind, v value, deadline int64) {
	if ks.record(to, op) {
		ks.effects = appendKey(ks.effects, from)
	}
	ks.attach(to, kind, v)
	ks.schedule(to, deadline)
}

func replayDelete(ks *Keyspace, e *Entry, d *decoder) {
	if d.require(e.Exists()) {
		ks.Delete(e)
	}
}

func replayTransfer(transfer func(ks *Keyspace, from, to *Entry)) replayer {
	return func(ks *Keyspace, to *Entry, d *decoder) {
		if from := ks.decodeKey(d); d.require(from.Exists() && !to.Exists()) {
			transfer(ks, from, to)
		}
	}
}
