package zset

import "slices"

// maxEntries fills an allocation of 1 KiB.
const maxEntries = 63

// An entry is a member's place in the order. It repeats the score, so that a search
// reads a member only to break a tie.
type entry struct {
	score  float64
	member *member
}

func (e entry) item() Item { return Item{e.member.value(), e.score} }

// A tree is a B+tree that counts its items, so that it finds an item by its rank,
// or a rank by its item, in one descent. It is copied on write.
type tree struct {
	root  node
	epoch uint64 // nodes of an earlier one belong to a snapshot
}

// A node is a leaf, or a branch with an entry for each child. That entry is a bound:
// not above any item of the child, and above all items of the children before it.
// The first child has no use for one. Only the root is ever empty.
type node struct {
	entries  []entry
	children []node // by value, which saves a cache miss at each level
	count    int    // of the items below
	epoch    uint64
}

func (n *node) isLeaf() bool { return n.children == nil }

// search returns how many entries are below item. If orEqual, one that equals it counts.
func search(entries []entry, item Item, orEqual bool) int {
	// Stepping through the cache lines has the processor fetch them all at once,
	// where halving would wait for each in turn.
	const perLine = 4
	low, high := 0, perLine
	for high < len(entries) && entries[high].score < item.Score {
		low, high = high+1, high+perLine
	}
	if high >= len(entries) || entries[high].score == item.Score {
		high = len(entries)
	}
	for low < high {
		mid := int(uint(low+high) >> 1)
		e := &entries[mid]
		below := e.score < item.Score
		if e.score == item.Score {
			if value := e.member.value(); orEqual {
				below = value <= item.Value
			} else {
				below = value < item.Value
			}
		}
		if below {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// seek returns where item belongs: the index of a leaf's entry or of a branch's child.
func (n *node) seek(item Item) int {
	if n.isLeaf() {
		return search(n.entries, item, false)
	}
	return search(n.entries[1:], item, true)
}

// seekRank is seek for the item at rank. It also returns its rank within the child.
func (n *node) seekRank(rank int) (i, within int) {
	switch {
	case n.isLeaf():
		return rank, 0
	case rank < n.count/2:
		for ; rank >= n.children[i].count; i++ {
			rank -= n.children[i].count
		}
	default:
		for i, rank = len(n.children), rank-n.count; rank < 0; rank += n.children[i].count {
			i--
		}
	}
	return i, rank
}

// countBefore returns how many items the children before the ith hold.
func (n *node) countBefore(i int) int {
	if i > len(n.children)/2 {
		return n.count - countOf(n.children[i:])
	}
	return countOf(n.children[:i])
}

func countOf(nodes []node) (count int) {
	for i := range nodes {
		count += nodes[i].count
	}
	return count
}

func (n *node) below(item Item) (rank int) {
	for !n.isLeaf() {
		i := n.seek(item)
		rank, n = rank+n.countBefore(i), &n.children[i]
	}
	return rank + n.seek(item)
}

func (n *node) at(rank int) entry {
	for !n.isLeaf() {
		i, within := n.seekRank(rank)
		n, rank = &n.children[i], within
	}
	return n.entries[rank]
}

// walk yields the items from rank on, upward if step is 1 and downward if it is -1.
// It reports whether yield wants more.
func (n *node) walk(rank, step int, yield func(Item) bool) bool {
	first, within := n.seekRank(rank)
	for i := first; 0 <= i && i < len(n.entries); i += step {
		if n.isLeaf() {
			if !yield(n.entries[i].item()) {
				return false
			}
			continue
		}
		child := &n.children[i]
		if i != first {
			if within = 0; step < 0 {
				within = child.count - 1
			}
		}
		if !child.walk(within, step, yield) {
			return false
		}
	}
	return true
}

// snapshot returns a root that no change to the tree affects.
func (t *tree) snapshot() node {
	t.epoch++
	return t.root
}

// own makes n safe to change. Its parent must be already.
func (t *tree) own(n *node) {
	if n.epoch != t.epoch {
		n.entries, n.children, n.epoch = slices.Clone(n.entries), slices.Clone(n.children), t.epoch
	}
}

// insert adds a member that is not in the tree. It splits full nodes on the way down.
func (t *tree) insert(m *member) {
	n, item := &t.root, m.item()
	if len(n.entries) == maxEntries {
		*n = node{entries: make([]entry, 1), children: []node{*n}, count: n.count, epoch: t.epoch}
	}
	for last := true; ; {
		t.own(n)
		n.count++
		i := n.seek(item)
		if n.isLeaf() {
			n.entries = inserted(n.entries, i, entry{m.score, m})
			return
		}
		if last = last && i == len(n.children)-1; len(n.children[i].entries) == maxEntries {
			at := maxEntries / 2
			if last && n.children[i].seek(item) >= maxEntries-1 {
				at = maxEntries - 1 // scores that only rise, as times do, leave full nodes behind
			}
			t.split(n, i, at)
			i = n.seek(item)
		}
		n = &n.children[i]
	}
}

// inserted is slices.Insert, but never makes room for more than a node can hold.
func inserted[T any](s []T, i int, v T) []T {
	if len(s) == cap(s) {
		s = append(make([]T, 0, min(max(2*len(s), 1), maxEntries)), s...)
	}
	s = s[:len(s)+1]
	copy(s[i+1:], s[i:])
	s[i] = v
	return s
}

// split moves the entries of parent's ith child, from at on, to a new child after it.
func (t *tree) split(parent *node, i, at int) {
	left := &parent.children[i]
	t.own(left)
	right := node{count: maxEntries - at, epoch: t.epoch}
	if left.entries, right.entries = cut(left.entries, at); !left.isLeaf() {
		left.children, right.children = cut(left.children, at)
		right.count = countOf(right.children)
	}
	left.count -= right.count
	parent.entries = inserted(parent.entries, i+1, right.entries[0])
	parent.children = inserted(parent.children, i+1, right)
}

func cut[T any](s []T, at int) (left, right []T) {
	right = append(make([]T, 0, maxEntries), s[at:]...)
	clear(s[at:])
	return s[:at], right
}

// remove takes out the member that seek leads to.
func (t *tree) remove(seek func(*node) int) *member {
	m := t.removeBelow(&t.root, seek)
	for len(t.root.children) == 1 {
		t.root = t.root.children[0]
	}
	return m
}

func (t *tree) removeBelow(n *node, seek func(*node) int) *member {
	t.own(n)
	i := seek(n)
	n.count--
	if n.isLeaf() {
		m := n.entries[i].member
		n.drop(i)
		return m
	}
	child := &n.children[i]
	m := t.removeBelow(child, seek)
	if child.count == 0 {
		n.drop(i)
	} else if len(child.entries) < maxEntries/4 && !t.merge(n, i) {
		t.merge(n, i+1)
	}
	return m
}

func (n *node) drop(i int) {
	if n.entries = slices.Delete(n.entries, i, i+1); !n.isLeaf() {
		n.children = slices.Delete(n.children, i, i+1)
	}
}

// merge joins parent's ith child to the one before, if both exist and they fit in one.
func (t *tree) merge(parent *node, i int) bool {
	if i == 0 || i == len(parent.children) {
		return false
	}
	left, right := &parent.children[i-1], &parent.children[i]
	seam := len(left.entries)
	if seam+len(right.entries) > maxEntries {
		return false
	}
	t.own(left)
	if left.entries = append(left.entries, right.entries...); !left.isLeaf() {
		left.entries[seam] = parent.entries[i] // right's own first bound may be out of date
		left.children = append(left.children, right.children...)
	}
	left.count += right.count
	parent.drop(i)
	return true
}
