package monitor

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/visible"
)

// This file and its neighbours answer the dashboard's script, and nobody else: the
// JSON may change with the page.

const (
	pageSize     = 50
	maxNameShown = 256 // bytes
	maxTextShown = 2048
)

func api[T any](answer func(context.Context, url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := answer(r.Context(), r.URL.Query())
		if err != nil {
			fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // the client has left
	}
}

// count reads a parameter that is zero if absent.
func count(query url.Values, name string) (int, error) {
	n, err := strconv.ParseUint(cmp.Or(query.Get(name), "0"), 10, strconv.IntSize-2)
	if err != nil {
		return 0, badParameter(name, query.Get(name))
	}
	return int(n), nil
}

// A text is a user's bytes as the page shows them.
type text struct {
	Text   string `json:"text"`
	Quoted bool   `json:"quoted,omitempty"`
	Size   int    `json:"size,omitempty"` // of the whole, if Text is only its start
}

// excerpt shows up to limit bytes of a value of the given size, which starts with s.
func excerpt(s string, size, limit int) *text {
	shown := visible.Prefix(s, limit)
	t := &text{Text: visible.String(shown)}
	t.Quoted = t.Text != shown
	if len(shown) < size {
		t.Size = size
	}
	return t
}

func show(s string) *text { return excerpt(s, len(s), maxTextShown) }

type overview struct {
	Keys      [engine.Databases]int `json:"keys"`
	Waiters   int                   `json:"waiters"`
	Clients   *int                  `json:"clients,omitempty"`
	Memory    int                   `json:"memory"`
	MaxMemory int                   `json:"maxMemory"`
	Disk      *diskOverview         `json:"disk,omitempty"`
	In        float64               `json:"in"`
	Out       float64               `json:"out"`
	Points    []point               `json:"points"`
}

type diskOverview struct {
	Used      int64   `json:"used"`
	Room      int64   `json:"room"`
	SyncEvery float64 `json:"syncEvery"` // seconds, as is Sync
	Sync      float64 `json:"sync"`      // the mean since the start
}

func (m *Monitor) overview(context.Context, url.Values) (*overview, error) {
	stats, err := m.stats()
	if err != nil {
		return nil, err
	}
	all, _ := m.history.current()
	o := &overview{Keys: stats.Keys, Waiters: stats.Waiters, Memory: stats.Memory, MaxMemory: stats.MaxMemory, Points: all.points}
	o.In, o.Out = all.rates()
	if stats.Durable {
		mean := stats.SyncTime / time.Duration(max(stats.Commits, 1))
		o.Disk = &diskOverview{stats.Disk, stats.DiskRoom, stats.SyncEvery.Seconds(), mean.Seconds()}
	}
	if m.config.Server != nil {
		clients, err := m.config.Server.Stats()
		o.Clients = &clients.Clients
		return o, err
	}
	return o, nil
}

type summary struct {
	ID     string     `json:"id"`
	Name   *text      `json:"name"`
	Kind   string     `json:"kind"`
	Len    int        `json:"len"`
	Size   int        `json:"size"`
	TTL    *float64   `json:"ttl,omitempty"` // seconds
	States *jobStates `json:"states,omitempty"`
	In     float64    `json:"in"`
	Out    float64    `json:"out"`
	Points []point    `json:"points"`
}

type jobStates struct {
	Delayed int     `json:"delayed"`
	Leased  int     `json:"leased"`
	Dead    int     `json:"dead"`
	Oldest  float64 `json:"oldest"` // seconds that a job has been ready
}

func (r *row) summary(points int) summary {
	s := summary{
		ID: r.id(), Name: excerpt(r.name, len(r.name), maxNameShown), Kind: r.kind,
		Len: r.len, Size: r.size, Points: tail(r.series.points, points),
	}
	s.In, s.Out = r.series.rates()
	if !r.deadline.IsZero() {
		s.TTL = new(max(time.Until(r.deadline), 0).Seconds())
	}
	if j := r.states; j != nil {
		s.States = &jobStates{j.Delayed, j.Leased, j.Dead, j.OldestReady.Seconds()}
	}
	return s
}
