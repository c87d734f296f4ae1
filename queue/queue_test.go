package queue_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// What the handles' calls mean is tested in internal/conformance. These tests are
// of what the package does itself: it reuses its requests.

func TestPushSharesNoMemoryWithItsCallerOrTheNextPush(t *testing.T) {
	ctx, db := t.Context(), engine.New()
	defer db.Close()
	q, values := queue.New(db, "q", queue.Overflow(1)), []string{"a", "b"}
	first, err := q.Push(ctx, values...)
	expect.Equal(t, values, []string{"a", "b"})
	clear(values)

	expect.Value(t, queue.Pushed[string]{Len: 1, Accepted: true, Evicted: []string{"b"}})(q.Push(ctx, "c"))
	expect.Value(t, queue.Pushed[string]{Len: 1})(q.PushIf(ctx, queue.KeyMissing, "d"))
	expect.Value(t, queue.Pushed[string]{Len: 1, Accepted: true, Evicted: []string{"a"}})(first, err)
}

func TestConcurrentBatchesStayWhole(t *testing.T) {
	ctx, db := t.Context(), engine.New()
	defer db.Close()
	const producers, batches = 8, 500
	q := queue.New(db, "q", queue.Cap(6))
	var wg sync.WaitGroup
	defer wg.Wait()
	for producer := range producers {
		wg.Go(func() {
			for batch := range batches {
				if _, err := q.PushWait(ctx, fmt.Sprint(producer), fmt.Sprint(batch)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	defer db.Close() // frees the producers if a check fails

	next := map[string]int{}
	for range producers * batches {
		producer, err := q.PopWait(ctx)
		expect.Value(t, fmt.Sprint(next[producer]))(q.Pop(ctx))
		expect.Is(t, err, nil)
		next[producer]++
	}
}

func TestErrorsWrapTheirBroaderCauses(t *testing.T) {
	expect.Is(t, queue.ErrNoRoom, queue.ErrFull)
	expect.Is(t, queue.ErrNaN, queue.ErrInvalid)
}
