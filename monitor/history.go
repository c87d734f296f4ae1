package monitor

import (
	"strings"
	"sync"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/layout"
)

const (
	sampleEvery = time.Second
	maxPoints   = 300
	ratePoints  = 5 // a rate is the mean of this many
)

// A point is one sample. In and Out are elements a second.
type point struct {
	Len int     `json:"len"`
	In  float32 `json:"in"`
	Out float32 `json:"out"`
}

// A series is the recent past of a subject, oldest first. It is never changed once
// published, but for appends past its end.
type series struct {
	kind   string
	total  engine.Traffic
	points []point
}

func (s series) rates() (in, out float64) {
	for _, p := range tail(s.points, ratePoints) {
		in, out = in+float64(p.In), out+float64(p.Out)
	}
	return in / ratePoints, out / ratePoints
}

// extended returns the series with one more sample.
func (s series) extended(c change, elapsed time.Duration) series {
	perSecond := func(n uint64) float32 { return float32(float64(n) / elapsed.Seconds()) }
	return series{
		c.kind, plus(s.total, c.traffic),
		append(tail(s.points, maxPoints-1), point{c.len, perSecond(c.traffic.In), perSecond(c.traffic.Out)}),
	}
}

func tail(points []point, n int) []point { return points[max(len(points)-n, 0):] }

// A history has the series of the subjects with recent traffic. The engine limits
// their number.
type history struct {
	mu     sync.Mutex
	all    series
	active map[subject]series // replaced, never changed

	// These belong to the sampler, and are from its latest sample.
	at      time.Time
	total   engine.Traffic
	counted map[subject]engine.Traffic
}

func (h *history) current() (all series, active map[subject]series) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.all, h.active
}

// A change is what happened to a subject between two samples.
type change struct {
	kind    string
	len     int
	traffic engine.Traffic
}

func (m *Monitor) keepSampling() {
	ticker := time.NewTicker(sampleEvery)
	defer ticker.Stop()
	for {
		select {
		case <-m.open.Done():
			return
		case <-ticker.C:
			if m.sample() != nil {
				return // an engine that has stopped stays so
			}
		}
	}
}

func (m *Monitor) sample() error {
	var stats engine.Stats
	var flows []engine.Flow
	err := m.look(0, func(tx *engine.Tx) (err error) {
		if stats, err = tx.Stats(); err == nil {
			flows, err = tx.Flows()
		}
		return err
	})
	if err != nil {
		return err
	}
	now := time.Now()
	all, changes := m.history.advance(stats.Traffic, flows)
	for s, c := range changes {
		if s.jobs { // some of its ready lists may be idle, and so not among the flows
			err := m.look(s.db, func(tx *engine.Tx) error {
				c.len = describeJobs(tx, s).len
				return nil
			})
			if err != nil {
				return err
			}
			changes[s] = c
		}
	}
	m.history.publish(now, all, changes)
	return nil
}

// advance returns what has changed since its last call. A job queue's traffic is
// that of its ready lists: the rest of its keys would count each job several times.
func (h *history) advance(total engine.Traffic, flows []engine.Flow) (all change, changes map[subject]change) {
	all.traffic = since(h.total, total)
	changes = make(map[subject]change, len(flows))
	counted := make(map[subject]engine.Traffic, len(flows))
	for _, flow := range flows {
		key := subject{db: flow.DB, name: flow.Key}
		traffic := since(h.counted[key], flow.Traffic)
		counted[key], changes[key] = flow.Traffic, change{flow.Kind.String(), flow.Len, traffic}
		if jobs, ok := key.owner(); ok {
			sum := changes[jobs].traffic
			if strings.HasPrefix(flow.Key, layout.For(jobs.name).Ready("")) {
				sum = plus(sum, traffic)
			} else {
				all.traffic = since(traffic, all.traffic)
			}
			changes[jobs] = change{kind: jobsKind, traffic: sum}
		}
	}
	h.total, h.counted = total, counted
	return all, changes
}

func (h *history) publish(now time.Time, all change, changes map[subject]change) {
	elapsed, first := now.Sub(h.at), h.at.IsZero()
	if h.at = now; first || elapsed <= 0 {
		return
	}
	active := make(map[subject]series, len(changes))
	for s, c := range changes {
		active[s] = h.active[s].extended(c, elapsed)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all, h.active = h.all.extended(all, elapsed), active
}

func plus(a, b engine.Traffic) engine.Traffic {
	return engine.Traffic{In: a.In + b.In, Out: a.Out + b.Out}
}

// since subtracts counters, which may have started again in between.
func since(before, after engine.Traffic) engine.Traffic {
	if after.In < before.In || after.Out < before.Out {
		return after
	}
	return engine.Traffic{In: after.In - before.In, Out: after.Out - before.Out}
}
