package keyspace

import (
	"cmp"
	"slices"
)

// A span is the part IDs in [from, to). A checkpoint numbers the parts of a
// value consecutively, so even a long list has few spans.
type span struct{ from, to uint64 }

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
