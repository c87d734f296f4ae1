package engine

import (
	"errors"
	"fmt"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
)

var (
	// ErrNoKey means that an operation needs a key that does not exist.
	ErrNoKey = errors.New("no such key")
	// ErrOutOfRange means that a list has no element at an index.
	ErrOutOfRange = errors.New("index out of range")
	// ErrTxDone means that a Tx was used after its function had returned.
	ErrTxDone = errors.New("transaction is over")
)

// A Tx has every operation of the engine, each written once: the handles call
// these same methods. Those named after a Redis command do what it does. A
// method that returns an error has changed nothing.
//
// A Tx is valid only within the function that it was passed to. It keeps none
// of its arguments.
type Tx struct {
	db    *DB
	keys  *keyspace.Keyspace // nil once the Tx is over
	index int                // of the selected database

	rollsBack bool   // if it returns an error
	scout     *Scout // during Scouting
}

func (tx *Tx) check() error {
	if tx.keys == nil {
		return ErrTxDone
	}
	return nil
}

// verified returns err, unless a page of a list could not be read. A method that
// reads or edits elements returns its result through this.
func (tx *Tx) verified(err error) error {
	if tx.keys != nil && tx.keys.Err() != nil {
		return storageError(tx.keys.Err())
	}
	return err
}

// checked is verified for a method with a result, which it withholds on failure.
func checked[T any](tx *Tx, result T, err error) (T, error) {
	if failed := tx.verified(nil); failed != nil {
		var none T
		return none, failed
	}
	return result, err
}

// Select has the rest of the transaction work on another of the Databases. It
// starts on 0, which is the one that the handles use.
func (tx *Tx) Select(index int) error {
	if err := checkDatabase(index); err != nil {
		return err
	}
	tx.index = index
	return nil
}

// Selected returns the number of the database that the transaction works on.
func (tx *Tx) Selected() int { return tx.index }

// Atomically runs fn, a part of the transaction, and undoes its changes unless
// it returns nil.
func (tx *Tx) Atomically(fn func() error) error {
	if err := tx.check(); err != nil {
		return err
	}
	savepoint, kept := tx.keys.Begin(), false
	defer func() {
		if kept {
			tx.keys.Commit()
		} else {
			tx.keys.Rollback(savepoint)
		}
	}()
	err := fn()
	kept = err == nil
	return err
}

// find returns the entry for a key of any kind. It is nil or vacant if the key
// does not exist.
func (tx *Tx) find(key string) (*keyspace.Entry, error) {
	if tx.keys == nil {
		return nil, ErrTxDone
	}
	return tx.keys.Find(tx.index, key), nil
}

// read is find for a key that, if it exists, must be of the given kind.
func (tx *Tx) read(key string, kind keyspace.Kind) (*keyspace.Entry, error) {
	if tx.keys == nil {
		return nil, ErrTxDone
	}
	e := tx.keys.Find(tx.index, key)
	if e.Kind() != kind && e.Exists() {
		return nil, wrongType(e, kind)
	}
	return e, nil
}

// write is read for a key that may be about to be created: the entry is never nil.
func (tx *Tx) write(key string, kind keyspace.Kind) (*keyspace.Entry, error) {
	e, err := tx.read(key, kind)
	if e == nil && err == nil {
		return tx.ensure(tx.index, key)
	}
	return e, err
}

// overwrite is write for a key whose value, of any kind, is about to be replaced.
func (tx *Tx) overwrite(key string) (*keyspace.Entry, error) {
	if err := tx.check(); err != nil {
		return nil, err
	}
	return tx.ensure(tx.index, key)
}

func (tx *Tx) ensure(index int, key string) (*keyspace.Entry, error) {
	if err := queue.ValidateKey(key); err != nil {
		return nil, err
	}
	return tx.keys.Ensure(index, key), nil
}

func wrongType(e *keyspace.Entry, want keyspace.Kind) error {
	return fmt.Errorf("%w: %.64q is a %s, not a %s", queue.ErrWrongType, e.Name(), e.Kind(), want)
}

func tooLarge(what string, size, limit int) error {
	return fmt.Errorf("%s of %d bytes is %w: the limit is %d", what, size, queue.ErrTooLarge, limit)
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", queue.ErrInvalid, fmt.Sprintf(format, args...))
}

func checkDatabase(index int) error {
	if index < 0 || index >= Databases {
		return invalid("there is no database %d", index)
	}
	return nil
}

// clamp turns Redis's inclusive indexes, negative from the back, into the first
// index and the number of the elements that they cover.
func clamp(start, stop, length int) (first, n int) {
	if start < 0 {
		start = max(start+length, 0)
	}
	if stop < 0 {
		stop += length
	}
	if stop = min(stop, length-1); start > stop {
		return 0, 0
	}
	return start, stop - start + 1
}
