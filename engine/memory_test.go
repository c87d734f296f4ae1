//go:build !race

// The race detector allocates, and has sync.Pool drop what it is given.

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

func TestPushAllocatesOnlySegmentsAndPopOnlyItsResult(t *testing.T) {
	db, ctx := inMemory(t), t.Context()
	q, capped, d := queue.New(db, "q"), queue.New(db, "capped", queue.Cap(million)), queue.NewDeque(db, "d")
	for _, c := range []struct {
		name string
		want float64
		call func() error
	}{
		{"Push", 0, func() error { return errorOf(q.Push(ctx, payload)) }},
		{"Push of a batch", 0, func() error { return errorOf(q.Push(ctx, payload, payload, payload)) }},
		{"PushIf", 0, func() error { return errorOf(q.PushIf(ctx, queue.KeyExists, payload)) }},
		{"Push under a Cap", 0, func() error { return errorOf(capped.Push(ctx, payload)) }},
		{"PushFront", 0, func() error { return errorOf(d.PushFront(ctx, payload)) }},
		{"Pop", 1, func() error { return errorOf(q.Pop(ctx)) }},
		{"PopWait", 1, func() error { return errorOf(q.PopWait(ctx)) }},
		{"PopBack", 1, func() error { return errorOf(d.PopBack(ctx)) }},
		{"Push and Pop on an empty queue", 1, func() error {
			return errors.Join(errorOf(d.PushBack(ctx, payload)), errorOf(d.PopFront(ctx)))
		}},
	} {
		// AllocsPerRun rounds down, so it is given a hundred calls at a time.
		got := testing.AllocsPerRun(100, func() {
			for range 100 {
				expect.Is(t, c.call(), nil)
			}
		}) / 100
		if got > c.want+0.03 {
			t.Errorf("%s allocates %.2f times, want %v", c.name, got, c.want)
		}
	}
}

func TestMillionElementsTake67BytesEach(t *testing.T) {
	if got := bytesPerElement(t, fillQueue); got > 67 {
		t.Errorf("a 64-byte element takes %.2f bytes", got)
	}
}

func TestHeapAndGoroutinesComeBack(t *testing.T) {
	ctx := t.Context()
	eachKey := func(db *engine.DB, do func(*queue.Queue) error) {
		for i := range 100_000 {
			expect.Is(t, do(queue.New(db, fmt.Sprint("key ", i))), nil)
		}
	}
	push := func(q *queue.Queue) error { return errorOf(q.Push(ctx, payload)) }

	for name, work := range map[string]func(*engine.DB){
		"a million through a queue": func(db *engine.DB) {
			fillQueue(t, db)
			q := queue.New(db, "q")
			for range million {
				expect.Is(t, errorOf(q.Pop(ctx)), nil)
			}
		},
		"a priority queue drained to one item": func(db *engine.DB) {
			fillPriority(t, db, 100_000)
			expect.OK(t)(queue.NewPriority(db, "p").PopN(ctx, 100_000-1))
		},
		"100,000 keys drained": func(db *engine.DB) {
			eachKey(db, push)
			eachKey(db, func(q *queue.Queue) error { return errorOf(q.Pop(ctx)) })
		},
		"100,000 keys with deadlines flushed": func(db *engine.DB) {
			eachKey(db, func(q *queue.Queue) error { return errors.Join(push(q), errorOf(q.Expire(ctx, time.Hour))) })
			expect.Is(t, db.Update(ctx, (*engine.Tx).FlushAll), nil)
		},
		"100,000 pushes refused": func(db *engine.DB) {
			eachKey(db, func(q *queue.Queue) error { return errorOf(q.PushIf(ctx, queue.KeyExists, payload)) })
		},
		"a transaction on 100,000 keys rolled back": func(db *engine.DB) {
			expect.Is(t, db.Update(ctx, func(tx *engine.Tx) error {
				eachKey(db, func(q *queue.Queue) error { return errorOf(tx.RPush(q.Key(), payload)) })
				return errBroken
			}), errBroken)
		},
		"100,000 waits given up": func(db *engine.DB) {
			var wg sync.WaitGroup
			for worker := range 100 {
				wg.Go(func() {
					for i := range 1000 {
						ctx, cancel := context.WithTimeout(ctx, 500*time.Microsecond)
						if _, err := queue.New(db, fmt.Sprint(worker, i)).PopWait(ctx); !errors.Is(err, context.DeadlineExceeded) {
							t.Error(err)
						}
						cancel()
					}
				})
			}
			wg.Wait()
		},
		"1,000 engines with deadlines closed": func(*engine.DB) {
			for range 1000 {
				db := engine.New()
				expect.OK(t)(filled(t, db, "q", payload).Expire(ctx, time.Hour))
				expect.Is(t, db.Close(), nil)
			}
		},
		"a directory opened and closed 30 times": func(*engine.DB) {
			dir := t.TempDir()
			for range 30 {
				db, err := persist.Open(dir)
				expect.Is(t, err, nil)
				filled(t, db, "q", payload)
				expect.Is(t, db.Close(), nil)
			}
		},
	} {
		db := engine.New()
		heap, goroutines := liveHeap(), runtime.NumGoroutine()
		work(db)
		// Goroutines that have done their work may need a moment to exit.
		for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > goroutines; runtime.Gosched() {
			if time.Now().After(deadline) {
				t.Fatalf("after %s, %d goroutines remain", name, runtime.NumGoroutine()-goroutines)
			}
		}
		if kept := liveHeap() - heap; kept > 256<<10 {
			t.Errorf("after %s, %d bytes remain", name, kept)
		}
		expect.Is(t, db.Close(), nil)
	}
}
