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

func pooled(n int) bool   { return n >= baseSegment && n <= maxSegment && n&(n-1) == 0 }
func sizeClass(n int) int { return bits.Len(uint(n-1) / baseSegment) }

// allocate returns a buffer of at least n bytes, with any contents.
func allocate(n int) []byte {
	if pooled(n) {
		if p, ok := drained[sizeClass(n)].Get().(*byte); ok {
			return unsafe.Slice(p, n)
		}
	}
	buf := slices.Grow([]byte(nil), n)
	return buf[:cap(buf)]
}

// release gives up a buffer that nothing else refers to.
func release(buf []byte) {
	if n := len(buf); pooled(n) {
		drained[sizeClass(n)].Put(unsafe.SliceData(buf))
	}
}
