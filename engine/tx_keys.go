package engine

import (
	"math"
	"slices"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A Kind is the type of a key's value, named as by Redis's TYPE.
type Kind string

// The kinds. None is that of a key that does not exist.
const (
	None      Kind = "none"
	List      Kind = "list"
	SortedSet Kind = "zset"
)

// KeyInfo describes a key.
type KeyInfo struct {
	Name     string
	Kind     Kind
	Len      int       // the number of elements
	Deadline time.Time // zero if the key has none
}

func describe(name string, e *keyspace.Entry) KeyInfo {
	info := KeyInfo{Name: name, Kind: Kind(e.Kind().String()), Len: e.Len()}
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

// Scan describes about count keys, in no order, and returns the cursor for the
// next call. Start with 0, and stop when it returns 0. Even over several
// transactions, a scan meets every key that exists throughout, though it may meet
// one twice if others are deleted meanwhile.
func (tx *Tx) Scan(cursor uint64, count int) (keys []KeyInfo, next uint64, err error) {
	if tx.keys == nil {
		return nil, 0, ErrTxDone
	}
	if count < 1 {
		return nil, 0, invalid("a scan's count must be at least 1, not %d", count)
	}
	live := tx.keys.Live(tx.index)
	if cursor != 0 && cursor < uint64(len(live)) {
		live = live[:cursor]
	}
	rest := max(len(live)-count, 0)
	keys = make([]KeyInfo, 0, len(live)-rest)
	for _, e := range slices.Backward(live[rest:]) {
		if e.Deadline() == 0 || e.Deadline() > tx.keys.Now() {
			keys = append(keys, describe(e.Name(), e))
		}
	}
	return keys, uint64(rest), nil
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

// Copy gives another name a copy of a key's value and deadline, and reports
// whether it did: not if that name exists, unless replace is set. It returns
// ErrNoKey if from does not exist.
func (tx *Tx) Copy(from, to string, replace bool) (bool, error) {
	return tx.transfer(from, tx.index, to, replace, (*keyspace.Keyspace).Copy)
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
