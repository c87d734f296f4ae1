package engine

import (
	"context"
	"errors"
	"math"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/list"
)

const (
	// A list with no more than shortSearch bytes in pages is searched on the spot.
	shortSearch = 8 << 20
	// Of a longer one, the writer reads about searchBudget bytes before it sends a scout.
	searchBudget = 256 << 10
	// After maxTrips it reads what is left itself, however fast the list is growing.
	maxTrips = 8
)

// ErrScoutFirst means that a method changed nothing, and should be called again
// once its Scout has run.
var ErrScoutFirst = errors.New("search needs its scout to run first")

// A Scout does the disk reads of a search through a long list while other calls go
// on. It is for servers: the handles have their own, and a transaction cannot stop
// halfway for one. The zero value is ready for one search.
type Scout struct {
	search *keyspace.Search
	trips  int
	wanted bool
}

// Scouting runs fn, in which LPos, LRem, LInsert, IndexOf or a push if absent may
// return ErrScoutFirst. It reports whether one did. If so, the caller should end its
// turn, Run the scout, and call Scouting again with the same.
func (tx *Tx) Scouting(s *Scout, fn func()) (wanted bool) {
	tx.scout, s.wanted = s, false
	fn()
	tx.scout = nil
	return s.wanted
}

// Run reads from disk until it has seen enough, ctx ends or the engine closes. It
// must not be called during a turn.
func (s *Scout) Run(ctx context.Context) {
	s.trips++
	s.search.Learn(ctx)
}

// scouts reports whether a search of l should go through tx.matches.
func (tx *Tx) scouts(l *list.List) bool { return tx.scout != nil && l.Paged() > shortSearch }

func (tx *Tx) matches(l *list.List, q keyspace.Query) ([]keyspace.Match, error) {
	s, budget := tx.scout, searchBudget
	if s.search == nil || !s.search.Answers(q) {
		s.search = tx.keys.NewSearch(q)
	}
	if s.trips >= maxTrips {
		budget = math.MaxInt
	}
	matches, ok := s.search.Try(l, budget)
	if s.wanted = !ok && tx.keys.Err() == nil; s.wanted {
		return nil, ErrScoutFirst
	}
	return checked(tx, matches, nil)
}

// scouted is call for an op that may search a list.
func scouted[R any](ctx context.Context, db *DB, op func(*Tx) (R, error)) (R, error) {
	if db.commits == nil {
		return call(ctx, db, op)
	}
	for s := new(Scout); ; s.Run(ctx) {
		result, err := call(ctx, db, func(tx *Tx) (result R, err error) {
			tx.Scouting(s, func() { result, err = op(tx) })
			return result, err
		})
		if !errors.Is(err, ErrScoutFirst) {
			return result, err
		}
	}
}
