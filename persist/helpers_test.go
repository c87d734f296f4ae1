package persist

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

var background = context.Background()

// on puts a store on another file system.
func on(fs vfs.FS) Option {
	return func(o *options) error {
		o.fs, o.lock = fs, fs.Lock
		return nil
	}
}

func checkpointEvery(bytes int) Option {
	return func(o *options) error {
		o.engine.CheckpointBytes = bytes
		return nil
	}
}

func withClock(now func() time.Time) Option {
	return func(o *options) error {
		o.engine.Clock = now
		return nil
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func mustOpen(t testing.TB, dir string, opts ...Option) *engine.DB {
	t.Helper()
	db, err := Open(dir, opts...)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func update(t testing.TB, db *engine.DB, fn func(tx *engine.Tx) error) {
	t.Helper()
	check(t, db.Update(background, fn))
}

func stats(t testing.TB, db *engine.DB) (s engine.Stats) {
	t.Helper()
	update(t, db, func(tx *engine.Tx) (err error) { s, err = tx.Stats(); return err })
	return s
}

// numbered returns a value of about size bytes that starts with n.
func numbered(n, size int) string {
	return fmt.Sprintf("%08d", n) + strings.Repeat("x", max(size-8, 0))
}

// fill pushes the numbered values in [from, to).
func fill(t testing.TB, db *engine.DB, key string, from, to, size int) {
	t.Helper()
	for from < to {
		var batch []string
		for ; from < to && len(batch) < 100; from++ {
			batch = append(batch, numbered(from, size))
		}
		update(t, db, func(tx *engine.Tx) error { _, err := tx.RPush(key, batch...); return err })
	}
}

// drain pops a list until it is empty or there is an error, and requires the
// values to be numbered from the given one. It returns the number that is next.
func drain(t testing.TB, db *engine.DB, key string, next, size int) (int, error) {
	t.Helper()
	for {
		values, err := queue.New(db, key).PopN(background, 50)
		if err != nil || len(values) == 0 {
			return next, err
		}
		for _, value := range values {
			if value != numbered(next, size) {
				t.Fatalf("got %.12q, want number %d", value, next)
			}
			next++
		}
	}
}

func requireDrain(t testing.TB, db *engine.DB, key string, from, to, size int) {
	t.Helper()
	if next, err := drain(t, db, key, from, size); next != to || err != nil {
		t.Fatalf("the list ends at %d with the error %v, want %d", next, err, to)
	}
}

// eventually waits for something that the store does in the background.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// files returns the size of each file under dir, by its path.
func files(fs vfs.FS, dir string) map[string]int64 {
	sizes := map[string]int64{}
	for pending := []string{dir}; len(pending) > 0; pending = pending[1:] {
		names, _ := fs.List(pending[0]) // files come and go
		for _, name := range names {
			name = fs.PathJoin(pending[0], name)
			if info, err := fs.Stat(name); err == nil && info.IsDir() {
				pending = append(pending, name)
			} else if err == nil {
				sizes[name] = info.Size()
			}
		}
	}
	return sizes
}

func totalSize(fs vfs.FS, dir string) (total int64) {
	for _, size := range files(fs, dir) {
		total += size
	}
	return total
}

// unpack returns a file system with a backup in the directory "db".
func unpack(archive io.Reader) (*vfs.MemFS, error) {
	fs := vfs.NewMem()
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return fs, err
		}
		if header.Typeflag == tar.TypeDir {
			err = fs.MkdirAll(path.Join("db", header.Name), 0o700)
		} else {
			var data []byte
			if data, err = io.ReadAll(r); err == nil {
				err = directory{fs, "db"}.write(header.Name, data)
			}
		}
		if err != nil {
			return fs, err
		}
	}
}
