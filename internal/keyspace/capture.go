package keyspace

// storedState is how the keyspace differs from its latest checkpoint.
type storedState struct {
	dirty  []*Entry
	nextID uint64
	// round takes turns at 1 and 2, so that a new checkpoint need not visit the dirty
	// entries to tell them from later ones. It is 0 while nothing is recorded.
	round uint8

	capturing *Checkpoint
	pending   []*Entry // dirty when that began; those that still are, are yet to be captured

	// parts is what each header names. After Load, only Checkpoint.Write uses it.
	parts partsByKey
}

func (s *storedState) markDirty(e *Entry) {
	e.dirtyIn, e.dirtyAt = s.round, int32(len(s.dirty))
	s.dirty = append(s.dirty, e)
}

func (s *storedState) markClean(e *Entry) {
	if e.dirtyIn != 0 && e.dirtyIn == s.round {
		last := s.dirty[len(s.dirty)-1]
		s.dirty[e.dirtyAt], last.dirtyAt = last, e.dirtyAt
		s.dirty = withoutLast(s.dirty)
	}
	e.dirtyIn = 0
}

// Checkpoint begins a checkpoint of this moment, in constant time. The keyspace can go
// on changing between the calls of Capture that complete it, as a key that is about to
// change is captured first. Each must be written and committed before the next begins.
func (ks *Keyspace) Checkpoint() *Checkpoint {
	s := &ks.stored
	s.capturing = &Checkpoint{pager: ks.pager, nextID: s.nextID, stored: s.parts}
	s.pending, s.dirty, s.round = s.dirty, nil, 3-s.round
	ks.pager.saving, ks.pager.recent = s.capturing, nil
	return s.capturing
}

// Capture adds up to limit more keys to the checkpoint, and reports whether that
// completed it.
func (ks *Keyspace) Capture(limit int) (complete bool) {
	s := &ks.stored
	n := min(limit, len(s.pending))
	for _, e := range s.pending[:n] {
		ks.preserve(e)
	}
	if s.pending = s.pending[n:]; len(s.pending) > 0 {
		return false
	}
	s.nextID, s.pending, s.capturing, ks.pager.saving = s.capturing.nextID, nil, nil, nil
	return true
}

// preserve must come before any change to e, and before its value is shared. Both
// record and create call it.
func (ks *Keyspace) preserve(e *Entry) {
	if e.dirtyIn != ks.stored.round && e.dirtyIn != 0 {
		ks.capture(e)
	}
}

func (ks *Keyspace) capture(e *Entry) {
	c, h := ks.stored.capturing, header{entry: e, deadline: e.deadline, kind: e.kind}
	if e.Exists() {
		h.saved = e.value.save(c)
	}
	if e.Exists() || e.inStorage {
		c.addHeader(h)
	}
	e.dirtyIn, e.inStorage = 0, e.Exists()
	ks.markStale(e)
	ks.noteVacant(e)
}
