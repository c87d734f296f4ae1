// Package monitor shows an engine over HTTP: a read-only dashboard, metrics for
// Prometheus, and a health check.
//
//	m := monitor.New(db, monitor.Config{})
//	defer m.Close()
//	mux.Handle("/queues/", m)
//
// It works under any prefix that ends in a slash, and serves there:
//
//	(the prefix)  the dashboard, which loads nothing from elsewhere
//	metrics       Prometheus's format
//	healthz       200 while the engine works, and 503 once it does not
//
// All but healthz show data, and by default answer only this machine. The file
// docs/operations.md has the rules and the metrics.
package monitor

import (
	"context"
	"embed"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/server"
)

// healthTimeout is how long the health check waits for its turn.
const healthTimeout = 5 * time.Second

//go:embed web
var web embed.FS

// Config tunes a monitor. The zero value is the default.
type Config struct {
	// Password, if set, admits whoever gives it, from any machine: by basic
	// authentication under any user name, or as a bearer token.
	Password string
	// Allow, if set, alone decides which requests are admitted. It is for a program
	// that has a login of its own.
	Allow func(*http.Request) bool
	// Server, if set, has its clients and commands counted too.
	Server *server.Server
}

// A Monitor is an [http.Handler] for one engine. It is safe for concurrent use.
type Monitor struct {
	db      *engine.DB
	config  Config
	routes  map[string]http.HandlerFunc
	history history

	scanning chan struct{} // full while a census is under way

	open     context.Context
	close    context.CancelFunc
	sampling sync.WaitGroup
}

// New returns a monitor, which samples db's traffic each second until either is closed.
func New(db *engine.DB, config Config) *Monitor {
	m := &Monitor{db: db, config: config, scanning: make(chan struct{}, 1)}
	m.open, m.close = context.WithCancel(context.Background())

	registry := prometheus.NewRegistry()
	registry.MustRegister(m.Collector(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.routes = map[string]http.HandlerFunc{
		"":              file("index.html", "text/html"),
		"style.css":     file("style.css", "text/css"),
		"icon.svg":      file("icon.svg", "image/svg+xml"),
		"overview.json": api(m.overview),
		"keys.json":     api(m.keys),
		"key.json":      api(m.key),
		"metrics":       promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP,
		"healthz":       m.health,
	}
	for _, script := range []string{"app.js", "views.js", "chart.js", "dom.js", "format.js"} {
		m.routes[script] = file(script, "text/javascript")
	}

	if m.sample() == nil { // the engine counts by key only from now on
		m.sampling.Go(m.keepSampling)
	}
	return m
}

// Close stops the sampling. It leaves the engine open.
func (m *Monitor) Close() {
	m.close()
	m.sampling.Wait()
}

// ServeHTTP goes by the last element of the path, so the prefix need not be stripped.
func (m *Monitor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w.Header())
	name := r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]
	route := m.routes[name]
	switch {
	case name != "healthz" && !m.admit(w, r):
	case route == nil:
		http.NotFound(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "this is read-only", http.StatusMethodNotAllowed)
	default:
		route(w, r)
	}
}

// file names the type itself, since the system's table of them may be wrong.
func file(name, mediaType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		http.ServeFileFS(w, r, web, "web/"+name)
	}
}

// health takes the way of any call, through the writer and the pending sync. It is
// open to all, so it does not tell the cause of a failure.
func (m *Monitor) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	if m.db.Update(ctx, func(*engine.Tx) error { return nil }) != nil {
		http.Error(w, "failing", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n") // the client has left
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	if errors.Is(err, queue.ErrInvalid) || errors.Is(err, queue.ErrTooLarge) {
		status = http.StatusBadRequest
	}
	http.Error(w, err.Error(), status)
}

// look runs fn as the writer, on one database. Unlike a call, it does not wait for
// the disk: a scan takes many turns, and promises nothing about a crash.
func (m *Monitor) look(database int, fn func(*engine.Tx) error) (err error) {
	stopped := m.db.Turn(func(t *engine.Turn) {
		if err = t.Select(database); err == nil {
			err = fn(&t.Tx)
		}
	})
	return errors.Join(stopped, err)
}

func (m *Monitor) stats() (stats engine.Stats, err error) {
	err = m.look(0, func(tx *engine.Tx) (err error) {
		stats, err = tx.Stats()
		return err
	})
	return stats, err
}
