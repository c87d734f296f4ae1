package persist

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"path"
	"time"

	"github.com/fastrq/fastrq-embedded/queue"
)

// Backup needs no room on the disk. Tables never change and the journal only
// grows, so it is enough to keep files from being removed while they are copied.
func (s *store) Backup(ctx context.Context, w io.Writer) error {
	if err := s.backup(archive{ctx, tar.NewWriter(w), time.Now(), newArchiveSum()}); err != nil {
		return fmt.Errorf("backup: %w", err)
	}
	return nil
}

func (s *store) backup(a archive) error {
	defer s.guard.hold()()
	first := s.extent().first
	files, err := s.stagePebble()
	if err != nil {
		return err
	}
	journal := s.extent() // it reaches at least as far as the tables

	if err := a.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: pebbleName + "/", Mode: 0o700, ModTime: a.time}); err != nil {
		return err
	}
	for _, f := range files {
		if name := path.Join(pebbleName, f.name); isTable(name) {
			err = a.addFile(s.dir, name, wholeFile)
		} else {
			err = a.addData(name, f.data)
		}
		if err != nil {
			return err
		}
	}
	for number := first; number < journal.last; number++ {
		if err := a.addFile(s.dir, journalName(number), wholeFile); err != nil {
			return err
		}
	}
	if err := a.addFile(s.dir, journalName(journal.last), journal.end); err != nil {
		return err
	}
	// The marker goes last, so that an archive cut short is not taken for a store.
	if err := a.addData(markerName, marker()); err != nil {
		return err
	}
	return a.Close()
}

// stagePebble returns the files that make up Pebble's state at this moment.
func (s *store) stagePebble() ([]stagedFile, error) {
	s.closing.Lock()
	defer s.closing.Unlock()
	if s.closed {
		return nil, queue.ErrClosed
	}
	files, err := s.staging.capture(func(dir string) error { return s.pebble.Checkpoint(dir) })
	return files, cmp.Or(s.guard.err(), err)
}

type archive struct {
	ctx context.Context
	*tar.Writer
	time time.Time
	sum  archiveSum
}

// An archiveSum covers the names and contents of the files before the marker, whose header
// has it. Opening a store would not do: that reads few of its pages, and takes damage at the
// end of the journal for a torn write.
type archiveSum struct{ hash.Hash32 }

// sumRecord is a PAX record that tar programs pass over in silence.
const sumRecord = "comment"

func newArchiveSum() archiveSum { return archiveSum{crc32.New(castagnoli)} }

// adding returns a reader of a file's contents that adds them to the sum.
func (s archiveSum) adding(name string, contents io.Reader) io.Reader {
	_, _ = io.WriteString(s, name) // a hash takes all
	return io.TeeReader(contents, s)
}

func (s archiveSum) String() string { return fmt.Sprintf("crc32c %08x", s.Sum32()) }

const wholeFile = -1

func (a archive) addFile(dir directory, name string, size int64) error {
	file, err := dir.fs.Open(dir.join(name))
	if err != nil {
		return err
	}
	defer file.Close()
	if size == wholeFile {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		size = info.Size()
	}
	return a.add(name, size, file)
}

func (a archive) addData(name string, data []byte) error {
	return a.add(name, int64(len(data)), bytes.NewReader(data))
}

func (a archive) add(name string, size int64, from io.Reader) error {
	const step = 1 << 20 // between looks at the context
	header := &tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: a.time}
	if name == markerName {
		header.PAXRecords = map[string]string{sumRecord: a.sum.String()}
	}
	from = a.sum.adding(name, from)
	err := a.WriteHeader(header)
	for ; err == nil && size > 0; size -= step {
		if err = a.ctx.Err(); err == nil {
			_, err = io.CopyN(a.Writer, from, min(size, step))
		}
	}
	return err
}
