package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// One scan runs at a time, and rests after each batch of keys. However many people
// watch, they get about a tenth of the writer's time at most.
const (
	scanBatch = 1000
	scanRest  = 9 // times as long as the batch took
	maxRest   = 20 * time.Millisecond
)

// A row describes a subject.
type row struct {
	subject
	kind      string
	len, size int // for a job queue, len counts the ready jobs
	deadline  time.Time
	states    *queue.JobStats // of a job queue that could be read
	series    series
}

// isQueue leaves out the keys that a job queue is made of.
func (r *row) isQueue() bool {
	_, owned := r.owner()
	return !owned && (r.jobs || r.kind == engine.List.String() || r.kind == engine.SortedSet.String())
}

func describeKey(db int, key *engine.KeyInfo) row {
	return row{subject: subject{db: db, name: key.Name}, kind: key.Kind.String(), len: key.Len, size: key.Size, deadline: key.Deadline}
}

func describeJobs(tx *engine.Tx, s subject) row {
	r := row{subject: s, kind: jobsKind}
	if states, err := tx.Jobs(s.name).Stats(); err == nil { // one damaged queue must not hide the others
		r.len, r.states = states.Ready, &states
	}
	return r
}

// census visits the keys and job queues of a database, and the queues that have had
// traffic but are empty now. One may come twice if keys are deleted meanwhile. visit
// must not keep its argument.
func (m *Monitor) census(ctx context.Context, db int, visit func(*row)) error {
	select {
	case m.scanning <- struct{}{}:
		defer func() { <-m.scanning }()
	case <-ctx.Done():
		return ctx.Err()
	}
	_, active := m.history.current()
	unmet := maps.Clone(active)
	var current row
	meet := func(r row) {
		current = r
		if s, ok := active[r.subject]; ok {
			current.series = s
			delete(unmet, r.subject)
		}
		visit(&current)
	}

	for cursor := uint64(0); ; {
		began := time.Now()
		keys, jobs, next, err := m.scan(db, cursor)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i := range keys {
			meet(describeKey(db, &keys[i]))
		}
		for _, r := range jobs {
			meet(r)
		}
		if cursor = next; cursor == 0 {
			break
		}
		time.Sleep(min(scanRest*time.Since(began), maxRest))
	}

	for s, series := range unmet {
		if r := (row{subject: s, kind: series.kind}); s.db == db && !s.jobs && r.isQueue() {
			meet(r)
		}
	}
	return nil
}

func (m *Monitor) scan(db int, cursor uint64) (keys []engine.KeyInfo, jobs []row, next uint64, err error) {
	err = m.look(db, func(tx *engine.Tx) (err error) {
		keys, next, err = tx.Scan(cursor, scanBatch)
		for i := range keys {
			if name, ok := layout.QueueOf(keys[i].Name); ok && keys[i].Kind == engine.String && keys[i].Name == layout.For(name).ID {
				jobs = append(jobs, describeJobs(tx, subject{db, name, true}))
			}
		}
		return err
	})
	return keys, jobs, next, err
}

// A place is where a row stands in a list: by rank, highest first, and then by name.
type place struct {
	rank float64
	subject
}

func (p place) compare(other place) int {
	if p.rank != other.rank {
		return cmp.Compare(other.rank, p.rank)
	}
	return cmp.Or(cmp.Compare(p.db, other.db), p.subject.compare(other.subject))
}

// A shortlist keeps the first n of the rows that it is offered, or the last, in
// memory proportional to n.
type shortlist struct {
	n      int
	last   bool
	kept   []placedRow
	cutoff *place
}

type placedRow struct {
	place place
	row   row
}

func (l *shortlist) offer(rank float64, r *row) {
	p := place{rank, r.subject}
	if l.cutoff != nil && l.compare(p, *l.cutoff) >= 0 {
		return
	}
	if l.kept = append(l.kept, placedRow{p, *r}); len(l.kept) >= 2*l.n {
		l.sorted()
	}
}

func (l *shortlist) compare(a, b place) int {
	if l.last {
		return b.compare(a)
	}
	return a.compare(b)
}

// sorted returns the rows, starting from the list's own end.
func (l *shortlist) sorted() []placedRow {
	slices.SortFunc(l.kept, func(a, b placedRow) int { return l.compare(a.place, b.place) })
	l.kept = slices.CompactFunc(l.kept, func(a, b placedRow) bool { return a.place == b.place })
	if len(l.kept) >= l.n {
		l.kept, l.cutoff = l.kept[:l.n], new(l.kept[l.n-1].place)
	}
	return l.kept
}
