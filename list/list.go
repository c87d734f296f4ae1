// Package list is a double-ended queue of byte strings, held as a ring buffer
// of packed segments.
//
// An element costs its length plus two bytes (a few more from 128 bytes on),
// and the garbage collector sees one pointer per segment. Work at the ends
// takes constant time. Reaching an index walks the segments from the nearer
// end, and an edit there touches one of them.
//
// A list can be far larger than memory: after [List.PageOut] it holds only the
// numbers of its elements, and gets them from a [Pager] when they are read.
//
// A List is not safe for concurrent use. As with a slice, an index out of range
// is a programming error and panics. An element must be shorter than 1 GiB.
package list

import "math/bits"

// An End is one of the two ends of a list.
type End uint8

// Index 0 is at the Front.
const (
	Front End = iota
	Back
)

// A List is a sequence of byte strings. The zero value is an empty list.
type List struct {
	segments ring // none is empty, unless the list is
	len      int
	size     int // bytes of encoded elements
	paged    int // how many of those are in pages
	pager    Pager
}

// Len returns the number of elements.
func (l *List) Len() int { return l.len }

// Size returns the number of bytes that the elements take. For paged elements it
// is an estimate, since they are removed without being read.
func (l *List) Size() int { return l.size }

// Segments returns the number of segments, which is what Clone costs.
func (l *List) Segments() int { return l.segments.len }

// Push adds a copy of value at end.
func (l *List) Push(end End, value string) {
	n := encodedSize(value)
	s := l.edge(end)
	if s == nil || s.room(end) < n {
		s = l.makeRoom(end, n)
	}
	at := int(s.hi)
	if end == Front {
		s.lo -= int32(n)
		at = int(s.lo)
	} else {
		s.hi += int32(n)
	}
	s.count++
	l.len++
	l.size += n
	encode(s.buf[at:at+n], value)
}

// edge returns the segment at end, or nil.
func (l *List) edge(end End) *segment {
	if l.segments.len == 0 {
		return nil
	}
	return l.segments.at(l.segments.indexOf(end))
}

// makeRoom returns the segment at end, after making room there for n bytes.
func (l *List) makeRoom(end End, n int) *segment {
	capacity := n // a segment starts small, unless it follows a full one
	if s := l.edge(end); s != nil && !s.paged {
		need, limit := s.size()+n, l.segmentSize()
		switch {
		case s.count == 0 && n <= len(s.buf), !s.shared && need <= len(s.buf)/2:
			s.relocate(s.buf, end)
			return s
		case s.count == 0:
			s.relocate(allocate(n), end)
			return s
		case n > largeElement:
		case need <= limit && (s.shared || len(s.buf) < limit):
			s.relocate(allocate(min(2*need, limit)), end)
			return s
		case s.count > 1:
			capacity = max(limit, 1<<bits.Len(uint(8*n-1)))
		}
	}
	i := int(end) * l.segments.len
	l.segments.insert(i, segment{})
	s := l.segments.at(i)
	s.relocate(allocate(capacity), end)
	return s
}

// segmentSize returns how many bytes a full segment of this list holds.
func (l *List) segmentSize() int {
	limit := maxSegment
	if l.pager != nil {
		limit = pageSize
	}
	return min(max(1<<bits.Len(uint(l.size/256)), baseSegment), limit)
}

// Peek returns the element at end. The bytes are the list's own, and valid
// until it next changes.
func (l *List) Peek(end End) []byte {
	s := l.edge(end)
	if s.paged {
		return l.peekPaged(end)
	}
	value, _ := s.outermost(end)
	return value
}

// Pop removes and returns the element at end.
func (l *List) Pop(end End) string {
	s := l.edge(end)
	if s.paged {
		value := string(l.peekPaged(end))
		l.Drop(end, 1)
		return value
	}
	element, n := s.outermost(end)
	value := string(element)
	if s.count == 1 {
		l.discard(s, end)
		return value
	}
	if end == Front {
		s.lo += int32(n)
	} else {
		s.hi -= int32(n)
	}
	s.count--
	l.len--
	l.size -= n
	return value
}

// Drop removes n elements from end.
func (l *List) Drop(end End, n int) {
	if n > l.len {
		panic("list: count out of range")
	}
	for n > 0 {
		s := l.edge(end)
		if n < int(s.count) {
			l.shorten(s, end, n)
			return
		}
		n -= int(s.count)
		l.discard(s, end)
	}
}

// discard removes all the elements of s, the segment at end.
func (l *List) discard(s *segment, end End) {
	l.tally(s, -1)
	if l.len == 0 && !s.shared && len(s.buf) <= baseSegment {
		// A queue whose consumer keeps up is emptied all the time.
		s.lo, s.hi, s.count = 0, 0, 0
		return
	}
	if !s.shared {
		release(s.buf)
	}
	l.segments.remove(l.segments.indexOf(end), 1)
}

// shorten removes n of the elements of s, but not all, from end.
func (l *List) shorten(s *segment, end End, n int) {
	l.tally(s, -1)
	left := int(s.count) - n
	switch {
	case s.paged:
		removed := s.piece(0, n)
		s.id += uint64(1-end) * uint64(n)
		s.hi -= removed.hi
	case end == Front:
		s.lo += int32(s.offset(n))
	default:
		s.hi = s.lo + int32(s.offset(left))
	}
	s.count = int32(left)
	l.tally(s, +1)
}

// At returns the i'th element. The bytes are the list's own, and valid until it
// next changes.
func (l *List) At(i int) []byte {
	index, within := l.locate(i)
	s := l.segments.at(index)
	if s.paged {
		number := s.id + uint64(within)
		return l.pager.Page(number).element(number)
	}
	value, _ := first(s.data()[s.offset(within):])
	return value
}

// locate returns the segment that holds the i'th element, and its index there.
func (l *List) locate(i int) (index, within int) {
	if i < 0 || i >= l.len {
		panic("list: index out of range")
	}
	if i < l.len/2 {
		for ; i >= int(l.segments.at(index).count); index++ {
			i -= int(l.segments.at(index).count)
		}
		return index, i
	}
	index = l.segments.len
	for i -= l.len; i < 0; i += int(l.segments.at(index).count) {
		index--
	}
	return index, i
}
