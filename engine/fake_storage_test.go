package engine_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
)

// A fakeStorage is an engine.Storage in a map. Unlike a disk, it works in a bubble.
type fakeStorage struct {
	sync func() error // if set, runs before each Append

	mu          sync.Mutex
	values      map[string][]byte
	journal     [][]byte
	checkpoints int
}

func newFakeStorage() *fakeStorage { return &fakeStorage{values: map[string][]byte{}} }

func (s *fakeStorage) open(t testing.TB, config engine.Config) *engine.DB {
	t.Helper()
	db, err := engine.Open(s, config)
	expect.Is(t, err, nil)
	t.Cleanup(func() { db.Close() })
	return db
}

// clone returns what a crash would leave.
func (s *fakeStorage) clone() *fakeStorage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &fakeStorage{values: maps.Clone(s.values), journal: slices.Clone(s.journal), checkpoints: s.checkpoints}
}

func (s *fakeStorage) Seek(from, to []byte, visit func(key, value []byte) error) error {
	var key, value []byte
	s.mu.Lock()
	for k, v := range s.values {
		if string(from) <= k && k < string(to) {
			to, key, value = []byte(k), []byte(k), v
		}
	}
	s.mu.Unlock()
	if key == nil {
		return nil
	}
	return lend(value, func(value []byte) error { return visit(key, value) })
}

func (s *fakeStorage) Scan(prefix []byte, visit func(key, value []byte) error) error {
	values := s.clone().values
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if strings.HasPrefix(key, string(prefix)) {
			if err := lend(values[key], func(value []byte) error { return visit([]byte(key), value) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *fakeStorage) Replay(visit func(record []byte) error) error {
	for _, record := range s.clone().journal {
		if err := lend(record, visit); err != nil {
			return err
		}
	}
	return nil
}

// lend wipes the bytes after the visit, to show up an engine that keeps them.
func lend(data []byte, visit func([]byte) error) error {
	data = bytes.Clone(data)
	defer clear(data)
	return visit(data)
}

func (s *fakeStorage) Append(record []byte) error {
	if s.sync != nil {
		if err := s.sync(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.journal = append(s.journal, bytes.Clone(record))
	return nil
}

func (s *fakeStorage) Checkpoint() (engine.Checkpoint, error) {
	before := s.clone()
	return &fakeCheckpoint{s, before.values, len(before.journal)}, nil
}

func (s *fakeStorage) Backup(context.Context, io.Writer) error { return errors.ErrUnsupported }

func (s *fakeStorage) Size() int64  { return 0 }
func (s *fakeStorage) Room() int64  { return 1 << 40 }
func (s *fakeStorage) Close() error { return nil }

type fakeCheckpoint struct {
	storage *fakeStorage
	values  map[string][]byte
	records int // that it takes the place of
}

func (c *fakeCheckpoint) Set(key, value []byte) { c.values[string(key)] = bytes.Clone(value) }
func (c *fakeCheckpoint) Delete(key []byte)     { delete(c.values, string(key)) }
func (c *fakeCheckpoint) Split()                {}

func (c *fakeCheckpoint) DeleteRange(from, to []byte) {
	maps.DeleteFunc(c.values, func(key string, _ []byte) bool { return string(from) <= key && key < string(to) })
}

func (c *fakeCheckpoint) Commit() error {
	s := c.storage
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values, s.journal = c.values, s.journal[c.records:]
	s.checkpoints++
	return nil
}
