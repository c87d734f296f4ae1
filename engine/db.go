package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/internal/loop"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A DB is an engine. It is a [queue.Backend], and safe for concurrent use.
type DB struct {
	loop loop.Loop

	// These belong to whoever is the writer.
	keys    *keyspace.Keyspace
	tx      Tx // for the handles' calls, which never roll back
	turn    Turn
	err     error // once set, the answer to every call
	waiters waiters
	watches watches
	alarm   alarm
	limits  limits

	commits *committer // nil in memory
	failed  *commit    // finishes when the storage fails
	close   func() error
}

// New returns an empty engine that lives in memory only.
func New(options ...Option) *DB {
	db := newDB(time.Now)
	for _, option := range options {
		option(db)
	}
	return db
}

func newDB(clock func() time.Time) *DB {
	db := &DB{keys: keyspace.New(func() int64 { return clock().UnixMilli() }), failed: newCommit()}
	db.tx = Tx{db: db, keys: db.keys}
	db.close = sync.OnceValue(db.shutDown)
	return db
}

// Update runs fn with the engine to itself. If fn returns an error or panics,
// none of its changes remain; otherwise all do, across a crash too. Waiters are
// served after fn, and time stands still while it runs.
//
// Every other call waits while fn runs, so fn should be quick, and must not use
// db or its handles: it would wait for itself. ctx only limits the wait for fn
// to start.
func (db *DB) Update(ctx context.Context, fn func(tx *Tx) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := db.loop.Enter(ctx); err != nil {
		return err
	}
	tx := &Tx{db: db, keys: db.keys, rollsBack: true}
	defer func() {
		tx.keys = nil
		err = db.finish(err)
	}()
	if db.err != nil {
		return db.err
	}
	return tx.Atomically(func() error { return fn(tx) })
}

// Sync returns once everything done so far is on disk. Only an engine opened
// with persist.SyncEvery has any need of it.
func (db *DB) Sync(ctx context.Context) error {
	var pending *commit
	_, err := call(ctx, db, func(*Tx) (struct{}, error) {
		if db.commits != nil {
			pending = db.commits.hasten()
		}
		return struct{}{}, nil
	})
	if err != nil || pending == nil {
		return err
	}
	select {
	case <-pending.done:
		return pending.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Backup writes a tar archive of the engine's directory to w, while other calls go
// on. The archive has one moment's state, which includes every call that returned
// before Backup began. Unpacked, it is a directory for persist.Open.
func (db *DB) Backup(ctx context.Context, w io.Writer) error {
	if db.commits == nil {
		return invalid("an engine in memory has no directory to back up")
	}
	if err := db.Sync(ctx); err != nil {
		return err
	}
	return db.commits.storage.Backup(ctx, w)
}

// Failed returns a channel that is closed if the storage fails. The engine then
// answers every call with Err, and should be closed.
func (db *DB) Failed() <-chan struct{} { return db.failed.done }

// Err returns nil until Failed is closed, and then a queue.ErrStorage with its cause.
func (db *DB) Err() error {
	if !db.failed.finished() {
		return nil
	}
	return db.failed.err
}

// Close fails the calls that are waiting, and all later ones, with
// queue.ErrClosed, then syncs and releases the storage. It may be called again,
// and returns the same.
func (db *DB) Close() error { return db.close() }

func (db *DB) shutDown() (err error) {
	db.exclusively(func() { db.stop(queue.ErrClosed) })
	if db.commits != nil {
		err = cmp.Or(db.commits.close(), db.Err())
	}
	db.exclusively(func() { db.keys, db.tx.keys, db.err = nil, nil, queue.ErrClosed })
	return err
}

// fail stops the engine after a storage error. Memory is now ahead of the disk,
// so nothing more may be answered from it.
func (db *DB) fail(cause error) error {
	err := storageError(cause)
	db.exclusively(func() {
		if !db.failed.finished() {
			db.failed.finish(err)
		}
		db.stop(err)
	})
	return err
}

func storageError(cause error) error { return fmt.Errorf("%w: %w", queue.ErrStorage, cause) }

func (db *DB) stop(err error) {
	if db.err == nil {
		db.err = err
		db.alarm.stop()
		db.waiters.failAll(err)
	}
}
