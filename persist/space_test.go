package persist

import (
	"errors"
	"flag"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A smallDisk is a file system in memory that can fill up.
type smallDisk struct {
	*vfs.MemFS
	size   int64
	others atomic.Int64    // what other programs have taken
	mu     sync.Mutex      // makes looking for room and taking it one step
	linked map[string]bool // the names of files that are counted under another
}

func newSmallDisk(size int64) *smallDisk {
	return &smallDisk{MemFS: vfs.NewMem(), size: size, linked: map[string]bool{}}
}

func (d *smallDisk) free() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.freeLocked()
}

func (d *smallDisk) freeLocked() int64 {
	free := d.size - d.others.Load()
	for name, size := range files(d.MemFS, "db") {
		if !d.linked[name] {
			free -= size
		}
	}
	return max(free, 0)
}

// Link takes no room, as on a real disk. Pebble links each table that it ingests.
func (d *smallDisk) Link(from, to string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.linked[from] = true
	return d.MemFS.Link(from, to)
}

func (d *smallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: uint64(d.free()), TotalBytes: uint64(d.size)}, nil
}

func (d *smallDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.linked, name)
	file, err := d.MemFS.Create(name, category)
	return smallFile{file, d}, err
}

func (d *smallDisk) OpenReadWrite(name string, category vfs.DiskWriteCategory, opts ...vfs.OpenOption) (vfs.File, error) {
	file, err := d.MemFS.OpenReadWrite(name, category, opts...)
	return smallFile{file, d}, err
}

type smallFile struct {
	vfs.File
	disk *smallDisk
}

func (f smallFile) size() int64 {
	info, _ := f.Stat()
	return info.Size()
}

func (f smallFile) Write(p []byte) (int, error) { return f.WriteAt(p, f.size()) }

func (f smallFile) Preallocate(offset, n int64) error {
	return second(f.WriteAt(make([]byte, n), offset))
}

func (f smallFile) WriteAt(p []byte, offset int64) (n int, err error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if more := offset + int64(len(p)) - f.size(); more > 0 {
		if lacking := more - f.disk.freeLocked(); lacking > 0 {
			p, err = p[:max(int64(len(p))-lacking, 0)], syscall.ENOSPC
		}
	}
	n, _ = f.File.WriteAt(p, offset)
	return n, err
}

// pushUntilFull pushes numbered values of 1000 bytes, and returns the next number.
func pushUntilFull(t *testing.T, db *engine.DB, next int) int {
	t.Helper()
	for q := queue.New(db, "q"); ; next += 20 {
		var batch []string
		for i := range 20 {
			batch = append(batch, numbered(next+i, 1000))
		}
		if _, err := q.Push(background, batch...); err != nil {
			wantError(t, err, queue.ErrDiskFull)
			return next
		}
	}
}

func TestFillingTheDisk(t *testing.T) {
	for name, opts := range map[string][]Option{"default": nil, "lazy": {SyncEvery(time.Millisecond)}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			disk := newSmallDisk(16 << 20)
			opts := append(opts, on(disk))
			db := mustOpen(t, "db", opts...)
			end := pushUntilFull(t, db, 0)
			if end < 5000 {
				t.Errorf("only %d kB fit", end)
			}
			check(t, db.Close())

			db = mustOpen(t, "db", opts...)
			end = pushUntilFull(t, db, end)
			for n := 0; n < end; n += 20 {
				update(t, db, func(tx *engine.Tx) (err error) {
					for i := 0; i < 20 && err == nil; i++ {
						_, err = tx.Move(queue.Source{Key: "q"}, queue.Target{Key: "moved", End: queue.Back})
					}
					return err
				})
			}
			requireDrain(t, db, "moved", 0, end, 1000)
			eventually(t, "there is room", func() bool { return stats(t, db).DiskRoom > 5<<20 })
			requireDrain(t, db, "q", 0, pushUntilFull(t, db, 0), 1000)
			check(t, db.Close())
		})
	}
}

func TestDrainingADiskThatAnotherProgramFilled(t *testing.T) {
	t.Parallel()
	for _, reopen := range []bool{false, true} {
		disk := newSmallDisk(32 << 20)
		db := mustOpen(t, "db", on(disk))
		fill(t, db, "q", 0, 4000, 1000)
		if reopen {
			check(t, db.Close())
		} else {
			eventually(t, "the store is at rest", func() bool { return stats(t, db).Disk < 7<<20 })
		}
		disk.others.Store(disk.free())
		if reopen {
			db = mustOpen(t, "db", on(disk))
		}
		requireDrain(t, db, "q", 0, pushUntilFull(t, db, 4000), 1000)

		disk.others.Store(0)
		fill(t, db, "q", 0, 10, 1000)
		check(t, db.Close())
	}
}

// A greedyDisk has another program take all that is free whenever a file is opened.
type greedyDisk struct{ *smallDisk }

func (d greedyDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	defer func() { d.others.Add(d.free()) }()
	return d.smallDisk.Create(name, category)
}

func (d greedyDisk) OpenReadWrite(name string, category vfs.DiskWriteCategory, opts ...vfs.OpenOption) (vfs.File, error) {
	defer func() { d.others.Add(d.free()) }()
	return d.smallDisk.OpenReadWrite(name, category, opts...)
}

func TestBallastThatCannotGrowKeepsItsRoom(t *testing.T) {
	disk := newSmallDisk(128 << 20)
	check(t, disk.MkdirAll("db", 0o700))
	s := newSpace(directory{disk, "db"})
	s.fitBallast(0)
	had := totalSize(disk, "db")

	s.FS, s.dir.fs = greedyDisk{disk}, greedyDisk{disk}
	s.fitBallast(had)
	if has := totalSize(disk, "db"); had == 0 || has != had || disk.free() != 0 {
		t.Fatalf("the ballast went from %d bytes to %d, and %d are free", had, has, disk.free())
	}
}

func TestCompactionLeavesRoomForTheJournal(t *testing.T) {
	disk := newSmallDisk(32 << 20)
	check(t, disk.MkdirAll("db", 0o700))
	s := newStore(directory{disk, "db"}, nil)
	s.space.fitBallast(0)
	disk.others.Store(disk.free() - 2*s.space.checkpoint)

	table, err := s.guard.Create("db/000001.sst", vfs.WriteCategoryUnspecified)
	for check(t, err); err == nil; {
		_, err = table.Write(make([]byte, 16<<10))
	}
	wantError(t, err, syscall.ENOSPC)
	if disk.free() < s.space.checkpoint/2 || s.space.ballast.Load() == 0 {
		t.Fatalf("%d bytes are free, and the ballast has %d", disk.free(), s.space.ballast.Load())
	}
}

func TestDiskThatStaysFullLosesNothing(t *testing.T) {
	t.Parallel()
	disk := newSmallDisk(32 << 20)
	db := mustOpen(t, "db", on(disk))
	fill(t, db, "q", 0, 4000, 1000)
	disk.others.Store(disk.size)
	next, err := drain(t, db, "q", 0, 1000)
	if closed := db.Close(); !errors.Is(closed, syscall.ENOSPC) || !errors.Is(closed, queue.ErrStorage) {
		t.Fatalf("the drain got %v, and Close %v", err, closed)
	}
	disk.others.Store(0)
	db = mustOpen(t, "db", on(disk))
	left, err := queue.New(db, "q").Len(background)
	if check(t, err); 4000-left != next && 4000-left != next+50 {
		t.Fatalf("%d values were popped, and %d are left", next, left)
	}
	requireDrain(t, db, "q", 4000-left, 4000, 1000)
}

var passingMB = flag.Int("passing", 20, "the megabytes that pass an old element in TestDirectoryShrinksUnaided")

func TestDirectoryShrinksUnaided(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := mustOpen(t, dir, SyncEvery(time.Millisecond), checkpointEvery(1<<20))
	for round := range 4 {
		fill(t, db, "old", 2*round, 2*round+2, 1000)
		fill(t, db, "q", 0, 250**passingMB, 1000)
		update(t, db, func(tx *engine.Tx) error { return second(tx.HSet("hash", engine.Field{Value: numbered(round, 1<<20)})) })
		requireDrain(t, db, "q", 0, 250**passingMB, 1000)
	}
	update(t, db, func(tx *engine.Tx) error { return second(tx.Del("hash")) })
	eventually(t, "the directory shrinks", func() bool { return totalSize(vfs.Default, dir) < 200_000 })
	requireDrain(t, db, "old", 0, 8, 1000)
}
