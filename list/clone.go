package list

// Clone returns an equal list. The two share their segments until
// either writes to one.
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
