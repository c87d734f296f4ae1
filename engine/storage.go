package engine

import (
	"cmp"
	"errors"
	"time"
)

// Storage is where a durable engine keeps its data: a journal of records, and
// sorted keys and values that checkpoints bring up to date. It need not
// understand either. Package persist has the one that programs use.
//
// Append and Checkpoint are called from one goroutine at a time.
type Storage interface {
	// Get returns a copy of the value of key, or nil if there is none.
	Get(key []byte) ([]byte, error)
	// Scan visits the keys that start with prefix, in order. The slices are valid
	// only during the visit.
	Scan(prefix []byte, visit func(key, value []byte) error) error
	// Replay visits the records appended since the last committed checkpoint began.
	// It is called once, before any Append.
	Replay(visit func(record []byte) error) error
	// Append adds a record to the journal, whole or not at all, and syncs it.
	Append(record []byte) error
	// Checkpoint begins a checkpoint that takes the place of the records so far.
	// Appends go on while it is written. There is one at a time.
	Checkpoint() (Checkpoint, error)
	Close() error
}

// A Checkpoint takes changes in ascending order of keys, and stores all or none
// of them. It keeps none of the slices, and reports any error from Commit.
type Checkpoint interface {
	Set(key, value []byte)
	Delete(key []byte)
	DeleteRange(from, to []byte)
	// Split separates runs of keys that are best stored apart.
	Split()
	Commit() error
}

// Config tunes a durable engine. The zero value is the default.
type Config struct {
	// SyncEvery, if positive, lets calls return before their effects are synced,
	// and starts a sync at most this long after an effect.
	SyncEvery time.Duration
	// CheckpointBytes is the least size of journal that starts a checkpoint. The
	// default is 32 MiB.
	CheckpointBytes int
	// Clock is what deadlines are measured by. The default is time.Now.
	Clock func() time.Time
}

// Open returns an engine with the contents of storage, which it will close, at
// once if Open fails. Programs call persist.Open instead.
func Open(storage Storage, config Config) (*DB, error) {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	config.CheckpointBytes = cmp.Or(config.CheckpointBytes, 32<<20)
	db := newDB(config.Clock)

	replayed := 0
	err := db.keys.Load(storage)
	if err == nil {
		err = storage.Replay(func(record []byte) error {
			replayed += len(record)
			return db.keys.Replay(record)
		})
	}
	if err != nil {
		return nil, errors.Join(err, storage.Close())
	}

	db.commits = newCommitter(db, storage, config, replayed)
	go db.commits.run()
	db.ring()
	return db, nil
}
