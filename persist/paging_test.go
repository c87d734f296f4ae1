package persist

import (
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

func TestBacklogStaysWithinTheBudget(t *testing.T) {
	const total, budget, checkpoint = 20_000, 256 << 10, 512 << 10
	for _, lists := range []int{1, 200} {
		t.Run(strconv.Itoa(lists), func(t *testing.T) {
			t.Parallel()
			dir, opts := t.TempDir(), []Option{ListCache(budget), checkpointEvery(checkpoint), SyncEvery(time.Millisecond)}
			db := mustOpen(t, dir, opts...)
			for n := 0; n < total/lists; n += 10 {
				for key := range lists {
					fill(t, db, strconv.Itoa(key), n, n+10, 1000)
				}
			}
			check(t, db.Close())

			db = mustOpen(t, dir, opts...)
			if s := stats(t, db); s.Memory != s.Resident || s.Memory > lists*3000 || s.Paged < total*990 {
				t.Errorf("after Open: %+v", s)
			}
			for n := 0; n < total/lists; n += 10 {
				for key := range lists {
					values, err := queue.New(db, strconv.Itoa(key)).PopN(background, 10)
					if check(t, err); values[9] != numbered(n+9, 1000) {
						t.Fatalf("got %.8s, want %d", values[9], n+9)
					}
				}
				if s := stats(t, db); s.Memory > budget+lists*3000 {
					t.Fatalf("while draining: %+v", s)
				}
			}
		})
	}
}

func TestPagesAreReadAheadOfTheConsumer(t *testing.T) {
	var stalled atomic.Bool
	fs := errorfs.Wrap(pagedStore(t, 400), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileReadAt && stalled.Load() {
			return syscall.EIO
		}
		return nil
	}))
	db := mustOpen(t, "db", on(fs))
	q := queue.New(db, "q")
	check(t, second(q.Pop(background)))
	eventually(t, "eight more pages are in", func() bool { return stats(t, db).Memory > 64_000 })
	stalled.Store(true)
	check(t, second(q.PopN(background, 50)))
}

func TestMemoryLimitLeavesPagedListsOut(t *testing.T) {
	db := mustOpen(t, "db", on(vfs.NewMem()), MaxMemory(100_000))
	fill(t, db, "q", 0, 1000, 1000)
	update(t, db, func(tx *engine.Tx) error { return tx.Set("string", numbered(0, 100_000)) })
	wantError(t, second(queue.New(db, "q").Push(background, "x")), queue.ErrMemoryLimit)
	requireDrain(t, db, "q", 0, 1000, 1000)
	if s := stats(t, db); s.MaxMemory != 100_000 || s.Commits < 10 || s.SyncTime <= 0 || s.Disk < 1_000_000 {
		t.Errorf("got %+v", s)
	}
}
