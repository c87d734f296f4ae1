package list

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"math"
)

// MaxPageLen is the most elements that a page can have. It is part of the stored format.
const MaxPageLen = 1 << 16

// A Page is a segment that has left its list. Its elements have consecutive
// numbers, and never change.
type Page struct {
	first uint64
	count int
	data  []byte

	// These belong to the goroutine that uses the lists.
	mark, markOffset int  // the last element sought, as the next is likely to be near
	entered          bool // the pages after it have been asked for
}

// ErrMalformed means that stored elements are not what a list gave out.
var ErrMalformed = errors.New("list: malformed segment")

// ParsePage returns the page with the given Numbers and Data, and keeps data.
func ParsePage(from, to uint64, data []byte) (*Page, error) {
	if from >= to || to-from > MaxPageLen || !wellFormed(data, int(to-from)) {
		return nil, ErrMalformed
	}
	return &Page{first: from, count: int(to - from), data: data}, nil
}

// BlankPage returns a page on which element number is the empty string.
func BlankPage(number uint64) *Page {
	return &Page{first: number, count: 1, data: []byte{0, 0}, entered: true}
}

// Clone returns an equal page with Data of its own.
func (p *Page) Clone() *Page { return &Page{first: p.first, count: p.count, data: bytes.Clone(p.data)} }

// Numbers returns the number of the first element, and the one after the last.
func (p *Page) Numbers() (from, to uint64) { return p.first, p.first + uint64(p.count) }

// Data returns the encoded elements, which must not be changed.
func (p *Page) Data() []byte { return p.data }

// Elements yields the elements in the Data of a Page or a Run, with their indexes.
func Elements(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var value []byte
		for i, rest := 0, data; len(rest) > 0; i++ {
			if value, rest = first(rest); !yield(i, value) {
				return
			}
		}
	}
}

// Matches is Elements for just the indexes of those that equal value.
func Matches(data []byte, value string) iter.Seq[int] {
	return func(yield func(int) bool) { match(data, value, 0, math.MaxInt, yield) }
}

// offset returns where the i'th element starts in data.
func (p *Page) offset(i int) int {
	switch i {
	case 0:
		return 0
	case p.count:
		return len(p.data)
	}
	if p.count-i < i-p.mark {
		p.mark, p.markOffset = p.count, len(p.data)
	}
	for ; p.mark < i; p.mark++ {
		_, rest := first(p.data[p.markOffset:])
		p.markOffset = len(p.data) - len(rest)
	}
	for ; p.mark > i; p.mark-- {
		_, rest := last(p.data[:p.markOffset])
		p.markOffset = len(rest)
	}
	return p.markOffset
}

// element returns the element with the given number.
func (p *Page) element(number uint64) []byte {
	value, _ := first(p.data[p.offset(int(number-p.first)):])
	return value
}

// slice returns the encoded elements with numbers in [from, to).
func (p *Page) slice(from, to uint64) []byte {
	lo, hi := p.offset(int(from-p.first)), p.offset(int(to-p.first))
	return p.data[lo:hi:hi]
}

// wellFormed reports whether data is exactly count encoded elements.
func wellFormed(data []byte, count int) bool {
	for at := 0; at < len(data); count-- {
		if short := data[at]; short < 0x80 {
			// The inner loop knows where the next element is without waiting for its length.
			size := int(short) + 2
			if at += size; at > len(data) || data[at-1] != short {
				return false
			}
			for ; at+size <= len(data) && data[at] == short && data[at+size-1] == short; at += size {
				count--
			}
			continue
		}
		rest := data[at:]
		n, width := binary.Uvarint(rest)
		if width <= 0 || n > uint64(len(rest)) || int(n)+2*width > len(rest) {
			return false
		}
		size := int(n) + 2*width
		for i := range width {
			if rest[size-1-i] != rest[i] {
				return false
			}
		}
		at += size
	}
	return count == 0
}
