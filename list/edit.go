package list

import "slices"

// maxPagedIn bounds the pages that one Remove brings into memory.
const maxPagedIn = 64

// Insert puts a copy of value before the i'th element, or at the back if i is
// Len().
func (l *List) Insert(i int, value string) {
	if i == l.len {
		l.Push(Back, value)
		return
	}
	index, within := l.pageIn(i)
	s := l.segments.at(index)
	n, at := encodedSize(value), s.offset(within)

	if s.room(Back) < n {
		if n > largeElement || s.size()+n > l.segmentSize() {
			s, at = l.split(index, within, at), 0
		}
		capacity := s.size() + n
		if n <= largeElement {
			capacity = min(capacity+capacity/4, maxSegment)
		}
		s.relocate(allocate(capacity), Back)
	}
	data := s.buf[s.lo : int(s.hi)+n]
	copy(data[at+n:], data[at:])
	encode(data[at:at+n], value)
	s.hi += int32(n)
	s.count++
	l.len++
	l.size += n
	l.tidy(max(index-1, 0), min(index+4, l.segments.len))
}

// split cuts a segment before its within'th element, which starts at offset at,
// and returns an empty segment that it has put between the halves.
func (l *List) split(index, within, at int) *segment {
	if s := l.segments.at(index); within > 0 {
		data, count := s.data(), int(s.count)
		*s = packed(within, data[:at])
		index++
		l.segments.insert(index, packed(count-within, data[at:]))
	}
	l.segments.insert(index, segment{})
	return l.segments.at(index)
}

// Set replaces the i'th element with a copy of value.
func (l *List) Set(i int, value string) {
	index, within := l.pageIn(i)
	s := l.segments.at(index)
	at := s.offset(within)
	if old, _ := first(s.data()[at:]); len(old) == len(value) {
		if s.shared {
			s.relocate(allocate(s.size()), Back)
		}
		encode(s.data()[at:][:encodedSize(value)], value)
		return
	}
	l.Remove(i)
	l.Insert(i, value)
}

// Remove takes out the elements at the given indexes, which must ascend.
func (l *List) Remove(indexes ...int) {
	if len(indexes) == 0 {
		return
	}
	if l.paged > 0 {
		if len(indexes) > maxPagedIn {
			l.sift(indexes)
			return
		}
		for _, i := range indexes {
			l.pageIn(i)
		}
	}
	from, within := l.locate(indexes[0])
	to, base := from, indexes[0]-within
	for ; len(indexes) > 0; to++ {
		s := l.segments.at(to)
		end := base + int(s.count)
		n := countBelow(indexes, end)
		if n > 0 {
			l.removeWithin(s, base, indexes[:n])
		}
		base, indexes = end, indexes[n:]
	}
	l.tidy(max(from-1, 0), min(to+1, l.segments.len))
}

func countBelow(ascending []int, bound int) int {
	n, _ := slices.BinarySearch(ascending, bound)
	return n
}

// removeWithin takes indexes out of s, whose first element has the index base.
func (l *List) removeWithin(s *segment, base int, indexes []int) {
	l.len -= len(indexes)
	l.size -= s.size()
	if len(indexes) == int(s.count) {
		*s = segment{}
		return
	}
	if s.shared {
		*s = packed(int(s.count), s.data())
	}
	start := s.offset(indexes[0] - base)
	kept, rest := s.data()[:start], s.data()[start:]
	next := indexes[0]
	for _, i := range indexes {
		run := rest
		for ; next < i; next++ {
			_, rest = first(rest)
		}
		kept = append(kept, run[:len(run)-len(rest)]...)
		_, rest = first(rest)
		next++
	}
	kept = append(kept, rest...)
	s.hi = s.lo + int32(len(kept))
	s.count -= int32(len(indexes))
	if len(s.buf) > 4*len(kept) {
		*s = packed(int(s.count), kept)
	}
	l.size += s.size()
}

// tidy drops the empty segments in [from, to) and joins small neighbours, so
// that edits in the middle cannot shred a list into tiny segments.
func (l *List) tidy(from, to int) {
	kept := from
	for i := from; i < to; i++ {
		s := l.segments.at(i)
		if s.count == 0 {
			continue
		}
		if kept > from && !s.paged {
			if prev := l.segments.at(kept - 1); !prev.paged && prev.size()+s.size() <= baseSegment/2 {
				*prev = packed(int(prev.count+s.count), prev.data(), s.data())
				continue
			}
		}
		*l.segments.at(kept) = *s
		kept++
	}
	if kept < to {
		l.segments.remove(kept, to-kept)
	}
}
