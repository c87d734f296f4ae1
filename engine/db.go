package engine

import (
	"context"
	"fmt"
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

	commits *committer // nil in memory
	close   func() error
}

// New returns an empty engine that lives in memory only.
func New() *DB { return newDB(time.Now) }

func newDB(clock func() time.Time) *DB {
	db := &DB{keys: keyspace.New(func() int64 { return clock().UnixMilli() })}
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
	tx := &Tx{db: db, keys: db.keys}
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

// Close fails the calls that are waiting, and all later ones, with
// queue.ErrClosed, then syncs and releases the storage. It may be called again,
// and returns the same.
func (db *DB) Close() error { return db.close() }

func (db *DB) shutDown() (err error) {
	db.exclusively(func() { db.stop(queue.ErrClosed) })
	if db.commits != nil {
		err = db.commits.close()
	}
	db.exclusively(func() { db.keys, db.tx.keys, db.err = nil, nil, queue.ErrClosed })
	return err
}

// fail stops the engine after a storage error. Memory is now ahead of the disk,
// so nothing more may be answered from it.
func (db *DB) fail(cause error) error {
	err := fmt.Errorf("%w: %w", queue.ErrStorage, cause)
	db.exclusively(func() { db.stop(err) })
	return err
}

func (db *DB) stop(err error) {
	if db.err == nil {
		db.err = err
		db.alarm.stop()
		db.waiters.failAll(err)
	}
}
