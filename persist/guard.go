package persist

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// retryPause slows Pebble down, which retries a failed compaction at once.
const retryPause = 50 * time.Millisecond

// A guard is the file system that Pebble sees. Pebble copes with an error on a
// table, but ends the process after one on its manifest or its directory. The
// guard keeps those from it: it notes the first, for the store to report, and
// from then on only pretends to change the disk. What remains is what a crash at
// that moment would have left.
type guard struct {
	vfs.FS
	failure     atomic.Pointer[error]
	tableFailed atomic.Bool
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
	return g.guarded(func() (vfs.File, error) { return g.FS.Create(name, category) })
}

func (g *guard) OpenDir(name string) (vfs.File, error) {
	return g.guarded(func() (vfs.File, error) { return g.FS.OpenDir(name) })
}

// guarded returns the file from open, or one that goes nowhere.
func (g *guard) guarded(open func() (vfs.File, error)) (file vfs.File, err error) {
	if !g.try(func() error { file, err = open(); return err }) {
		file, err = vfs.NewMem().Create("discarded", vfs.WriteCategoryUnspecified)
	}
	return guardedFile{file, g}, err
}

func (g *guard) createTable(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if g.tableFailed.Swap(false) {
		time.Sleep(retryPause)
	}
	if err := g.err(); err != nil {
		return nil, g.noteTable(err)
	}
	file, err := g.FS.Create(name, category)
	if err != nil {
		return nil, g.noteTable(err)
	}
	return tableFile{file, g}, nil
}

func (g *guard) noteTable(err error) error {
	if err != nil {
		g.tableFailed.Store(true)
	}
	return err
}

func (g *guard) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	file, err := g.FS.Open(name, opts...)
	if isTable(name) && errors.Is(err, fs.ErrNotExist) {
		// Pebble ends the process if it learns that this is the cause.
		return nil, fmt.Errorf("%w: %s is missing", ErrDamaged, g.PathBase(name))
	}
	return file, err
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
	return g.FS.Remove(name)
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

type tableFile struct {
	vfs.File
	guard *guard
}

func (f tableFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	return n, f.guard.noteTable(err)
}

// silentLogger keeps Pebble from printing in the host program.
type silentLogger struct{}

func (silentLogger) Infof(string, ...any)  {}
func (silentLogger) Errorf(string, ...any) {}

// Fatalf must not return. Behind the guard, only a bug in Pebble gets here.
func (silentLogger) Fatalf(format string, args ...any) {
	panic(fmt.Sprintf("pebble: "+format, args...))
}
