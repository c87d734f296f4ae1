package engine_test

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

func TestUpdateRollsBackHoweverItEnds(t *testing.T) {
	for name, c := range map[string]struct {
		end            func() error
		err, recovered error
	}{
		"error":  {end: func() error { return errBroken }, err: errBroken},
		"panic":  {end: func() error { panic(errBroken) }, recovered: errBroken},
		"Goexit": {end: func() error { runtime.Goexit(); return nil }},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, db *engine.DB) {
				ctx, q := t.Context(), filled(t, db, "q", "a", "b")
				expect.OK(t)(q.Expire(ctx, time.Hour))

				var recovered error
				var behind *expect.Call[[]string]
				expect.Error(t, c.err)(expect.Go(func() (any, error) {
					defer func() { recovered, _ = recover().(error) }()
					return nil, db.Update(ctx, func(tx *engine.Tx) error {
						if err := errors.Join(tx.Rename("q", "renamed"), errorOf(tx.RPush("q", "new"))); err != nil {
							return err
						}
						behind = expect.Go(func() ([]string, error) { return q.Range(ctx, 0, -1) })
						synctest.Wait()
						return c.end()
					})
				}).Result())

				expect.Is(t, recovered, c.recovered)
				expect.Slice(t, "a", "b")(behind.Result())
				expect.Value(t, time.Hour)(q.TTL(ctx))
				holds(t, db, "renamed")
			})
		})
	}
}

func TestAtomicallyUndoesOnlyItsPart(t *testing.T) {
	db := inMemory(t)
	update(t, db, func(tx *engine.Tx) {
		expect.OK(t)(tx.RPush("q", "before"))
		expect.Is(t, tx.Atomically(func() error {
			expect.Is(t, tx.Atomically(func() error { return errorOf(tx.LPop("q")) }), nil)
			return errBroken
		}), errBroken)
		expect.OK(t)(tx.RPush("q", "after"))
	})
	holds(t, db, "q", "before", "after")
}

func TestContextLimitsTheWaitForATurn(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		expect.Is(t, db.Update(ctx, func(tx *engine.Tx) error {
			late := expect.Error(t, context.DeadlineExceeded)
			push := expect.Go(func() (pushed, error) { return queue.New(db, "q").Push(ctx, "late") })
			late(nil, db.Update(ctx, func(*engine.Tx) error { return errBroken }))
			late(push.Result())
			return errorOf(tx.RPush("q", "started in time"))
		}), nil)
		holds(t, db, "q", "started in time")
	})
}

func TestCloseFailsWaitersAndConsumesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, storage := t.Context(), newFakeStorage()
		db := storage.open(t, engine.Config{SyncEvery: time.Hour})
		empty, full, source := queue.New(db, "empty"), queue.New(db, "full", queue.Cap(1)), filled(t, db, "source", "s")
		filled(t, db, "full", "f")
		pop, push := popWait(ctx, t, empty, queue.New(db, "other"), empty), pushWait(ctx, t, full, "x")
		forElement, forRoom := moveWait(ctx, t, empty, source), moveWait(ctx, t, source, full)

		start, closed := time.Now(), expect.Error(t, queue.ErrClosed)
		expect.Is(t, db.Close(), nil)
		closed(pop.Result())
		closed(push.Result())
		closed(forElement.Result())
		closed(forRoom.Result())
		expect.Equal(t, time.Since(start), 0)

		db = storage.open(t, engine.Config{})
		holds(t, db, "source", "s")
		holds(t, db, "full", "f")
	})
}

func TestClosedEngineRefusesEveryCall(t *testing.T) {
	for _, db := range []*engine.DB{inMemory(t), onDisk(t, t.TempDir())} {
		expect.Is(t, db.Close(), nil)
		m, ops := model.New(time.Now), model.NewGenerator(1, model.Config{Updates: true, Small: true, Blocking: true})
		for range 1000 {
			// A waiting push that could never fit is refused before the engine is asked.
			op := ops.Next(m)
			if err := op.Run(t.Context(), db).Err; !errors.Is(err, queue.ErrClosed) && !errors.Is(err, queue.ErrNoRoom) {
				t.Fatalf("%v returned error %v", op, err)
			}
		}
		expect.Is(t, db.Sync(t.Context()), queue.ErrClosed)
	}
}

func TestCloseUnderLoadKeepsJustWhatWasAcknowledged(t *testing.T) {
	for round := range 100 {
		ctx, storage := t.Context(), newFakeStorage()
		db := storage.open(t, engine.Config{SyncEvery: time.Duration(round%2) * time.Millisecond, CheckpointBytes: 256})
		q := queue.New(db, "q", queue.Cap(8))
		var pushes, pops atomic.Int64
		var wg sync.WaitGroup
		repeat := func(count *atomic.Int64, call func() error) {
			err := call()
			for ; err == nil; err = call() {
				if count.Add(1) == int64(10+round) {
					wg.Go(func() { db.Close() })
				}
			}
			if !errors.Is(err, queue.ErrClosed) {
				t.Error(err)
			}
		}
		for range 4 {
			wg.Go(func() { repeat(&pushes, func() error { return errorOf(q.PushWait(ctx, "x")) }) })
			wg.Go(func() { repeat(&pops, func() error { return errorOf(q.PopWait(ctx)) }) })
		}
		wg.Wait()
		expect.Is(t, db.Close(), nil)
		expect.Value(t, int(pushes.Load()-pops.Load()))(queue.New(storage.open(t, engine.Config{}), "q").Len(ctx))
	}
}

func TestHandlesOnTwoEnginesDoNotMix(t *testing.T) {
	db := inMemory(t)
	here, there := filled(t, db, "q", "x"), queue.New(inMemory(t), "q")
	expect.Error(t, queue.ErrInvalid)(here.Move(t.Context(), there))
	_, _, err := queue.PopAny(t.Context(), here, there)
	expect.Is(t, err, queue.ErrInvalid)
	holds(t, db, "q", "x")
}

func TestEngineLinksNoStorageLuaOrNetwork(t *testing.T) {
	const module = "github.com/fastrq/fastrq-embedded/"
	out, err := exec.Command("go", "list", "-deps", module+"engine", module+"queue").Output()
	if err != nil || !strings.Contains(string(out), module+"list") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, path := range strings.Fields(string(out)) {
		root, _, _ := strings.Cut(path, "/")
		foreign := strings.Contains(root, ".") && !strings.HasPrefix(path, module) && path != "github.com/tidwall/btree"
		if foreign || root == "net" || strings.Contains(path, "lua") {
			t.Errorf("a program that only uses engine and queue links %s", path)
		}
	}
}
