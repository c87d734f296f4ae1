package loop

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

// The counter is not atomic, so two writers at once lose a count, or trip the
// race detector.
func TestOneWriterAtATime(t *testing.T) {
	var l Loop
	var counted int
	var promised atomic.Int64
	work := func() {
		before := counted
		if before%7 == 0 {
			runtime.Gosched()
		}
		counted = before + 1
	}
	enter := func(entered bool) bool {
		if entered {
			work()
			l.Leave()
		}
		return entered
	}
	ways := []func(context.Context) bool{
		func(context.Context) bool { return enter(l.TryEnter()) },
		func(ctx context.Context) bool { return enter(l.Enter(ctx) == nil) },
		func(ctx context.Context) bool { return l.Do(ctx, work) == nil },
	}

	var wg sync.WaitGroup
	for worker := range 2 * maxServed {
		wg.Go(func() {
			for i := range 100 {
				ctx, cancel := context.WithCancel(t.Context())
				if i%4 == 0 {
					go cancel()
				}
				if ways[(worker+i)%len(ways)](ctx) {
					promised.Add(1)
				}
				cancel()
			}
		})
	}
	wg.Wait()
	expect.Equal(t, int64(counted), promised.Load())
	expect.Equal(t, l.TryEnter(), true)
}

// With two callers and nobody else to come, a missed request is never served,
// which the bubble reports as a deadlock.
func TestNoRequestIsStranded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Loop
		const rounds = 50_000
		count := 0
		do := func() { _ = l.Do(t.Context(), func() { count++ }) }
		for range rounds {
			var wg sync.WaitGroup
			wg.Go(do)
			wg.Go(do)
			wg.Wait()
		}
		expect.Equal(t, count, 2*rounds)
	})
}

// queueUp has a request made, and waits until it is blocked.
func queueUp(ctx context.Context, l *Loop, work func()) *expect.Call[any] {
	defer synctest.Wait()
	return expect.Go(func() (any, error) { return nil, l.Do(ctx, work) })
}

func TestRequestsRunOldestFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Loop
		var order []int
		expect.Equal(t, l.TryEnter(), true)
		for i := range 3 * maxServed {
			queueUp(t.Context(), &l, func() { order = append(order, i) })
		}
		expect.Equal(t, l.TryEnter(), false)
		l.Leave()
		synctest.Wait()
		if len(order) != 3*maxServed || !slices.IsSorted(order) {
			t.Errorf("requests ran in the order %v", order)
		}
	})
}

func TestWriterServesABoundedNumberOfOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Loop
		expect.Equal(t, l.TryEnter(), true)
		for range maxServed {
			queueUp(t.Context(), &l, func() {})
		}
		left := make(chan struct{})
		next := queueUp(t.Context(), &l, func() { <-left })
		l.Leave() // would never return if it ran the next request too
		close(left)
		expect.OK(t)(next.Result())
	})
}

func TestCancelledRequestNeverRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Loop
		ctx, cancel := context.WithCancel(t.Context())
		expect.Equal(t, l.TryEnter(), true)
		cancelled := queueUp(ctx, &l, func() { t.Error("it ran") })
		behind := queueUp(t.Context(), &l, func() {})
		cancel()
		expect.Error(t, context.Canceled)(cancelled.Result())
		expect.Is(t, l.Enter(ctx), context.Canceled)
		l.Leave()
		expect.OK(t)(behind.Result())
		expect.Equal(t, l.TryEnter(), true)
	})
}

func TestRunningRequestOutlastsItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Loop
		ctx, cancel := context.WithCancel(t.Context())
		expect.Equal(t, l.TryEnter(), true)
		running := queueUp(ctx, &l, func() {
			cancel()
			synctest.Wait()
		})
		l.Leave()
		expect.OK(t)(running.Result())
	})
}
