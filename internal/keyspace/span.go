package keyspace

import (
	"cmp"
	"slices"

	"github.com/fastrq/fastrq-embedded/list"
)

// maxID is above every ID, with room to spare for sums.
const maxID = 1 << 62

// A span is the IDs in [from, to). One counter numbers both parts and the elements
// of pages. A checkpoint numbers those of a value consecutively, so even a long list
// has few spans.
type span struct{ from, to uint64 }

func spanOf(r list.Run) span { return span{r.First, r.First + uint64(r.Count)} }

func numbers(page *list.Page) span {
	from, to := page.Numbers()
	return span{from, to}
}

func (s span) has(id uint64) bool     { return s.from <= id && id < s.to }
func (s span) covers(inner span) bool { return s.from <= inner.from && inner.to <= s.to }

func (s span) outermost(end list.End) uint64 {
	if end == list.Front {
		return s.from
	}
	return s.to - 1
}

// distance returns how far inside whole s lies, from an end.
func (s span) distance(whole span, from list.End) int {
	if from == list.Front {
		return int(s.from - whole.from)
	}
	return int(whole.to - s.to)
}

// beyond returns what lies past other, going toward an end. It may be empty or inverted.
func (s span) beyond(other span, toward list.End) span {
	if toward == list.Front {
		return span{s.from, other.from}
	}
	return span{other.to, s.to}
}

// extend appends id to spans.
func extend(spans []span, id uint64) []span {
	if n := len(spans) - 1; n >= 0 && spans[n].to == id {
		spans[n].to++
		return spans
	}
	return append(spans, span{id, id + 1})
}

// union returns the IDs of all the sets as disjoint, ascending spans.
func union(sets [][]span) []span {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	merged := all[:0]
	for _, s := range all {
		if n := len(merged) - 1; n >= 0 && s.from <= merged[n].to {
			merged[n].to = max(merged[n].to, s.to)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// difference returns the IDs in a that are not in b. Both come from union.
func difference(a, b []span) []span {
	var rest []span
	for _, s := range a {
		for ; len(b) > 0 && b[0].from < s.to; b = b[1:] {
			if b[0].from > s.from {
				rest = append(rest, span{s.from, b[0].from})
			}
			if s.from = max(s.from, b[0].to); s.from >= s.to {
				break // b[0] may reach into the next span of a
			}
		}
		if s.from < s.to {
			rest = append(rest, s)
		}
	}
	return rest
}
