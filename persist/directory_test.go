package persist

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/queue"
)

func TestDirectoryInUse(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "store")
	db := mustOpen(t, dir)
	fill(t, db, "q", 0, 3, 8)

	names := []string{dir, dir + "/../store/"}
	if link := filepath.Join(t.TempDir(), "link"); os.Symlink(dir, link) == nil {
		names = append(names, link)
	}
	for name := range files(vfs.Default, dir) {
		_, _ = os.ReadFile(name) // as a backup tool in the process might, which ends a POSIX lock
	}
	for _, name := range names {
		wantError(t, second(Open(name)), ErrLocked)
	}
	check(t, db.Close())
	requireDrain(t, mustOpen(t, dir), "q", 0, 3, 8)
}

func TestRefusedDirectoryIsUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		file, text string
		want       error
	}{
		"someone else's":   {"notes.txt", "milk", ErrNotStore},
		"a strange marker": {markerName, "hello", ErrNotStore},
		"a newer format":   {markerName, "fastrq-embedded store, format 2\n", ErrNewerFormat},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			check(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.text), 0o600))
			before := files(vfs.Default, dir)
			wantError(t, second(Open(dir)), c.want)
			if after := files(vfs.Default, dir); !maps.Equal(before, after) {
				t.Errorf("the directory went from %v to %v", before, after)
			}
		})
	}
}

func TestBadArguments(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	wantError(t, second(Open("")), queue.ErrInvalid)
	for _, option := range []Option{SyncEvery(0), MaxMemory(-1), ListCache(0)} {
		wantError(t, second(Open(dir, option)), queue.ErrInvalid)
	}
	wantError(t, second(Open(dir, MustExist())), ErrNotStore)
	wantError(t, second(os.Stat(dir)), os.ErrNotExist)

	check(t, os.WriteFile(dir, nil, 0o600))
	if _, err := Open(dir); err == nil {
		t.Error("a file was opened as a directory")
	}
}
