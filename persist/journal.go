package persist

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	firstJournal  = 1
	journalPrefix = "journal-"

	// A sync is quicker if the file's size has not changed, so small records are
	// written over zeros that are laid down padding bytes at a time.
	padding     = 256 << 10
	smallRecord = 64 << 10
	// That is wasted where a large record follows, so it waits for a run of small ones.
	smallRun = 8
)

var zeros [padding]byte

func journalName(number uint64) string { return fmt.Sprintf("%s%08d", journalPrefix, number) }

func journalNumber(name string) (uint64, bool) {
	digits, ok := strings.CutPrefix(name, journalPrefix)
	number, err := strconv.ParseUint(digits, 10, 64)
	return number, ok && err == nil
}

// A journal is a chain of numbered files of records. Each record is synced before
// the next is written, and each file but the last is sealed by an empty record.
// So only the very last record can be torn, and any other flaw is damage.
type journal struct {
	dir    directory
	number uint64
	file   vfs.File
	end    int64 // of the records
	size   int64 // of the file
	frame  []byte
	wary   int // how many more small records it takes for padding to start again
}

// recoverJournal visits the records of the files from first on, and returns the
// journal, ready to append to.
func recoverJournal(dir directory, first uint64, visit func(record []byte) error) (*journal, error) {
	for number := first; ; number++ {
		name := journalName(number)
		data, err := dir.read(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, missingJournal(dir, number, first)
		}
		if err != nil {
			return nil, err
		}
		at, err := readRecords(number, data, visit)
		if err == nil && !at.sealed {
			err = checkLast(dir, number)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, offset %d: %w", name, at.end, err)
		}
		file, err := reopen(dir, name, data[at.last:at.end], int64(at.last))
		if err != nil {
			return nil, err
		}
		if !at.sealed {
			return &journal{dir: dir, number: number, file: file, end: int64(at.end), size: int64(len(data))}, nil
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

// missingJournal names the damage. Pebble takes a flaw at the end of its manifest for
// a torn write, and goes back to a checkpoint whose journal was rightly removed.
func missingJournal(dir directory, number, first uint64) error {
	err := fmt.Errorf("%w: %s is missing", ErrDamaged, journalName(number))
	names, _ := dir.fs.List(dir.path) // only for a better message
	for _, name := range names {
		if later, ok := journalNumber(name); ok && number == first && later > first {
			return fmt.Errorf("%w, or else %s/MANIFEST has lost the latest checkpoint", err, pebbleName)
		}
	}
	return err
}

// checkLast makes sure that no records follow those of a file without a seal. A
// crash in the middle of rotate leaves the next file there, but empty.
func checkLast(dir directory, number uint64) error {
	next, err := dir.fs.Stat(dir.join(journalName(number + 1)))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && next.Size() > 0:
		return fmt.Errorf("%w: the file is cut short", ErrDamaged)
	}
	return err
}

// reopen opens a journal file, and writes its last record again. After a kill that
// may be readable but not yet on disk, and after a failed sync it may never be.
func reopen(dir directory, name string, last []byte, offset int64) (vfs.File, error) {
	file, err := dir.fs.OpenReadWrite(dir.join(name), vfs.WriteCategoryUnspecified)
	if err != nil || len(last) == 0 {
		return file, err
	}
	if _, err = file.WriteAt(last, offset); err == nil {
		err = file.SyncData()
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (j *journal) append(record []byte) error {
	end := j.end + int64(headerSize+len(record))
	j.frame = appendHeader(j.frame[:0], j.number, j.end, record)
	if len(record) > smallRecord {
		j.wary = smallRun
	} else {
		j.frame, record, j.wary = append(j.frame, record...), nil, max(j.wary-1, 0)
		if end > j.size && len(j.frame) > headerSize && j.wary == 0 {
			record = zeros[:]
		}
	}
	if _, err := j.file.WriteAt(j.frame, j.end); err != nil {
		return err
	}
	if len(record) > 0 {
		if _, err := j.file.WriteAt(record, j.end+int64(len(j.frame))); err != nil {
			return err
		}
	}
	j.end, j.size = end, max(j.size, j.end+int64(len(j.frame)+len(record)))
	return j.file.SyncData()
}

// rotate seals the current file and starts the next.
func (j *journal) rotate() error {
	next, err := j.dir.create(journalName(j.number + 1))
	if err != nil {
		return err
	}
	if err = j.dir.sync(); err == nil {
		err = j.append(nil)
	}
	err = cmp.Or(err, j.file.Close())
	j.number, j.file, j.end, j.size = j.number+1, next, 0, 0
	return err
}
