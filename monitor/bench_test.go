package monitor_test

import (
	"cmp"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/rounds"
	"github.com/fastrq/fastrq-embedded/monitor"
	"github.com/fastrq/fastrq-embedded/queue"
)

// BenchmarkWatched times pushes and pops beside 100,000 keys while someone watches,
// against the same on an engine that has no monitor.
func BenchmarkWatched(b *testing.B) {
	watched, alone := engine.New(), engine.New()
	defer alone.Close()
	fill(b, watched, 100_000)
	fill(b, alone, 100_000)
	m := watch(b, watched, monitor.Config{})

	for _, c := range []struct {
		name  string
		paths []string
		rest  time.Duration
	}{
		{"nobody", nil, time.Second},
		{"dashboard", []string{"/overview.json", "/keys.json"}, time.Second},
		{"without-pause", []string{"/keys.json", "/metrics"}, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			rounds.Compare(b, func() float64 {
				defer keepAsking(b, m, c.paths, c.rest)()
				return pushAndPop(b, watched)
			}, func() float64 { return pushAndPop(b, alone) })
		})
	}
}

func keepAsking(b *testing.B, m http.Handler, paths []string, rest time.Duration) (stop func()) {
	done := make(chan struct{})
	var asking sync.WaitGroup
	asking.Go(func() {
		for {
			for _, path := range paths {
				if reply := get(m, path); reply.Code != http.StatusOK {
					b.Error(reply.Body)
				}
			}
			select {
			case <-done:
				return
			case <-time.After(rest):
			}
		}
	})
	return func() {
		close(done)
		asking.Wait()
	}
}

// pushAndPop runs for as long as the dashboard rests, and returns the time of a call.
func pushAndPop(b *testing.B, db *engine.DB) float64 {
	ctx, q, calls, began := b.Context(), queue.New(db, "busy"), 0, time.Now()
	for ; time.Since(began) < time.Second; calls += 2000 {
		for range 1000 {
			_, pushErr := q.Push(ctx, "value")
			_, popErr := q.Pop(ctx)
			expect.Is(b, cmp.Or(pushErr, popErr), nil)
		}
	}
	return float64(time.Since(began)) / float64(calls)
}
