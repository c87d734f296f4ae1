package persist

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A slowWriter runs meanwhile before its first write.
type slowWriter struct {
	bytes.Buffer
	meanwhile func()
}

func (w *slowWriter) Write(p []byte) (int, error) {
	if w.Len() == 0 && len(p) > 0 {
		w.meanwhile()
	}
	return w.Buffer.Write(p)
}

func TestBackupOutlivesWhatItCopies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := mustOpen(t, dir)
	fill(t, db, "q", 0, 3000, 1000)
	check(t, db.Close())
	db = mustOpen(t, dir, checkpointEvery(100_000))
	full := stats(t, db).Disk
	archive := &slowWriter{meanwhile: func() {
		requireDrain(t, db, "q", 0, 3000, 1000)
		eventually(t, "Pebble drops the tables", func() bool { return stats(t, db).Disk < full-2<<20 })
	}}
	check(t, db.Backup(background, archive))
	eventually(t, "their files go", func() bool { return totalSize(vfs.Default, dir) < 1<<20 })

	fs, err := unpack(bytes.NewReader(archive.Bytes()))
	check(t, err)
	requireDrain(t, mustOpen(t, "db", on(fs)), "q", 0, 3000, 1000)

	fs, _ = unpack(io.LimitReader(archive, int64(archive.Len()/2)))
	wantError(t, second(Open("db", on(fs))), ErrNotStore)
}

func TestBackupUnderLoadIsConsistent(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, "db", on(vfs.NewMem()), checkpointEvery(20_000))
	fill(t, db, "q", 0, 300, 1000)
	rotated := make(chan error)
	go func() {
		var err error
		for err == nil {
			err = db.Update(background, func(tx *engine.Tx) error {
				return second(tx.Move(queue.Source{Key: "q"}, queue.Target{Key: "q", End: queue.Back}))
			})
		}
		rotated <- err
	}()
	for range 20 {
		var archive bytes.Buffer
		check(t, db.Backup(background, &archive))
		fs, err := unpack(&archive)
		check(t, err)
		values, err := queue.New(mustOpen(t, "db", on(fs)), "q").Range(background, 0, -1)
		if check(t, err); len(values) != 300 {
			t.Fatalf("the backup has %d values", len(values))
		}
		for i, value := range values[1:] {
			if value <= values[i] && value != numbered(0, 1000) {
				t.Fatalf("%.8s follows %.8s", value, values[i])
			}
		}
	}
	check(t, db.Close())
	wantError(t, <-rotated, queue.ErrClosed)
}

func TestFailedBackupLeavesTheEngineWell(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	fill(t, db, "q", 0, 10, 1000)

	reader, writer := io.Pipe()
	check(t, reader.Close())
	wantError(t, db.Backup(background, writer), io.ErrClosedPipe)
	ctx, cancel := context.WithCancel(background)
	wantError(t, db.Backup(ctx, &slowWriter{meanwhile: cancel}), context.Canceled)

	requireDrain(t, db, "q", 0, 10, 1000)
	check(t, db.Close())
	wantError(t, db.Backup(background, io.Discard), queue.ErrClosed)
	wantError(t, engine.New().Backup(background, io.Discard), queue.ErrInvalid)
}

func TestBackupOfAStoreThatWasJustOpened(t *testing.T) {
	for _, withoutLog := range []bool{false, true} {
		fs := pagedStore(t, 40)
		for name := range files(fs, "db") {
			if withoutLog && strings.HasSuffix(name, ".log") { // Pebble's, which a crash can lose
				check(t, fs.Remove(name))
			}
		}
		var archive bytes.Buffer
		check(t, mustOpen(t, "db", on(fs)).Backup(background, &archive))
		restored, err := unpack(&archive)
		check(t, err)
		requireDrain(t, mustOpen(t, "db", on(restored)), "q", 0, 40, 1000)
	}
}
