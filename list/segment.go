package list

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// Segments grow with their list, from baseSegment to maxSegment bytes, so
	// that short lists stay cheap to edit and long ones have few segments.
	baseSegment = 8 << 10
	maxSegment  = 64 << 10
	// Those of a list that pages out stop at pageSize, as reaching one element on
	// disk means reading its whole page.
	pageSize = 32 << 10
	// An element over largeElement bytes gets a segment of its own, which keeps
	// the room wasted at the end of a packed segment small.
	largeElement = 4 << 10
)

// A segment holds count elements back to back in buf[lo:hi]. An element is its
// length as a uvarint, its bytes, and the uvarint again with its bytes
// reversed, so that a segment can be walked from either end.
//
// A paged segment has no buf. It stands for count elements in pages, numbered
// from id, and hi is their size.
type segment struct {
	buf    []byte
	id     uint64
	lo, hi int32
	count  int32
	shared bool // a clone or a page reads buf: copy it before writing
	paged  bool
}

func (s *segment) size() int    { return int(s.hi - s.lo) }
func (s *segment) data() []byte { return s.buf[s.lo:s.hi] }

// room returns how many bytes can be written in place at end.
func (s *segment) room(end End) int {
	switch {
	case s.shared:
		return 0
	case end == Front:
		return int(s.lo)
	default:
		return len(s.buf) - int(s.hi)
	}
}

// relocate moves the elements to the far side of buf from end, leaving all free
// room at end. buf may be the segment's own.
func (s *segment) relocate(buf []byte, end End) {
	lo := 0
	if end == Front {
		lo = len(buf) - s.size()
	}
	hi := lo + copy(buf[lo:], s.data())
	s.buf, s.lo, s.hi, s.id, s.shared = buf, int32(lo), int32(hi), 0, false
}

// outermost returns the element at end and its encoded size.
func (s *segment) outermost(end End) (value []byte, size int) {
	data := s.data()
	var rest []byte
	if end == Front {
		value, rest = first(data)
	} else {
		value, rest = last(data)
	}
	return value, len(data) - len(rest)
}

// offset returns where the i'th element starts in data().
func (s *segment) offset(i int) int {
	data := s.data()
	if i > int(s.count)/2 {
		for range int(s.count) - i {
			_, data = last(data)
		}
		return len(data)
	}
	for range i {
		_, data = first(data)
	}
	return s.size() - len(data)
}

// packed returns a segment that holds a copy of count encoded elements.
func packed(count int, parts ...[]byte) segment {
	data := slices.Concat(parts...)
	return segment{buf: withSlack(data), hi: int32(len(data)), count: int32(count)}
}

func lengthWidth(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

func encodedSize(value string) int { return len(value) + 2*lengthWidth(len(value)) }

// encode fills dst, which is encodedSize(value) long.
func encode(dst []byte, value string) {
	if n := len(value); n < 0x80 {
		dst[0], dst[n+1] = byte(n), byte(n)
		copy(dst[1:], value)
		return
	}
	width := binary.PutUvarint(dst, uint64(len(value)))
	copy(dst[width:], value)
	for i := range width {
		dst[len(dst)-1-i] = dst[i]
	}
}

// first splits the first element off data.
func first(data []byte) (value, rest []byte) {
	n, width := int(data[0]), 1
	if n >= 0x80 {
		var long uint64
		long, width = binary.Uvarint(data)
		n = int(long)
	}
	return data[width : width+n], data[n+2*width:]
}

// last splits the last element off data.
func last(data []byte) (value, rest []byte) {
	n, width := 0, 0
	for more := true; more; width++ {
		b := data[len(data)-1-width]
		n |= int(b&0x7f) << (7 * width)
		more = b >= 0x80
	}
	end := len(data) - width
	return data[end-n : end], data[:end-n-width]
}
