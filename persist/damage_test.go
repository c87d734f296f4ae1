package persist

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

func crash(fs *vfs.MemFS) *vfs.MemFS { return fs.CrashClone(vfs.CrashCloneCfg{}) }

// rewrite returns a copy of fs in which change has been applied to a file.
func rewrite(t *testing.T, fs *vfs.MemFS, name string, change func([]byte) []byte) *vfs.MemFS {
	fs = crash(fs)
	dir := directory{fs, fs.PathDir(name)}
	data, err := dir.read(fs.PathBase(name))
	check(t, err)
	check(t, dir.write(fs.PathBase(name), change(data)))
	return fs
}

// pagedStore returns a closed store whose list "q" has n values of 1000 bytes.
func pagedStore(t *testing.T, n int) *vfs.MemFS {
	fs := vfs.NewCrashableMem()
	for _, part := range [][2]int{{0, n / 2}, {n / 2, n}} {
		db := mustOpen(t, "db", on(fs))
		fill(t, db, "q", part[0], part[1], 1000)
		check(t, db.Close())
	}
	return fs
}

func TestDamageIsNamedOrHarmless(t *testing.T) {
	t.Parallel()
	fs := pagedStore(t, 40)
	db := mustOpen(t, "db", on(fs))
	for n := 40; n < 44; n++ {
		fill(t, db, "q", n, n+1, 1000)
	}
	update(t, db, func(tx *engine.Tx) error { return tx.Set("last", "record") }) // damage there is taken for a tear
	fs = crash(fs)

	verify := func(t *testing.T, fs *vfs.MemFS, how string) {
		t.Helper()
		tables := slices.DeleteFunc(slices.Collect(maps.Keys(files(fs, "db"))), func(name string) bool { return !isTable(name) })
		db, err := Open("db", on(fs))
		if err != nil {
			for _, name := range tables {
				check(t, second(fs.Stat(name)))
			}
		} else {
			var next int
			if next, err = drain(t, db, "q", 0, 1000); err == nil && next != 44 {
				t.Errorf("%s: the list silently ends at %d", how, next)
			}
			_ = db.Close()
		}
		if err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNotStore) && !errors.Is(err, ErrNewerFormat) {
			t.Errorf("%s: %v", how, err)
		}
	}
	for name, size := range files(fs, "db") {
		t.Run(fs.PathBase(name), func(t *testing.T) {
			t.Parallel()
			without := crash(fs)
			check(t, without.Remove(name))
			verify(t, without, "removed")

			random := rand.New(rand.NewPCG(1, 2))
			for range min(size, 30) {
				verify(t, rewrite(t, fs, name, func(data []byte) []byte {
					used := len(bytes.TrimRight(data, "\x00"))
					// Tables keep their bookkeeping at the end.
					data[used-1-random.IntN(min(used, 1<<(6+random.IntN(10))))] ^= 1 << random.IntN(8)
					return data
				}), "a bit flipped")
				if !strings.Contains(name, journalPrefix) {
					verify(t, rewrite(t, fs, name, func(data []byte) []byte { return data[:random.IntN(len(data))] }), "cut short")
				}
			}
		})
	}
}

func TestManifestThatIsCutShortIsNamed(t *testing.T) {
	fs := vfs.NewCrashableMem()
	db := mustOpen(t, "db", on(fs))
	fill(t, db, "q", 0, 40, 1000)
	check(t, db.Close())
	check(t, directory{fs, "db"}.sync()) // or else the old journal comes back, and nothing is lost
	for name := range files(fs, "db") {
		if strings.HasPrefix(fs.PathBase(name), "MANIFEST") {
			fs = rewrite(t, fs, name, func(data []byte) []byte { return data[:len(data)/2] })
		}
	}
	_, err := Open("db", on(fs))
	if wantError(t, err, ErrDamaged); !strings.Contains(err.Error(), "MANIFEST") {
		t.Errorf("the error does not name the manifest: %v", err)
	}
}

func TestTornLastWrite(t *testing.T) {
	t.Parallel()
	fs := vfs.NewCrashableMem()
	db := mustOpen(t, "db", on(fs))
	fill(t, db, "q", 0, 2, 8)
	fill(t, db, "q", 2, 4, 8)
	fs, name := crash(fs), "db/"+journalName(firstJournal)
	data, err := directory{fs, ""}.read(name)
	check(t, err)
	at, err := readRecords(firstJournal, data, func([]byte) error { return nil })
	check(t, err)

	for cut := at.last + 1; cut < at.end; cut++ {
		for _, tear := range []func([]byte) []byte{
			func(data []byte) []byte { return data[:cut] },
			func(data []byte) []byte { clear(data[cut:]); return data },
			func(data []byte) []byte { clear(data[at.last:cut]); return data },
		} {
			torn := rewrite(t, fs, name, func(data []byte) []byte { return tear(data[:at.end+100]) })
			db := mustOpen(t, "db", on(torn))
			fill(t, db, "q", 2, 3, 8)
			requireDrain(t, mustOpen(t, "db", on(crash(torn))), "q", 0, 3, 8)
		}
	}
}

func TestDamagedListCanBeDeleted(t *testing.T) {
	fs := pagedStore(t, 200)
	for name, size := range files(fs, "db") {
		if isTable(name) && size > 50_000 {
			fs = rewrite(t, fs, name, func(data []byte) []byte { data[100]++; return data })
		}
	}
	db := mustOpen(t, "db", on(fs))
	_, err := queue.New(db, "q").Pop(background)
	wantError(t, err, ErrDamaged)
	if !strings.Contains(err.Error(), ".sst") {
		t.Errorf("the error names no file: %v", err)
	}
	wantError(t, db.Close(), queue.ErrStorage)

	db = mustOpen(t, "db", on(fs))
	update(t, db, func(tx *engine.Tx) error { return second(tx.Del("q")) })
	fill(t, db, "q", 0, 10, 1000)
	check(t, db.Close())
	requireDrain(t, mustOpen(t, "db", on(fs)), "q", 0, 10, 1000)
}

func TestFailedReadIsNeverAnAnswer(t *testing.T) {
	t.Parallel()
	stored, from, to := pagedStore(t, 200), queue.Source{Key: "q"}, queue.Target{Key: "q", End: queue.Back}
	evicting := queue.Target{Key: "q", End: queue.Back, Limit: queue.Limit{Policy: queue.Evict, Len: 200}}
	for name, read := range map[string]func(tx *engine.Tx) error{
		"pop":     func(tx *engine.Tx) error { return second(tx.Pop(from)) },
		"popn":    func(tx *engine.Tx) error { return second(tx.PopN(from, 5)) },
		"move":    func(tx *engine.Tx) error { return second(tx.Move(from, to)) },
		"range":   func(tx *engine.Tx) error { return second(tx.LRange("q", 0, -1)) },
		"index":   func(tx *engine.Tx) error { return second(tx.LIndex("q", 50)) },
		"set":     func(tx *engine.Tx) error { return tx.LSet("q", 50, "x") },
		"insert":  func(tx *engine.Tx) error { return second(tx.LInsert("q", queue.Back, "", "x")) },
		"remove":  func(tx *engine.Tx) error { return second(tx.LRem("q", "", 0)) },
		"pos":     func(tx *engine.Tx) error { return second(tx.LPos("q", "x", engine.Search{})) },
		"indexof": func(tx *engine.Tx) error { return second(tx.IndexOf("q", "x")) },
		"absent":  func(tx *engine.Tx) error { return second(tx.Push(to, queue.Absent, numbered(7, 1000))) },
		"evict":   func(tx *engine.Tx) error { return second(tx.Push(evicting, queue.Always, "x")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var broken atomic.Bool
			fs := crash(stored)
			db := mustOpen(t, "db", SyncEvery(1<<62), on(errorfs.Wrap(fs, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind == errorfs.OpFileReadAt && broken.Load() {
					return syscall.EIO
				}
				return nil
			}))))
			waiter := make(chan error)
			go func() { waiter <- second(queue.New(db, "idle").PopWait(background)) }()
			fill(t, db, "acknowledged", 0, 3, 8)

			broken.Store(true)
			wantError(t, db.Update(background, func(tx *engine.Tx) error {
				if err := read(tx); !errors.Is(err, queue.ErrStorage) {
					t.Errorf("the transaction got %v", err)
				}
				return nil // even so, nothing of it may be kept
			}), syscall.EIO)
			<-db.Failed()
			wantError(t, <-waiter, queue.ErrStorage)
			wantError(t, db.Close(), queue.ErrStorage)

			db = mustOpen(t, "db", on(crash(fs)))
			requireDrain(t, db, "q", 0, 200, 1000)
			requireDrain(t, db, "acknowledged", 0, 3, 8)
		})
	}
}

func FuzzReadRecords(f *testing.F) {
	var file []byte
	for _, record := range []string{"first", "second", ""} {
		file = append(appendHeader(file, 1, int64(len(file)), []byte(record)), record...)
		f.Add(slices.Clone(file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var again []byte
		write := func(record []byte) error {
			again = append(appendHeader(again, 1, int64(len(again)), record), record...)
			return nil
		}
		at, err := readRecords(1, data, write)
		if err != nil {
			wantError(t, err, ErrDamaged)
		}
		if at.sealed {
			_ = write(nil)
		}
		if !bytes.Equal(again, data[:at.end]) {
			t.Errorf("the records make %q, not %q", again, data[:at.end])
		}
	})
}

// Tables pile up while Pebble cannot compact them, as on a full disk.
func TestOpensWhileCompactionsFail(t *testing.T) {
	t.Parallel()
	const lives = 20
	fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && isTable(op.Path) {
			return syscall.ENOSPC
		}
		return nil
	}))
	for i := range lives {
		db := mustOpen(t, "db", on(fs))
		fill(t, db, "q", i, i+1, 10)
		check(t, db.Close())
	}
	requireDrain(t, mustOpen(t, "db", on(fs)), "q", 0, lives, 10)
}
