package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"
)

// Storage is where a durable engine keeps its data: a journal of records, and
// sorted keys and values that checkpoints bring up to date. It need not
// understand either. Package persist has the one that programs use.
//
// Append and Checkpoint are called from one goroutine at a time, and the other
// methods from any.
type Storage interface {
	// Seek visits the first key in [from, to), if there is one.
	Seek(from, to []byte, visit func(key, value []byte) error) error
	// Scan visits the keys that start with prefix, in order. The slices are valid
	// only during the visit, as with Seek.
	Scan(prefix []byte, visit func(key, value []byte) error) error
	// Replay visits the records appended since the last committed checkpoint began.
	// It is called once, before any Append.
	Replay(visit func(record []byte) error) error
	// Append adds a record to the journal, whole or not at all, and syncs it.
	Append(record []byte) error
	// Checkpoint begins a checkpoint that takes the place of the records so far.
	// Appends go on while it is written. There is one at a time.
	Checkpoint() (Checkpoint, error)
	// Size returns the bytes stored, and Room how many more may be, which is negative
	// if too many are. The writer calls them, so they must be quick.
	Size() int64
	Room() int64
	// Backup writes an archive with all that has been appended so far. It may be
	// called during and after Close.
	Backup(ctx context.Context, w io.Writer) error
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

// The defaults of a Config.
const (
	DefaultCheckpointBytes = 16 << 20
	DefaultListCache       = 32 << 20
)

// Config tunes a durable engine. The zero value is the default.
type Config struct {
	// SyncEvery, if positive, lets calls return before their effects are synced,
	// and starts a sync at most this long after an effect.
	SyncEvery time.Duration
	// CheckpointBytes is the least amount of change that starts a checkpoint.
	CheckpointBytes int
	// ListCache is the most memory that stored list elements take.
	ListCache int
	// MaxMemory is as for the Option of that name.
	MaxMemory int
	// Clock is what deadlines are measured by. The default is time.Now.
	Clock func() time.Time
}

// Open returns an engine with the contents of storage, which it will close, at
// once if Open fails. Programs call persist.Open instead.
func Open(storage Storage, config Config) (*DB, error) {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	config.CheckpointBytes = cmp.Or(config.CheckpointBytes, DefaultCheckpointBytes)
	db := newDB(config.Clock)
	db.limits.maxMemory = config.MaxMemory

	replayed := 0
	err := db.keys.Load(storage, cmp.Or(config.ListCache, DefaultListCache))
	paged := db.keys.Usage().Paged
	if err == nil {
		err = storage.Replay(func(record []byte) error {
			replayed += len(record)
			return db.keys.Replay(record)
		})
	}
	if err != nil {
		db.keys.Close()
		return nil, errors.Join(err, storage.Close())
	}

	db.commits = newCommitter(db, storage, config, replayed, paged)
	go db.commits.run()
	db.ring()
	return db, nil
}
