package persist

import (
	"context"
	"time"
)

const (
	// settleTime lets Pebble drop the tables that are wholly garbage, which costs
	// nothing, before the rest are considered for rewriting.
	settleTime = time.Second
	// minGarbage is the least that is worth a compaction.
	minGarbage = 64 << 10
)

// An upkeep is the goroutine that gives disk space back. Pebble compacts only under
// the pressure of new writes, and a drained store has none.
type upkeep struct {
	wanted chan struct{}
	stop   func() // nil until it has started
}

// request has the upkeep look at the store.
func (u *upkeep) request() {
	select {
	case u.wanted <- struct{}{}:
	default:
	}
}

func (s *store) startUpkeep() {
	s.measure()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	s.upkeep.stop = func() { cancel(); <-done }
	go func() {
		defer close(done)
		var settled <-chan time.Time
		for {
			select {
			case <-s.upkeep.wanted:
				if s.measure() && settled == nil {
					settled = time.After(settleTime)
				}
			case <-settled:
				settled = nil
				if s.measure() && s.compact(ctx) != nil {
					s.upkeep.request() // the disk may be too full just now
				}
			case <-ctx.Done():
				return
			}
		}
	}()
}

// compact applies every deletion. Tables that none touches are left as they are.
func (s *store) compact(ctx context.Context) error {
	return s.pebble.Compact(ctx, []byte{0}, []byte{0xff}, true)
}

// measure notes the size of the tables, and reports whether to compact them. Doing
// so only for a share of garbage keeps the rewriting in proportion to the deleting.
func (s *store) measure() (compact bool) {
	metrics := s.pebble.Metrics()
	tables := metrics.Total().TablesSize
	s.tableBytes.Store(tables)
	s.space.fitBallast(tables + s.journalBytes.Load())

	worthwhile := max(tables/4, minGarbage)
	if s.space.room() < s.space.checkpoint {
		worthwhile = max(min(worthwhile, s.space.checkpoint), minGarbage)
	}
	garbage := metrics.Table.Garbage
	return int64(garbage.RangeDeletionsBytesEstimate+garbage.PointDeletionsBytesEstimate) >= worthwhile
}
