package monitor

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/glob"
)

const (
	maxSearch   = 256 // bytes
	sparkPoints = 60
)

var filters = map[string]func(*row) bool{
	"queues": (*row).isQueue,
	"jobs":   func(r *row) bool { return r.jobs },
	"keys":   func(r *row) bool { return !r.jobs && r.len > 0 },
}

var ranks = map[string]func(*row) float64{
	"name":   func(*row) float64 { return 0 },
	"length": func(r *row) float64 { return float64(r.len) },
	"in":     func(r *row) float64 { in, _ := r.series.rates(); return in },
	"out":    func(r *row) float64 { _, out := r.series.rates(); return out },
}

// A page is found by the place of the row before it, not by a number, so that the
// last page of a million keys needs no more memory than the first.
type page struct {
	Rows     []summary `json:"rows"`
	Before   int       `json:"before"`
	Total    int       `json:"total"`
	Previous string    `json:"previous"` // empty for the first page
	Next     string    `json:"next"`     // empty if there is none
}

type listing struct {
	db     int
	shows  func(*row) bool
	search string // in lower case
	rank   func(*row) float64
	after  *place
}

func parseListing(query url.Values) (l listing, err error) {
	l.shows, l.rank = filters[cmp.Or(query.Get("show"), "queues")], ranks[cmp.Or(query.Get("sort"), "length")]
	l.search = strings.ToLower(query.Get("q"))
	switch {
	case l.shows == nil:
		return l, badParameter("show", query.Get("show"))
	case l.rank == nil:
		return l, badParameter("sort", query.Get("sort"))
	case len(query.Get("q")) > maxSearch:
		return l, badParameter("q", query.Get("q"))
	}
	if after := query.Get("after"); after != "" {
		number, id, _ := strings.Cut(after, "~")
		rank, err1 := strconv.ParseFloat(number, 64)
		s, err2 := parseSubject(id)
		if cmp.Or(err1, err2) != nil {
			return l, badParameter("after", after)
		}
		l.after = &place{rank, s}
	}
	l.db, err = count(query, "db")
	return l, err
}

func (p place) cursor() string { return strconv.FormatFloat(p.rank, 'g', -1, 64) + "~" + p.id() }

// matches takes a search with a star for a pattern, and any other for a part of the name.
func (l *listing) matches(name string) bool {
	switch {
	case l.search == "":
		return true
	case strings.Contains(l.search, "*"):
		return glob.Match(l.search, strings.ToLower(name))
	}
	return strings.Contains(strings.ToLower(name), l.search)
}

func (m *Monitor) keys(ctx context.Context, query url.Values) (*page, error) {
	l, err := parseListing(query)
	if err != nil {
		return nil, err
	}
	p := &page{Rows: []summary{}}
	earlier, later := shortlist{n: pageSize + 1, last: true}, shortlist{n: pageSize + 1}
	err = m.census(ctx, l.db, func(r *row) {
		if !l.shows(r) || !l.matches(r.name) {
			return
		}
		p.Total++
		if rank := l.rank(r); l.after != nil && l.after.compare(place{rank, r.subject}) >= 0 {
			p.Before++
			earlier.offer(rank, r)
		} else {
			later.offer(rank, r)
		}
	})
	if rows := earlier.sorted(); len(rows) > pageSize {
		p.Previous = rows[pageSize].place.cursor()
	}
	rows := later.sorted()
	if len(rows) > pageSize {
		rows, p.Next = rows[:pageSize], rows[pageSize-1].place.cursor()
	}
	for _, r := range rows {
		p.Rows = append(p.Rows, r.row.summary(sparkPoints))
	}
	return p, err
}
