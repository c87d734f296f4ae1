package persist

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// retryPause slows Pebble down, which retries a failed compaction at once.
const retryPause = 20 * time.Millisecond

// A guard is the file system that Pebble sees. Pebble copes with an error on a
// table, but ends the process after one on its manifest or its directory. The
// guard keeps those from it: it notes the first, for the store to report, and
// from then on only pretends to change the disk. What remains is what a crash at
// that moment would have left.
type guard struct {
	vfs.FS
	space   *space
	failure atomic.Pointer[error]

	mu       sync.Mutex
	holds    int
	deferred []string // to be removed once there are no holds
}

func (g *guard) err() error {
	if err := g.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// try makes a change unless one has failed, and reports whether it was made.
func (g *guard) try(change func() error) bool {
	if g.err() != nil {
		return false
	}
	err := change()
	if err != nil {
		g.failure.CompareAndSwap(nil, &err)
	}
	return err == nil
}

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

func (g *guard) Create(name string, category vfs.DiskWriteCategory) (file vfs.File, err error) {
	if isTable(name) {
		return g.createTable(name, category)
	}
	file, err = g.guarded(func() (vfs.File, error) { return g.FS.Create(name, category) })
	// Pebble creates a manifest, then a marker that names it, and removes the old marker,
	// all before it syncs the directory. A crash must not keep a step without the one before.
	g.try(directory{g.FS, g.PathDir(name)}.sync)
	return file, err
}

func (g *guard) OpenDir(name string) (vfs.File, error) {
	return g.guarded(func() (vfs.File, error) { return g.FS.OpenDir(name) })
}

// List must not fail pebble.Open at its last step, as that leaves a goroutine behind
// that starts compactions on the closed database, and panics.
func (g *guard) List(dir string) ([]string, error) {
	names, err := g.FS.List(dir)
	g.try(func() error { return err })
	return names, nil
}

// guarded returns the file from open, or one that goes nowhere.
func (g *guard) guarded(open func() (vfs.File, error)) (file vfs.File, err error) {
	if !g.try(func() error { file, err = open(); return err }) {
		file, err = vfs.NewMem().Create("discarded", vfs.WriteCategoryUnspecified)
	}
	return guardedFile{file, g}, err
}

// createTable is for compactions, which must leave the last of the disk to the journal.
func (g *guard) createTable(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := g.err(); err != nil {
		return nil, paused(err)
	}
	if g.space.free() < g.space.checkpoint {
		return nil, paused(syscall.ENOSPC)
	}
	file, err := g.FS.Create(name, category)
	if err != nil {
		return nil, paused(err)
	}
	return &newTableFile{tableFile: tableFile{file}, space: g.space}, nil
}

func paused(err error) error {
	if err != nil {
		time.Sleep(retryPause)
	}
	return err
}

func (g *guard) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	file, err := g.FS.Open(name, opts...)
	switch {
	case !isTable(name):
		return file, err
	case errors.Is(err, fs.ErrNotExist):
		// Pebble ends the process if it learns that this is the cause.
		return nil, paused(fmt.Errorf("%w: %s is missing", ErrDamaged, g.PathBase(name)))
	case err != nil:
		return nil, paused(err)
	}
	return tableFile{file}, nil
}

func (g *guard) Rename(from, to string) error {
	g.try(func() error { return g.FS.Rename(from, to) })
	return nil
}

// Remove must stop with the manifest: the one on disk may still name the file.
func (g *guard) Remove(name string) error {
	if g.err() != nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	// The names of tables that are yet to be ingested are used again.
	if g.holds > 0 && !strings.HasPrefix(g.PathBase(name), tablePrefix) {
		g.deferred = append(g.deferred, name)
		return nil
	}
	return g.FS.Remove(name)
}

// hold puts off removals until release is called.
func (g *guard) hold() (release func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holds++
	return func() {
		var names []string
		g.mu.Lock()
		if g.holds--; g.holds == 0 {
			names, g.deferred = g.deferred, nil
		}
		g.mu.Unlock()
		for _, name := range names {
			_ = g.Remove(name) // or else the next Open does
		}
	}
}

type guardedFile struct {
	vfs.File
	guard *guard
}

func (f guardedFile) Write(p []byte) (int, error) {
	f.guard.try(func() error { _, err := f.File.Write(p); return err })
	return len(p), nil
}

func (f guardedFile) Sync() error     { f.guard.try(f.File.Sync); return nil }
func (f guardedFile) SyncData() error { f.guard.try(f.File.SyncData); return nil }

func (f guardedFile) Close() error {
	err := f.File.Close()
	f.guard.try(func() error { return err })
	return nil
}

type tableFile struct{ vfs.File }

func (f tableFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	return n, paused(err)
}

// A newTableFile is a compaction's output. It can outgrow the room that there was when
// it was created, so it looks at the disk again as it grows.
type newTableFile struct {
	tableFile
	space     *space
	allowance int // what may be written before the next look
}

func (f *newTableFile) Write(p []byte) (int, error) {
	const betweenLooks = 64 << 10
	if f.allowance -= len(p); f.allowance < 0 {
		if f.space.free()-int64(len(p)) < f.space.checkpoint {
			return 0, paused(syscall.ENOSPC)
		}
		f.allowance = betweenLooks
	}
	n, err := f.File.Write(p)
	return n, paused(err)
}

func (f *newTableFile) SyncData() error { return paused(f.File.SyncData()) }

// diagnose marks an error of Pebble's as damage, unless the system gave it. Pebble
// itself marks only some kinds of damage.
func diagnose(err error) error {
	var errno syscall.Errno
	if err == nil || errors.Is(err, ErrDamaged) || errors.As(err, &errno) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return fmt.Errorf("%w: %s: %w", ErrDamaged, info.Path, info.Details)
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// silentLogger keeps Pebble from printing in the host program.
type silentLogger struct{}

func (silentLogger) Infof(string, ...any)  {}
func (silentLogger) Errorf(string, ...any) {}

// Fatalf must not return. Behind the guard, only a bug in Pebble gets here.
func (silentLogger) Fatalf(format string, args ...any) {
	panic(fmt.Sprintf("pebble: "+format, args...))
}
