package persist_test

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

func TestRestoreTakesOnlyAWholeBackup(t *testing.T) {
	db, err := persist.Open(t.TempDir())
	expect.Is(t, err, nil)
	defer db.Close()
	expect.OK(t)(queue.New(db, "q").Push(t.Context(), "first"))
	expect.OK(t)(queue.New(db, "q").Push(t.Context(), "second"))
	var backup bytes.Buffer
	expect.Is(t, db.Backup(t.Context(), &backup), nil)
	whole := backup.Bytes()

	parent := t.TempDir()
	dir := filepath.Join(parent, "data")
	refused := func(archive []byte, want error) {
		t.Helper()
		expect.Is(t, persist.Restore(dir, bytes.NewReader(archive)), want)
		left, err := filepath.Glob(filepath.Join(dir, "*"))
		expect.Slice(t, filepath.Join(dir, "FASTRQ.lock"))(left, err)
	}
	for size := 0; size < bytes.LastIndex(whole, []byte("format")); size += 400 {
		refused(whole[:size], persist.ErrNotStore)
	}
	refused(bytes.Replace(whole, []byte("first"), []byte("fir5t"), 1), persist.ErrDamaged)
	refused(bytes.Replace(whole, []byte("second"), []byte("sec0nd"), 1), persist.ErrDamaged) // like a torn write
	for _, name := range []string{"../outside", "pebble/../../outside", "pebble/..", "notes.txt"} {
		var archive bytes.Buffer
		expect.Is(t, tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: name}), nil)
		refused(append(archive.Bytes(), whole...), persist.ErrNotStore)
	}
	expect.Error(t, fs.ErrNotExist)(os.Stat(filepath.Join(parent, "outside")))

	expect.Is(t, persist.Restore(dir, bytes.NewReader(whole)), nil)
	expect.Is(t, persist.Restore(dir, bytes.NewReader(whole)), fs.ErrExist)
	restored, err := persist.Open(dir)
	expect.Is(t, err, nil)
	defer restored.Close()
	expect.Slice(t, "first", "second")(queue.New(restored, "q").PopN(t.Context(), 3))
}
