package zset

import "unsafe"

// A member is the head of one allocation that goes on with the bytes of its value.
// The tree and the index then need one word to refer to it, where a string takes
// two, and the garbage collector has nothing in it to scan.
type member struct {
	score float64 // may change, so a snapshot must not read it
	size  uint32
	hash  uint32
}

const memberSize = int(unsafe.Sizeof(member{}))

func newMember(item Item, hash uint32) *member {
	// Words keep the head aligned, and an empty value still needs an address within.
	words := make([]uint64, (memberSize+max(len(item.Value), 1)+7)/8)
	m := (*member)(unsafe.Pointer(unsafe.SliceData(words)))
	m.score, m.size, m.hash = item.Score, uint32(len(item.Value)), hash
	copy(unsafe.Slice(m.bytes(), m.size), item.Value)
	return m
}

func (m *member) bytes() *byte  { return (*byte)(unsafe.Add(unsafe.Pointer(m), memberSize)) }
func (m *member) value() string { return unsafe.String(m.bytes(), m.size) }
func (m *member) item() Item    { return Item{m.value(), m.score} }
