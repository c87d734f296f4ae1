package persist

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/engine"
)

// journalKey holds the number of the first journal file that the checkpoints do
// not cover. It sorts before the engine's keys.
var journalKey = []byte{0}

// A store is an engine.Storage: a journal, and checkpoints in Pebble.
type store struct {
	dir     directory
	lock    io.Closer
	space   *space
	guard   *guard
	staging staging
	options *pebble.Options
	pebble  *pebble.DB
	journal *journal
	upkeep  upkeep

	// recovered lets files be removed. If Open finds damage, none is.
	recovered func()

	journalBytes, tableBytes atomic.Int64

	closing sync.Mutex // held by a backup while it uses Pebble
	closed  bool

	mu     sync.Mutex
	synced journalExtent
}

// A journalExtent is the files from first to last, of which the last has end bytes.
type journalExtent struct {
	first, last uint64
	end         int64
}

func newStore(dir directory, lock io.Closer) *store {
	s := &store{lock: lock, space: newSpace(dir), upkeep: upkeep{wanted: make(chan struct{}, 1)}}
	s.dir, s.guard = directory{s.space, dir.path}, &guard{FS: s.space, space: s.space}
	s.staging, s.recovered = staging{s.guard, vfs.NewMem()}, s.guard.hold()
	return s
}

func openStore(dir directory, o options) (_ *store, err error) {
	// Look before locking, so as to leave no file in someone else's directory.
	exists, err := dir.inspect()
	if err != nil {
		return nil, err
	}
	if !exists && o.mustExist {
		return nil, fmt.Errorf("%w: it is missing or empty", ErrNotStore)
	}
	if err := dir.fs.MkdirAll(dir.path, 0o700); err != nil {
		return nil, err
	}
	lock, err := o.lock(dir.join(lockName))
	if err != nil {
		return nil, err
	}
	s := newStore(dir, lock)
	defer func() {
		if err != nil {
			_ = s.Close() // the first error is the one that explains
		}
	}()

	if exists, err = dir.inspect(); err != nil {
		return nil, err
	}
	if !exists {
		return s, s.create()
	}
	// The last engine may have been killed between a change to the directory and its sync.
	if err := dir.sync(); err != nil {
		return nil, err
	}
	return s, s.openPebble(true)
}

// create makes a new store, over what an interrupted attempt may have left.
func (s *store) create() error {
	steps := []func() error{
		func() error { return s.dir.write(newMarkerName, marker()) },
		s.dir.syncAncestors,
		func() error { return s.dir.fs.RemoveAll(s.dir.join(pebbleName)) },
		func() error { return s.openPebble(false) },
		func() error { return s.dir.write(journalName(firstJournal), nil) },
		func() error { return s.dir.fs.Rename(s.dir.join(newMarkerName), s.dir.join(markerName)) },
		s.dir.sync,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) openPebble(mustExist bool) (err error) {
	s.options = &pebble.Options{
		FS:                 s.staging,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		ErrorIfNotExists:   mustExist,
		// Checkpoints are ingested as finished tables, so nothing is ever written to
		// Pebble's own log or memtable.
		DisableWAL:          true,
		MemTableSize:        256 << 10,
		CacheSize:           4 << 20,
		MaxManifestFileSize: 4 << 20, // Open reads it all
		Logger:              silentLogger{},
		// The Flush below would wait for compactions, which on a full disk never end.
		L0StopWritesThreshold: math.MaxInt32,
		EventListener: &pebble.EventListener{
			// The default ends the process. Readers get the error in any case.
			DataCorruption:   func(pebble.DataCorruptionInfo) {},
			TableDeleted:     func(pebble.TableDeleteInfo) { s.upkeep.request() },
			TableStatsLoaded: func(pebble.TableStatsInfo) { s.upkeep.request() },
		},
	}
	s.options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	s.options.EnsureDefaults()
	s.pebble, err = pebble.Open(s.dir.join(pebbleName), s.options)
	if err == nil {
		// Until Pebble has written to its manifest, it gives a backup an empty one.
		err = s.pebble.Flush()
	}
	return cmp.Or(s.guard.err(), diagnose(err))
}

func (s *store) Seek(from, to []byte, visit func(key, value []byte) error) error {
	return s.read(from, to, 1, visit)
}

func (s *store) Scan(prefix []byte, visit func(key, value []byte) error) error {
	return s.read(prefix, successor(prefix), math.MaxInt, visit)
}

// read visits up to limit keys in [from, to).
func (s *store) read(from, to []byte, limit int, visit func(key, value []byte) error) error {
	iter, err := s.pebble.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return err
	}
	for valid := iter.First(); valid; valid = err == nil && limit > 0 && iter.Next() {
		var value []byte
		if value, err = iter.ValueAndErr(); err != nil {
			err = diagnose(err)
		} else {
			err = visit(iter.Key(), value)
		}
		limit--
	}
	return cmp.Or(err, diagnose(iter.Close()))
}

// successor returns the lowest key above all that start with prefix, or nil.
func successor(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return append(bytes.Clone(prefix[:i]), prefix[i]+1)
		}
	}
	return nil
}

func (s *store) Replay(visit func(record []byte) error) error {
	first := uint64(firstJournal)
	err := s.Seek(journalKey, successor(journalKey), func(_, stored []byte) error {
		first, _ = binary.Uvarint(stored)
		return nil
	})
	if err != nil {
		return err
	}
	s.journal, err = recoverJournal(s.dir, first, func(record []byte) error {
		s.journalBytes.Add(int64(len(record)))
		return visit(record)
	})
	if err != nil {
		return err
	}
	s.noteSynced()
	s.recovered()
	s.startUpkeep()
	return s.removeObsolete(first)
}

func (s *store) noteSynced() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.synced.last, s.synced.end = s.journal.number, s.journal.end
}

func (s *store) extent() journalExtent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.synced
}

// removeObsolete deletes the journal files before first, and what is left of
// tables that were never ingested.
func (s *store) removeObsolete(first uint64) error {
	s.mu.Lock()
	s.synced.first = first
	s.mu.Unlock()
	names, err := s.dir.fs.List(s.dir.path)
	for _, name := range names {
		if n, ok := journalNumber(name); ok && n < first || strings.HasPrefix(name, tablePrefix) {
			// The end of a backup may be removing it too.
			if failed := s.guard.Remove(s.dir.join(name)); !errors.Is(failed, fs.ErrNotExist) {
				err = cmp.Or(err, failed)
			}
		}
	}
	return err
}

func (s *store) Append(record []byte) error {
	if err := s.guard.err(); err != nil {
		return err
	}
	if err := s.journal.append(record); err != nil {
		return err
	}
	s.noteSynced()
	if n := int64(len(record)); s.journalBytes.Add(n)%(minBallast/4) < n {
		s.upkeep.request() // for the ballast to keep up
	}
	return nil
}

func (s *store) Size() int64 {
	return s.journalBytes.Load() + s.tableBytes.Load() + s.space.ballast.Load()
}
func (s *store) Room() int64 { return s.space.room() }

func (s *store) Checkpoint() (engine.Checkpoint, error) {
	if err := s.journal.rotate(); err != nil {
		return nil, err
	}
	s.noteSynced()
	c := &checkpoint{store: s, firstJournal: s.journal.number, covers: s.journalBytes.Load()}
	c.Set(journalKey, binary.AppendUvarint(nil, c.firstJournal))
	return c, nil
}

func (s *store) Close() (err error) {
	s.closing.Lock()
	defer s.closing.Unlock()
	s.closed = true
	if s.upkeep.stop != nil {
		s.upkeep.stop()
	}
	if s.journal != nil {
		err = s.journal.file.Close()
	}
	if s.pebble != nil {
		err = cmp.Or(err, s.pebble.Close())
	}
	s.guard.hold() // for good: a backup may end after another engine has the directory
	return cmp.Or(s.guard.err(), err, s.lock.Close())
}
