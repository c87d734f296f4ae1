package engine

import (
	"math"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A Kind is the type of a key's value. It prints as Redis's TYPE names it.
type Kind uint8

// The kinds. None is that of a key that does not exist.
const (
	None      = Kind(keyspace.None)
	List      = Kind(keyspace.List)
	SortedSet = Kind(keyspace.SortedSet)
	String    = Kind(keyspace.String)
	Hash      = Kind(keyspace.Hash)
	Set       = Kind(keyspace.Set)
)

func (k Kind) String() string { return keyspace.Kind(k).String() }

// MarshalText returns the name of the kind.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// KeyInfo describes a key.
type KeyInfo struct {
	Name     string
	Kind     Kind
	Len      int       // the number of elements; 1 for a string
	Size     int       // about how many bytes the key and its value take
	Deadline time.Time // zero if the key has none
}

func describe(name string, e *keyspace.Entry) KeyInfo {
	info := KeyInfo{Name: name, Kind: Kind(e.Kind()), Len: e.Len(), Size: e.Footprint()}
	if e.Exists() && e.Deadline() != 0 {
		info.Deadline = time.UnixMilli(e.Deadline())
	}
	return info
}

// Stat describes a key. Its Kind is None if it does not exist.
func (tx *Tx) Stat(key string) (KeyInfo, error) {
	e, err := tx.find(key)
	return describe(key, e), err
}

// Exists reports whether a key exists.
func (tx *Tx) Exists(key string) (bool, error) {
	e, err := tx.find(key)
	return e.Exists(), err
}

// DBSize returns the number of keys.
func (tx *Tx) DBSize() (int, error) {
	if err := tx.check(); err != nil {
		return 0, err
	}
	return len(tx.keys.Live(tx.index)), nil
}

// FlushDB removes every key of the selected database.
func (tx *Tx) FlushDB() error { return tx.flush(tx.index, tx.index+1) }

// FlushAll removes every key of every database.
func (tx *Tx) FlushAll() error { return tx.flush(0, Databases) }

func (tx *Tx) flush(from, to int) error {
	if err := tx.check(); err != nil {
		return err
	}
	for index := from; index < to; index++ {
		for live := tx.keys.Live(index); len(live) > 0; live = tx.keys.Live(index) {
			tx.keys.Delete(live[len(live)-1])
		}
	}
	return nil
}

// Del removes keys of any kind, and returns how many existed.
func (tx *Tx) Del(keys ...string) (deleted int, err error) {
	for _, key := range keys {
		e, err := tx.find(key)
		if err != nil {
			return 0, err
		}
		if e.Exists() {
			tx.keys.Delete(e)
			deleted++
		}
	}
	return deleted, nil
}

// Rename moves a key's value and deadline to another name, replacing what was
// there. It returns ErrNoKey if from does not exist.
func (tx *Tx) Rename(from, to string) error {
	_, err := tx.transfer(from, tx.index, to, true, (*keyspace.Keyspace).Rename)
	return err
}

// RenameNX is Rename unless the other name exists, and reports whether it renamed.
func (tx *Tx) RenameNX(from, to string) (bool, error) {
	return tx.transfer(from, tx.index, to, false, (*keyspace.Keyspace).Rename)
}

// Copy gives another name a copy of a key's value and deadline, and reports
// whether it did: not if that name exists, unless replace is set. It returns
// ErrNoKey if from does not exist.
func (tx *Tx) Copy(from, to string, replace bool) (bool, error) {
	return tx.CopyTo(from, tx.index, to, replace)
}

// CopyTo is Copy to a key of the given database.
func (tx *Tx) CopyTo(from string, index int, to string, replace bool) (bool, error) {
	if err := checkDatabase(index); err != nil {
		return false, err
	}
	src, err := tx.find(from)
	if src.Exists() {
		err = tx.grow(to, src.Footprint()-src.List().Paged()) // the copy shares the pages
	}
	if err != nil {
		return false, err
	}
	return tx.transfer(from, index, to, replace, (*keyspace.Keyspace).Copy)
}

func (tx *Tx) transfer(from string, index int, to string, replace bool, how func(ks *keyspace.Keyspace, from, to *keyspace.Entry)) (bool, error) {
	src, err := tx.find(from)
	if err != nil {
		return false, err
	}
	if !src.Exists() {
		return false, ErrNoKey
	}
	dst, err := tx.ensure(index, to)
	if err != nil || dst == src || dst.Exists() && !replace {
		return false, err
	}
	if dst.Exists() {
		tx.keys.Delete(dst)
	}
	how(tx.keys, src, dst)
	return true, nil
}

// Now returns the time of the transaction, which stands still while it runs.
func (tx *Tx) Now() time.Time {
	if tx.keys == nil {
		return time.Time{}
	}
	return time.UnixMilli(tx.keys.Now())
}

// Expire has a key deleted once ttl has passed, or at once if ttl is not
// positive, and reports whether the key exists.
func (tx *Tx) Expire(key string, ttl time.Duration) (bool, error) {
	return tx.ExpireAt(key, tx.Now().Add(ttl))
}

// ExpireAt is Expire with a time, which is rounded up to a millisecond.
func (tx *Tx) ExpireAt(key string, deadline time.Time) (bool, error) {
	return tx.ExpireAtIf(key, 0, deadline)
}

// ExpireAtIf is ExpireAt if the deadline passes when, and reports whether it did.
func (tx *Tx) ExpireAtIf(key string, when When, deadline time.Time) (bool, error) {
	e, err := tx.find(key)
	if !e.Exists() {
		return false, err
	}
	at, old := unixMilli(deadline), e.Deadline()
	if !allows(when, old, at, old != 0) || old == 0 && when&IfGreater != 0 {
		return false, nil
	}
	if at <= tx.keys.Now() {
		tx.keys.Delete(e)
	} else {
		tx.keys.SetDeadline(e, at)
	}
	return true, nil
}

// unixMilli rounds up, and does not wrap around.
func unixMilli(t time.Time) int64 {
	switch {
	case t.Unix() < 0:
		return 0
	case !t.Before(time.UnixMilli(math.MaxInt64)):
		return math.MaxInt64
	}
	return t.Add(time.Millisecond - 1).UnixMilli()
}

// Persist removes a key's deadline, and reports whether it had one.
func (tx *Tx) Persist(key string) (bool, error) {
	e, err := tx.find(key)
	if !e.Exists() || e.Deadline() == 0 {
		return false, err
	}
	tx.keys.SetDeadline(e, 0)
	return true, nil
}

// TTL returns the time left until a key's deadline, or queue.NoExpiry or queue.NoKey.
func (tx *Tx) TTL(key string) (time.Duration, error) {
	info, err := tx.Stat(key)
	switch {
	case info.Kind == None:
		return queue.NoKey, err
	case info.Deadline.IsZero():
		return queue.NoExpiry, nil
	}
	return info.Deadline.Sub(tx.Now()), nil
}
