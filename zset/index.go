package zset

import (
	"hash/maphash"
	"math"
	"math/bits"
)

const (
	// A large index is split by the low byte of the hash, so that growing never moves
	// more than a small share of it at once.
	shardBits = 8
	shardAt   = 32 << 10 // members
	unshardAt = shardAt / 8
	minSlots  = 4
)

var seed = maphash.MakeSeed()

// hashOf is never zero, which marks a free slot.
func hashOf(value string) uint32 { return max(uint32(maphash.String(seed, value)), 1) }

// An index finds members by value. It takes less than half the memory of a Go map,
// and gives it back as members leave.
type index struct {
	tables []table // none, one, or a shard for each byte
	len    int
}

// A table is a hash table with linear probing. Its length is a power of two.
type table struct {
	hashes  []uint32
	members []*member
	len     int
	shift   uint8 // how many bits of a hash chose the table
}

func (x *index) tableOf(hash uint32) *table { return &x.tables[int(hash)&(len(x.tables)-1)] }

// find returns the member with value, whose hash is given, or nil.
func (x *index) find(hash uint32, value string) *member {
	if x.len == 0 {
		return nil
	}
	t := x.tableOf(hash)
	for i := t.home(hash); t.hashes[i] != 0; i = t.wrap(i + 1) {
		if t.hashes[i] == hash && t.members[i].value() == value {
			return t.members[i]
		}
	}
	return nil
}

func (x *index) add(m *member) {
	if x.tables == nil {
		x.reshard(0)
	} else if x.len == shardAt && len(x.tables) == 1 {
		x.reshard(shardBits)
	}
	x.tableOf(m.hash).add(m.hash, m)
	x.len++
}

func (x *index) remove(m *member) {
	x.tableOf(m.hash).remove(m)
	if x.len--; x.len == unshardAt && len(x.tables) > 1 {
		x.reshard(0)
	}
}

// scan visits the members of one home slot from a position on, and returns the position
// after them. A member's position is its hash with the bits reversed, so a slot covers
// a range of them whatever the size of the index.
func (x *index) scan(from uint32, visit func(*member)) (next uint64) {
	hash := bits.Reverse32(from)
	t := x.tableOf(hash)
	next = uint64(from|math.MaxUint32>>t.shift/uint32(len(t.hashes))) + 1
	for i := t.home(hash); t.hashes[i] != 0; i = t.wrap(i + 1) {
		if at := bits.Reverse32(t.hashes[i]); from <= at && uint64(at) < next {
			visit(t.members[i])
		}
	}
	return next
}

func (x *index) reshard(shift uint8) {
	old := x.tables
	x.tables = make([]table, 1<<shift)
	for i := range x.tables {
		x.tables[i] = newTable(x.len>>shift, shift)
	}
	for _, t := range old {
		for i, hash := range t.hashes {
			if hash != 0 {
				x.tableOf(hash).add(hash, t.members[i])
			}
		}
	}
}

// newTable returns a table with room for more than n members.
func newTable(n int, shift uint8) table {
	slots := max(1<<bits.Len(uint(n+n/2)), minSlots)
	return table{hashes: make([]uint32, slots), members: make([]*member, slots), shift: shift}
}

func (t *table) wrap(i uint32) uint32 { return i & uint32(len(t.hashes)-1) }

// home returns the slot where the probe for hash starts.
func (t *table) home(hash uint32) uint32 { return t.wrap(hash >> t.shift) }

func (t *table) add(hash uint32, m *member) {
	if t.len >= len(t.hashes)*4/5 {
		t.resize()
	}
	i := t.home(hash)
	for t.hashes[i] != 0 {
		i = t.wrap(i + 1)
	}
	t.hashes[i], t.members[i] = hash, m
	t.len++
}

func (t *table) remove(m *member) {
	gap := t.home(m.hash)
	for t.members[gap] != m {
		gap = t.wrap(gap + 1)
	}
	// A probe stops at a free slot, so those that passed over this one move back.
	for i := t.wrap(gap + 1); t.hashes[i] != 0; i = t.wrap(i + 1) {
		if t.wrap(i-t.home(t.hashes[i])) >= t.wrap(i-gap) {
			t.hashes[gap], t.members[gap], gap = t.hashes[i], t.members[i], i
		}
	}
	t.hashes[gap], t.members[gap] = 0, nil
	if t.len--; t.len < len(t.hashes)/8 && len(t.hashes) > 4*minSlots {
		t.resize()
	}
}

func (t *table) resize() {
	old := *t
	*t = newTable(old.len, old.shift)
	for i, hash := range old.hashes {
		if hash != 0 {
			t.add(hash, old.members[i])
		}
	}
}
