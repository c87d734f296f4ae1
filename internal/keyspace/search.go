package keyspace

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/fastrq/fastrq-embedded/list"
)

// A Query asks where some values are in a list.
type Query struct {
	Values []string
	From   list.End
	Limit  int // the most elements to look at
	Each   int // how many matches of each value are enough, or zero for all
}

// A Match is an element that equals one of a Query's values.
type Match struct {
	Index int
	Value string
}

// A Search answers a Query on a paged list, with most of the reading done while
// the keyspace moves on. Pages never change, so what it has learned of them holds
// whatever becomes of the list meanwhile.
type Search struct {
	query  Query
	values map[string]string // each to its own copy
	pager  *pager
	known  btree.Map[uint64, stretch] // by the last number
	runs   []list.Run                 // of the list at the last Try
	len    int
}

// A stretch is elements that have been looked at, and the matches among them,
// whose indexes count from its start.
type stretch struct {
	span
	matches []Match
}

// NewSearch returns a Search of the lists in a keyspace that was loaded.
func (ks *Keyspace) NewSearch(q Query) *Search {
	s := &Search{query: q, values: make(map[string]string, len(q.Values)), pager: ks.pager}
	s.query.Values = make([]string, len(q.Values))
	for i, value := range q.Values {
		value = strings.Clone(value)
		s.query.Values[i], s.values[value] = value, value
	}
	return s
}

// Answers reports whether q is the search's query.
func (s *Search) Answers(q Query) bool { return reflect.DeepEqual(s.query, q) }

// Try returns the matches in l, nearest first, unless that takes more than budget
// bytes of pages that the search has yet to see.
func (s *Search) Try(l *list.List, budget int) (matches []Match, ok bool) {
	s.runs, s.len = l.Runs(), l.Len()
	return s.scan(func(number uint64) (stretch, bool) {
		if budget < 0 || s.pager.err != nil {
			return stretch{}, false
		}
		page := s.pager.Page(number)
		budget -= len(page.Data())
		return s.look(numbers(page), page.Data()), true
	})
}

// Learn reads the pages that the last Try would have needed. It may run on any
// goroutine, beside the keyspace's own. It stops at a page that it cannot read: that
// may have become garbage, and if not, the next Try will find out.
func (s *Search) Learn(ctx context.Context) {
	s.scan(func(number uint64) (seen stretch, ok bool) {
		if ctx.Err() != nil {
			return seen, false
		}
		look := func(page *list.Page) { seen = s.look(numbers(page), page.Data()) }
		if page := s.pager.cache.peek(number); page != nil {
			look(page)
			return seen, true
		}
		err := s.pager.borrow(number, look)
		return seen, err == nil
	})
}

// A pageLooker looks at the page that has an element, if it can.
type pageLooker func(number uint64) (seen stretch, ok bool)

func (s *Search) scan(get pageLooker) (matches []Match, ok bool) {
	q, counts, satisfied, passed := s.query, map[string]int{}, 0, 0
	for _, run := range inOrder(s.runs, q.From) {
		whole := spanOf(run)
		for rest := whole; rest.from < rest.to; {
			if passed+rest.distance(whole, q.From) >= q.Limit {
				return matches, true
			}
			seen, ok := s.stretchAt(run, rest.outermost(q.From), get)
			if !ok {
				return nil, false
			}
			for _, m := range inOrder(seen.matches, q.From) {
				number := seen.from + uint64(m.Index)
				m.Index = passed + span{number, number + 1}.distance(whole, q.From)
				if !rest.has(number) || m.Index >= q.Limit || q.Each > 0 && counts[m.Value] == q.Each {
					continue
				}
				if q.From == list.Back {
					m.Index = s.len - 1 - m.Index
				}
				matches = append(matches, m)
				if counts[m.Value]++; counts[m.Value] == q.Each {
					satisfied++
				}
			}
			if satisfied == len(s.values) {
				return matches, true
			}
			rest = rest.beyond(seen.span, 1-q.From)
		}
		passed += run.Count
	}
	return matches, true
}

func inOrder[T any](s []T, from list.End) iter.Seq2[int, T] {
	if from == list.Back {
		return slices.Backward(s)
	}
	return slices.All(s)
}

// stretchAt returns the stretch that has an element of run.
func (s *Search) stretchAt(run list.Run, number uint64, get pageLooker) (seen stretch, ok bool) {
	if run.First == 0 {
		return s.look(spanOf(run), run.Data), true
	}
	if seen, ok = s.find(number); ok {
		return seen, true
	}
	if seen, ok = get(number); !ok {
		return seen, false
	}
	// Most pages have no match, and a backlog has very many.
	for _, next := range [...]uint64{seen.from - 1, seen.to} {
		if other, ok := s.find(next); ok && len(seen.matches)+len(other.matches) == 0 {
			s.known.Delete(other.to - 1)
			seen.span = span{min(seen.from, other.from), max(seen.to, other.to)}
		}
	}
	s.known.Set(seen.to-1, seen)
	return seen, true
}

func (s *Search) find(number uint64) (found stretch, ok bool) {
	s.known.Ascend(number, func(_ uint64, first stretch) bool {
		found = first
		return false
	})
	return found, found.has(number)
}

func (s *Search) look(numbers span, data []byte) stretch {
	seen := stretch{span: numbers}
	if values := s.query.Values; len(values) == 1 { // comparing is far cheaper than hashing
		for i := range list.Matches(data, values[0]) {
			seen.matches = append(seen.matches, Match{i, values[0]})
		}
		return seen
	}
	for i, element := range list.Elements(data) {
		if value, ok := s.values[string(element)]; ok {
			seen.matches = append(seen.matches, Match{i, value})
		}
	}
	return seen
}
