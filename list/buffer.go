package list

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"
)

// drained holds the buffers of full-sized segments that have been emptied, by
// size, so that steady traffic makes no garbage. The collector empties it.
var drained [4]sync.Pool // of *byte; baseSegment << index bytes each

// outsized is the same for the buffers of elements that are larger than a segment.
var outsized sync.Pool // of *[]byte

func pooled(n int) bool   { return n >= baseSegment && n <= maxSegment && n&(n-1) == 0 }
func sizeClass(n int) int { return bits.Len(uint(n-1) / baseSegment) }

// allocate returns a buffer of at least n bytes, with any contents.
func allocate(n int) []byte {
	if pooled(n) {
		if p, ok := drained[sizeClass(n)].Get().(*byte); ok {
			return unsafe.Slice(p, n)
		}
	} else if n > maxSegment {
		if p, ok := outsized.Get().(*[]byte); ok && n <= cap(*p) && cap(*p) <= n+n/8 {
			return (*p)[:n]
		}
	}
	return withSlack(slices.Grow([]byte(nil), n)[:n])
}

// withSlack extends buf over the room that the allocator added, unless it is over
// maxSegment. That is one element's buffer, and must end with it: a second element
// would keep it alive for more small ones than a page can have.
func withSlack(buf []byte) []byte {
	if len(buf) > maxSegment {
		return buf
	}
	return buf[:cap(buf)]
}

// release gives up a buffer that nothing else refers to.
func release(buf []byte) {
	if n := len(buf); pooled(n) {
		drained[sizeClass(n)].Put(unsafe.SliceData(buf))
	} else if n > maxSegment {
		large := buf // so that only this case allocates
		outsized.Put(&large)
	}
}
