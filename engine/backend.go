package engine

import (
	"context"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
)

var _ queue.Backend = (*DB)(nil)

// Keys is part of [queue.Backend].
func (db *DB) Keys() queue.KeyStore { return keyStore{db} }

// Lists is part of [queue.Backend].
func (db *DB) Lists() queue.ListStore { return &listStore{store[string]{db, &listOps}} }

// SortedSets is part of [queue.Backend].
func (db *DB) SortedSets() queue.SortedSetStore {
	return &sortedSetStore{store[queue.Item]{db, &sortedSetOps}}
}

type keyStore struct{ db *DB }

func (s keyStore) Delete(ctx context.Context, key string) (bool, error) {
	deleted, err := call(ctx, s.db, func(tx *Tx) (int, error) { return tx.Del(key) })
	return deleted > 0, err
}

func (s keyStore) Expire(ctx context.Context, key string, ttl time.Duration) (bool, error) {
	return call(ctx, s.db, func(tx *Tx) (bool, error) { return tx.Expire(key, ttl) })
}

func (s keyStore) ExpireAt(ctx context.Context, key string, deadline time.Time) (bool, error) {
	return call(ctx, s.db, func(tx *Tx) (bool, error) { return tx.ExpireAt(key, deadline) })
}

func (s keyStore) Persist(ctx context.Context, key string) (bool, error) {
	return call(ctx, s.db, func(tx *Tx) (bool, error) { return tx.Persist(key) })
}

func (s keyStore) TTL(ctx context.Context, key string) (time.Duration, error) {
	return call(ctx, s.db, func(tx *Tx) (time.Duration, error) { return tx.TTL(key) })
}

// ops names the methods of Tx that work on keys with elements of type T.
type ops[T any] struct {
	kind    keyspace.Kind
	check   func(...T) error
	push    func(*Tx, *queue.Push[T]) error
	pop     func(*Tx, queue.Source) (T, error)
	popN    func(*Tx, queue.Source, int) ([]T, error)
	move    func(*Tx, queue.Source, queue.Target) (queue.Moved[T], error)
	length  func(*Tx, string) (int, error)
	indexOf func(*Tx, string, ...string) ([]int, error)
	trim    func(*Tx, string, int, int) error
	slice   func(*Tx, string, int, int) ([]T, error)
}

var listOps = ops[string]{
	keyspace.List, queue.ValidateValues, (*Tx).push, (*Tx).Pop, (*Tx).PopN, (*Tx).Move,
	(*Tx).LLen, (*Tx).IndexOf, (*Tx).LTrim, (*Tx).LRange,
}

var sortedSetOps = ops[queue.Item]{
	keyspace.SortedSet, queue.ValidateItems, (*Tx).zpush, (*Tx).ZPop, (*Tx).ZPopN, (*Tx).ZMove,
	(*Tx).ZCard, (*Tx).ZIndexOf, (*Tx).ZTrim,
	func(tx *Tx, key string, start, stop int) ([]queue.Item, error) {
		return tx.ZRange(key, Ranks(start, stop))
	},
}

// store has what the two kinds of queue.Store share. The waiting forms are in backend_wait.go.
type store[T any] struct {
	db  *DB
	ops *ops[T]
}

func (s *store[T]) Push(ctx context.Context, p *queue.Push[T]) error {
	switch {
	case p.Wait && p.To.Limit.Policy == queue.Refuse:
		return s.pushWait(ctx, p)
	case p.Cond == queue.Absent:
		_, err := scouted(ctx, s.db, func(tx *Tx) (struct{}, error) { return struct{}{}, s.ops.push(tx, p) })
		return err
	case s.db.begin(ctx):
		return s.db.finish(s.ops.push(&s.db.tx, p))
	}
	_, err := enqueue(ctx, s.db, func(tx *Tx) (struct{}, error) { return struct{}{}, s.ops.push(tx, p) })
	return err
}

func (s *store[T]) PopN(ctx context.Context, from queue.Source, n int) ([]T, error) {
	return call(ctx, s.db, func(tx *Tx) ([]T, error) { return s.ops.popN(tx, from, n) })
}

func (s *store[T]) Move(ctx context.Context, from queue.Source, to queue.Target) (queue.Moved[T], error) {
	return call(ctx, s.db, func(tx *Tx) (queue.Moved[T], error) { return s.ops.move(tx, from, to) })
}

func (s *store[T]) Len(ctx context.Context, key string) (int, error) {
	return call(ctx, s.db, func(tx *Tx) (int, error) { return s.ops.length(tx, key) })
}

func (s *store[T]) IndexOf(ctx context.Context, key string, values []string) ([]int, error) {
	return scouted(ctx, s.db, func(tx *Tx) ([]int, error) { return s.ops.indexOf(tx, key, values...) })
}

func (s *store[T]) Range(ctx context.Context, key string, start, stop int) ([]T, error) {
	return call(ctx, s.db, func(tx *Tx) ([]T, error) { return s.ops.slice(tx, key, start, stop) })
}

func (s *store[T]) Trim(ctx context.Context, key string, start, stop int) error {
	_, err := call(ctx, s.db, func(tx *Tx) (struct{}, error) { return struct{}{}, s.ops.trim(tx, key, start, stop) })
	return err
}

type listStore struct{ store[string] }

func (s *listStore) PushOne(ctx context.Context, to *queue.Target, value string) (int, error) {
	if !s.db.begin(ctx) {
		return enqueue(ctx, s.db, func(tx *Tx) (int, error) { return tx.pushOne(to, value) })
	}
	length, err := s.db.tx.pushOne(to, value)
	return length, s.db.finish(err)
}

func (s *listStore) Pop(ctx context.Context, from queue.Source) (string, error) {
	if !s.db.begin(ctx) {
		return enqueue(ctx, s.db, func(tx *Tx) (string, error) { return tx.Pop(from) })
	}
	value, err := s.db.tx.Pop(from)
	return value, s.db.finish(err)
}

func (s *listStore) Remove(ctx context.Context, key, value string, count int) (int, error) {
	return scouted(ctx, s.db, func(tx *Tx) (int, error) { return tx.LRem(key, value, count) })
}

type sortedSetStore struct{ store[queue.Item] }

func (s *sortedSetStore) Pop(ctx context.Context, from queue.Source) (queue.Item, error) {
	if !s.db.begin(ctx) {
		return enqueue(ctx, s.db, func(tx *Tx) (queue.Item, error) { return tx.ZPop(from) })
	}
	item, err := s.db.tx.ZPop(from)
	return item, s.db.finish(err)
}

func (s *sortedSetStore) Remove(ctx context.Context, key string, values []string) (int, error) {
	return call(ctx, s.db, func(tx *Tx) (int, error) { return tx.ZRem(key, values...) })
}

func (s *sortedSetStore) RangeByScore(ctx context.Context, key string, low, high float64) ([]queue.Item, error) {
	return call(ctx, s.db, func(tx *Tx) ([]queue.Item, error) { return tx.ZRange(key, Scores(low, high)) })
}
