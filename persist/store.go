package persist

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/fastrq/fastrq-embedded/engine"
)

// journalKey holds the number of the first journal file that the checkpoints do
// not cover. It sorts before the engine's keys.
var journalKey = []byte{0}

// A store is an engine.Storage: a journal, and checkpoints in Pebble.
type store struct {
	dir     directory
	lock    io.Closer
	guard   *guard
	options *pebble.Options
	pebble  *pebble.DB
	journal *journal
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
	if err := dir.make(); err != nil {
		return nil, err
	}
	lock, err := o.lock(dir.join(lockName))
	if err != nil {
		return nil, err
	}
	s := &store{dir: dir, lock: lock, guard: &guard{FS: dir.fs}}
	defer func() {
		if err != nil {
			_ = s.Close() // the first error is the one that explains
		}
	}()

	if exists, err = dir.inspect(); err != nil {
		return nil, err
	}
	if exists {
		return s, s.openPebble(true)
	}
	return s, s.create()
}

// create makes a new store, over what an interrupted attempt may have left.
func (s *store) create() error {
	steps := []func() error{
		func() error { return s.dir.write(newMarkerName, fmt.Appendf(nil, markerFormat, formatVersion)) },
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
		FS:                 s.guard,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		ErrorIfNotExists:   mustExist,
		// Checkpoints are ingested as finished tables, so nothing is ever written to
		// Pebble's own log or memtable.
		DisableWAL:   true,
		MemTableSize: 256 << 10,
		CacheSize:    4 << 20,
		Logger:       silentLogger{},
		// The default ends the process. Readers get the error in any case.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}
	s.options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	s.options.EnsureDefaults()
	s.pebble, err = pebble.Open(s.dir.join(pebbleName), s.options)
	return cmp.Or(s.guard.err(), err)
}

func (s *store) Get(key []byte) ([]byte, error) {
	value, closer, err := s.pebble.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return bytes.Clone(value), closer.Close()
}

func (s *store) Scan(prefix []byte, visit func(key, value []byte) error) error {
	iter, err := s.pebble.NewIter(&pebble.IterOptions{LowerBound: prefix, UpperBound: successor(prefix)})
	if err != nil {
		return err
	}
	for valid := iter.First(); valid && err == nil; valid = iter.Next() {
		var value []byte
		if value, err = iter.ValueAndErr(); err == nil {
			err = visit(iter.Key(), value)
		}
	}
	return cmp.Or(err, iter.Close())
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
	stored, err := s.Get(journalKey)
	if err != nil {
		return err
	}
	first := uint64(firstJournal)
	if stored != nil {
		first, _ = binary.Uvarint(stored)
	}
	if s.journal, err = recoverJournal(s.dir, first, visit); err != nil {
		return err
	}
	return s.removeObsolete(first)
}

// removeObsolete deletes the journal files before first, and what is left of
// tables that were never ingested.
func (s *store) removeObsolete(first uint64) error {
	names, err := s.dir.fs.List(s.dir.path)
	for _, name := range names {
		if n, ok := journalNumber(name); ok && n < first || strings.HasPrefix(name, tablePrefix) {
			err = cmp.Or(err, s.dir.fs.Remove(s.dir.join(name)))
		}
	}
	return err
}

func (s *store) Append(record []byte) error {
	if err := s.guard.err(); err != nil {
		return err
	}
	return s.journal.append(record)
}

func (s *store) Checkpoint() (engine.Checkpoint, error) {
	if err := s.journal.rotate(); err != nil {
		return nil, err
	}
	c := &checkpoint{store: s, firstJournal: s.journal.number}
	c.Set(journalKey, binary.AppendUvarint(nil, c.firstJournal))
	return c, nil
}

func (s *store) Close() (err error) {
	if s.journal != nil {
		err = s.journal.file.Close()
	}
	if s.pebble != nil {
		err = cmp.Or(err, s.pebble.Close())
	}
	return cmp.Or(s.guard.err(), err, s.lock.Close())
}
