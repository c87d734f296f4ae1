package engine_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// onSlowDisk opens an engine each of whose syncs lasts until its outcome is sent.
func onSlowDisk(t *testing.T, config engine.Config) (*engine.DB, chan<- error) {
	storage, outcomes := newFakeStorage(), make(chan error)
	storage.sync = func() error { return <-outcomes }
	db := storage.open(t, config)
	t.Cleanup(func() { close(outcomes) })
	return db, outcomes
}

func TestNothingIsToldBeforeItIsSynced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, syncs := onSlowDisk(t, engine.Config{})
		ctx, q := t.Context(), queue.New(db, "q")
		pop := popWait(ctx, t, q)
		push := blocked(t, func() (pushed, error) { return q.Push(ctx, "a", "b") })
		read := blocked(t, func() (string, error) { return q.Peek(ctx) })
		refusal := blocked(t, func() (pushed, error) { return queue.New(db, "q", queue.Cap(1)).Push(ctx, "c") })
		stillWaits(t, pop)

		syncs <- nil
		expect.OK(t)(push.Result())
		expect.Value(t, "a")(pop.Result())
		expect.Value(t, "b")(read.Result())
		expect.Error(t, queue.ErrFull)(refusal.Result())
	})
}

func TestCallersShareASync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, syncs := onSlowDisk(t, engine.Config{})
		var calls []*expect.Call[pushed]
		for range 64 {
			calls = append(calls, blocked(t, func() (pushed, error) { return queue.New(db, "q").Push(t.Context(), "x") }))
		}
		syncs <- nil
		expect.OK(t)(calls[0].Result())
		stillWaits(t, calls[1])
		syncs <- nil
		for _, call := range calls {
			expect.OK(t)(call.Result())
		}
	})
}

func TestFailedSyncFailsEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, syncs := onSlowDisk(t, engine.Config{})
		ctx, q := t.Context(), queue.New(db, "q")
		served, unserved := popWait(ctx, t, q), popWait(ctx, t, queue.New(db, "other"))
		syncing := blocked(t, func() (pushed, error) { return q.Push(ctx, "a") })
		collecting := blocked(t, func() (pushed, error) { return q.Push(ctx, "b") })

		syncs <- errBroken
		for _, err := range []error{
			errorOf(served.Result()), errorOf(unserved.Result()), errorOf(syncing.Result()), errorOf(collecting.Result()),
			errorOf(q.Len(ctx)), db.Sync(ctx), db.Close(),
		} {
			expect.Is(t, err, queue.ErrStorage)
			expect.Is(t, err, errBroken)
		}
	})
}

func TestSyncEveryKeepsItsWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		storage, start := newFakeStorage(), time.Now()
		db := storage.open(t, engine.Config{SyncEvery: 10 * time.Millisecond})
		afterCrash := func() *engine.DB {
			synctest.Wait()
			return storage.clone().open(t, engine.Config{})
		}
		filled(t, db, "q", "a")
		holds(t, afterCrash(), "q")
		time.Sleep(10 * time.Millisecond)
		holds(t, afterCrash(), "q", "a")

		filled(t, db, "q", "b")
		expect.Is(t, db.Sync(t.Context()), nil)
		holds(t, afterCrash(), "q", "a", "b")
		expect.Equal(t, time.Since(start), 10*time.Millisecond)
	})
}

func TestSyncEveryHoldsWritersBackWhenTheDiskStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, _ := onSlowDisk(t, engine.Config{SyncEvery: time.Second})
		q, megabyte := queue.New(db, "q", queue.Overflow(1)), string(make([]byte, 1<<20))
		for range 32 {
			push := expect.Go(func() (pushed, error) { return q.Push(t.Context(), megabyte) })
			if synctest.Wait(); !push.Returned() {
				return
			}
		}
		t.Error("32 MB were accepted with none synced")
	})
}
