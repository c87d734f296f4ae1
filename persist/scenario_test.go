package persist

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

func TestPushesAtBothEndsAcrossRestarts(t *testing.T) {
	for clean := range 4 { // a bit for each stop
		fs := vfs.NewCrashableMem()
		db := mustOpen(t, "db", on(fs))
		restart := func(clean bool) *queue.Deque {
			if clean {
				check(t, db.Close())
			}
			fs = crash(fs)
			db = mustOpen(t, "db", on(fs))
			return queue.NewDeque(db, "q")
		}
		expect.OK(t)(queue.New(db, "q").Push(background, "0", "1", "2"))
		q := restart(clean&1 != 0)
		expect.OK(t)(q.PushBack(background, "3", "4"))
		expect.OK(t)(q.PushFront(background, "x"))
		expect.Slice(t, "x", "0", "1", "2", "3", "4")(restart(clean&2 != 0).Range(background, 0, -1))
	}
}

type resources struct{ heap, goroutines, descriptors int }

func inUse() resources {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // for what was in pools
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/dev/fd") // none on Windows
	return resources{int(memory.HeapAlloc), runtime.NumGoroutine(), len(descriptors)}
}

func requireReturned(t *testing.T, before resources, heapSlack int) {
	t.Helper()
	var now resources
	defer func() { t.Logf("from %+v to %+v", before, now) }()
	eventually(t, "resources are returned", func() bool {
		time.Sleep(100 * time.Millisecond)
		now = inUse()
		return now.heap < before.heap+heapSlack && now.goroutines <= before.goroutines && now.descriptors <= before.descriptors+4
	})
}

var opens = flag.Int("opens", 50, "how many times to open and close a store")

func TestOpenAndCloseLeakNothing(t *testing.T) {
	dir := t.TempDir()
	cycle := func(n int) {
		db, err := Open(dir)
		check(t, err)
		fill(t, db, "q", n, n+1, 2000)
		check(t, db.Close())
	}
	cycle(0)
	before := inUse()
	for n := 1; n <= *opens; n++ {
		cycle(n)
	}
	requireReturned(t, before, 200_000)
	requireDrain(t, mustOpen(t, dir), "q", 0, *opens+1, 2000)
}

func TestMemoryReturnsAfterADrain(t *testing.T) {
	db := mustOpen(t, t.TempDir(), SyncEvery(10*time.Millisecond))
	before := inUse()
	q, batch := queue.New(db, "q"), make([]string, 1000)
	for i := range batch {
		batch[i] = numbered(i, 40)
	}
	for range 1000 {
		expect.OK(t)(q.Push(background, batch...))
	}
	for _, step := range []func(*engine.Tx, string) error{
		func(tx *engine.Tx, key string) error { return second(tx.RPush(key, "x")) },
		func(tx *engine.Tx, key string) error { return second(tx.LPop(key)) },
	} {
		for key := range 100_000 {
			update(t, db, func(tx *engine.Tx) error { return step(tx, strconv.Itoa(key)) })
		}
	}
	for range 1000 {
		expect.OK(t)(q.PopN(background, 1000))
	}
	requireReturned(t, before, 5<<20) // Pebble may keep 4 MiB of blocks
}

// BenchmarkChurn reports the speed of its last third over that of its first, as a
// bounded queue is pushed to. Give it minutes with -benchtime.
func BenchmarkChurn(b *testing.B) {
	for name, push := range map[string]func(db *engine.DB, n int) error{
		"sorted": func(db *engine.DB, n int) error {
			return second(queue.NewPriority(db, "q", queue.Overflow(500)).Push(background, queue.Item{Value: strconv.Itoa(n), Score: -float64(n)}))
		},
		"list": func(db *engine.DB, n int) error {
			return second(queue.New(db, "q", queue.Overflow(500)).Push(background, numbered(n, 100)))
		},
	} {
		b.Run(name, func(b *testing.B) {
			db := mustOpen(b, b.TempDir(), SyncEvery(10*time.Millisecond))
			var marks []time.Time
			for n := 0; b.Loop(); n++ {
				if n%1000 == 0 {
					marks = append(marks, time.Now())
				}
				check(b, push(db, n))
			}
			if last, third := len(marks)-1, len(marks)/3; third > 0 {
				b.ReportMetric(marks[third].Sub(marks[0]).Seconds()/marks[last].Sub(marks[last-third]).Seconds(), "last/first")
			}
			b.ReportMetric(float64(stats(b, db).Disk)/1e6, "disk-MB")
		})
	}
}
