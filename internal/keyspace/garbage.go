package keyspace

import (
	"sort"

	"github.com/fastrq/fastrq-embedded/list"
)

// garbage returns the IDs of the stored parts and pages that nothing refers to any
// more, as ascending spans. None has been returned for an earlier checkpoint: a
// log-structured store is slow to read under overlapping deletions.
func (c *Checkpoint) garbage(before, live []span) (spans []span) {
	var done uint64
	for _, dropped := range difference(before, live) {
		s := c.wholePages(dropped, gapAround(live, dropped))
		if s.from = max(s.from, done); s.from < s.to {
			spans, done = append(spans, s), s.to
		}
	}
	return spans
}

// gapAround returns the widest span that includes s and none of live.
func gapAround(live []span, s span) span {
	gap := span{0, maxID}
	i := sort.Search(len(live), func(i int) bool { return live[i].from >= s.to })
	if i > 0 {
		gap.from = live[i-1].to
	}
	if i < len(live) {
		gap.to = live[i].from
	}
	return gap
}

// wholePages fits dropped to the pages at its edges, which are garbage only if they
// lie within gap. If one cannot be read it errs on the side of keeping, so that a
// damaged page does not stand in the way of deleting its list.
func (c *Checkpoint) wholePages(dropped, gap span) span {
	extent := func(number uint64) (held span, err error) {
		err = seek(c.pager.source, number, func(found span, _ []byte) error { held = found; return nil })
		return held, err
	}
	first, err := extent(dropped.from)
	last := first
	if err == nil && !first.has(dropped.to-1) {
		last, err = extent(dropped.to - 1)
	}
	if err != nil {
		if gap.from > 0 {
			dropped.from = max(dropped.from, gap.from+list.MaxPageLen)
		}
		return dropped
	}
	if !gap.covers(first) {
		dropped.from = first.to
	}
	if dropped.to = last.to; !gap.covers(last) {
		dropped.to = last.from
	}
	return dropped
}
