// Package list is a double-ended queue of byte strings, held as a ring buffer
// of packed segments.
//
// An element costs its length plus two bytes (a few more from 128 bytes on),
// and the garbage collector sees one pointer per segment. Work at the ends
// takes constant time. Reaching an index walks the segments from the nearer
// end, and an edit there touches one of them.
//
// A List is not safe for concurrent use. As with a slice, an index out of range
// is a programming error and panics. An element must be shorter than 1 GiB.
package list

import (
	"iter"
	"math/bits"
)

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
}

// Len returns the number of elements.
func (l *List) Len() int { return l.len }

// Size returns the number of bytes that the elements take.
func (l *List) Size() int { return l.size }

// Segments returns the number of segments, which is what Clone and Snapshot cost.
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
	if s := l.edge(end); s != nil {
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
	return min(max(1<<bits.Len(uint(l.size/256)), baseSegment), maxSegment)
}

// Peek returns the element at end. The bytes are the list's own, and valid
// until it next changes.
func (l *List) Peek(end End) []byte {
	value, _ := l.edge(end).outermost(end)
	return value
}

// Pop removes and returns the element at end.
func (l *List) Pop(end End) string {
	s := l.edge(end)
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
	l.len -= int(s.count)
	l.size -= s.size()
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
	before := s.size()
	if end == Front {
		s.lo += int32(s.offset(n))
	} else {
		s.hi = s.lo + int32(s.offset(int(s.count)-n))
	}
	s.count -= int32(n)
	l.len -= n
	l.size -= before - s.size()
}

// At returns the i'th element. The bytes are the list's own, and valid until it
// next changes.
func (l *List) At(i int) []byte {
	index, within := l.locate(i)
	s := l.segments.at(index)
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

// Walk yields the i'th element and those after it in the direction of toward,
// with their indexes; nothing if i is out of range. The bytes are the list's
// own, and the list must not change during the walk.
func (l *List) Walk(i int, toward End) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		if i < 0 || i >= l.len {
			return
		}
		if toward == Back {
			l.walkForward(i, yield)
		} else {
			l.walkBackward(i, yield)
		}
	}
}

func (l *List) walkForward(i int, yield func(int, []byte) bool) {
	index, within := l.locate(i)
	s := l.segments.at(index)
	data := s.data()[s.offset(within):]
	for ; i < l.len; i++ {
		if len(data) == 0 {
			index++
			data = l.segments.at(index).data()
		}
		var value []byte
		if value, data = first(data); !yield(i, value) {
			return
		}
	}
}

func (l *List) walkBackward(i int, yield func(int, []byte) bool) {
	index, within := l.locate(i)
	s := l.segments.at(index)
	data := s.data()[:s.offset(within+1)]
	for ; i >= 0; i-- {
		if len(data) == 0 {
			index--
			data = l.segments.at(index).data()
		}
		var value []byte
		if value, data = last(data); !yield(i, value) {
			return
		}
	}
}

// Find yields the indexes of the elements that equal value, among the limit
// elements nearest to from, nearest first. The list must not change meanwhile.
func (l *List) Find(value string, from End, limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		limit := min(limit, l.len)
		if from == Front {
			l.findForward(value, limit, yield)
			return
		}
		for i, element := range l.Walk(l.len-1, Front) {
			if i < l.len-limit || string(element) == value && !yield(i) {
				return
			}
		}
	}
}

// findForward is the hot loop of every search, so it does without Walk's call
// for each element.
func (l *List) findForward(value string, limit int, yield func(int) bool) {
	for index, i := 0, 0; i < limit; index++ {
		for data := l.segments.at(index).data(); len(data) > 0 && i < limit; i++ {
			var element []byte
			if element, data = first(data); equal(element, value) && !yield(i) {
				return
			}
		}
	}
}

// equal looks at the last byte first: queued values tend to start alike.
func equal(element []byte, value string) bool {
	n := len(value)
	return len(element) == n && (n == 0 || element[n-1] == value[n-1] && string(element) == value)
}
