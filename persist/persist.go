// Package persist opens an engine whose data lives in a directory.
//
//	db, err := persist.Open("data")
//	if err != nil {
//		return err
//	}
//	defer db.Close()
//	_, err = queue.New(db, "mail").Push(ctx, "hello") // on disk when it returns
//
// Effects go to a journal file, and from time to time into a checkpoint in
// Pebble. The file docs/storage.md has the guarantees and the format.
package persist

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
)

// The reasons why Open refuses a directory. In each case the data is left as it was.
var (
	// ErrLocked means that another engine, in this process or another, has the directory.
	ErrLocked = errors.New("directory is in use by another engine")
	// ErrNotStore means that the directory has files, but is not a store.
	ErrNotStore = errors.New("not a fastrq-embedded store")
	// ErrNewerFormat means that a later version of this package wrote the store.
	ErrNewerFormat = errors.New("store has a newer format")
	// ErrDamaged means that a file of the store is missing, or is not what was written.
	// Damage that is only met later comes as the cause of a queue.ErrStorage.
	ErrDamaged = keyspace.ErrMalformed
)

// An Option changes how Open works.
type Option func(*options) error

type options struct {
	engine    engine.Config
	mustExist bool
	fs        vfs.FS
	lock      func(path string) (io.Closer, error)
}

// SyncEvery lets calls return without waiting for the disk. A sync starts at most
// interval after an effect, or when the previous sync ends. A crash loses the
// calls that were not yet synced, the latest first and never part of one; Close
// and [engine.DB.Sync] lose nothing.
func SyncEvery(interval time.Duration) Option {
	return func(o *options) error {
		if interval <= 0 {
			return fmt.Errorf("%w: SyncEvery needs a positive interval, not %v", queue.ErrInvalid, interval)
		}
		o.engine.SyncEvery = interval
		return nil
	}
}

// MaxMemory has the engine refuse to grow, with queue.ErrMemoryLimit, while what it
// cannot page out takes the given number of bytes or more. That is everything but
// the elements of long lists. Zero, the default, means no limit.
func MaxMemory(bytes int) Option {
	return func(o *options) error {
		if bytes < 0 {
			return fmt.Errorf("%w: MaxMemory must not be negative, not %d", queue.ErrInvalid, bytes)
		}
		o.engine.MaxMemory = bytes
		return nil
	}
}

// ListCache sets how many bytes of stored elements, of all lists together, are kept
// in memory. The default is 32 MiB. Pushes and pops need little, but a list that is
// searched often is best kept whole.
func ListCache(bytes int) Option {
	return func(o *options) error {
		if bytes <= 0 {
			return fmt.Errorf("%w: ListCache needs a positive size, not %d", queue.ErrInvalid, bytes)
		}
		o.engine.ListCache = bytes
		return nil
	}
}

// MustExist has Open fail with ErrNotStore rather than create a store.
func MustExist() Option {
	return func(o *options) error {
		o.mustExist = true
		return nil
	}
}

// Open returns an engine with the data in dir, which it creates if it is missing
// or empty. By default a call on the engine returns only once its effect, and
// all that it saw, is synced to disk. Concurrent calls share a sync.
func Open(dir string, opts ...Option) (*engine.DB, error) {
	db, err := open(dir, opts)
	if err != nil {
		return nil, fmt.Errorf("open %q: %w", dir, err)
	}
	return db, nil
}

func open(dir string, opts []Option) (*engine.DB, error) {
	o := options{fs: vfs.Default, lock: lockFile}
	for _, opt := range opts {
		if err := opt(&o); err != nil {
			return nil, err
		}
	}
	if dir == "" {
		return nil, fmt.Errorf("%w: no directory given", queue.ErrInvalid)
	}
	s, err := openStore(directory{o.fs, dir}, o)
	if err != nil {
		return nil, err
	}
	o.engine.CheckpointBytes = cmp.Or(o.engine.CheckpointBytes, int(s.space.checkpoint))
	return engine.Open(s, o.engine)
}
