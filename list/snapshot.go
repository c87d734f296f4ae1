package list

// A Segment is a run of a list's elements as storage sees it: Count elements,
// encoded in Data[Start:End]. Data never changes, so another goroutine may read
// it while the list moves on.
type Segment struct {
	// ID names Data in storage. It is zero for a segment at an end of the list,
	// which is likely to change again and is not worth a name.
	ID         uint64
	Data       []byte
	Start, End int
	Count      int
}

// Snapshot returns the list's segments without copying their bytes. A segment
// keeps its ID for as long as nothing is written to it; those that need one get
// it from newID.
func (l *List) Snapshot(newID func() uint64) []Segment {
	l.dropEmpty()
	snapshot := make([]Segment, l.segments.len)
	for i := range snapshot {
		s := l.segments.at(i)
		s.shared = true
		atEnd := i == 0 || i == len(snapshot)-1
		if s.id == 0 && (!atEnd || s.size() > maxSegment) {
			s.id, s.buf, s.lo, s.hi = newID(), s.data(), 0, s.hi-s.lo
		}
		snapshot[i] = Segment{ID: s.id, Data: s.buf, Start: int(s.lo), End: int(s.hi), Count: int(s.count)}
	}
	return snapshot
}

// Restore adds a segment from Snapshot at the back, and keeps its Data.
func (l *List) Restore(s Segment) error {
	if s.Start < 0 || s.Start >= s.End || s.End > len(s.Data) || !wellFormed(s.Data[s.Start:s.End], s.Count) {
		return ErrMalformed
	}
	l.dropEmpty()
	l.segments.insert(l.segments.len, segment{
		id: s.ID, buf: s.Data, lo: int32(s.Start), hi: int32(s.End), count: int32(s.Count), shared: true,
	})
	l.len += s.Count
	l.size += s.End - s.Start
	return nil
}

// Clone returns an equal list. The two share their segments, IDs included,
// until either writes to one.
func (l *List) Clone() *List {
	l.dropEmpty()
	for i := range l.segments.len {
		l.segments.at(i).shared = true
	}
	clone := *l
	clone.segments.resize(len(l.segments.slots))
	return &clone
}

// dropEmpty lets go of the segment that an empty list keeps for its next push.
func (l *List) dropEmpty() {
	if l.len == 0 {
		l.segments = ring{}
	}
}
