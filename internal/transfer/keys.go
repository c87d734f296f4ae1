package transfer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/zeebo/xxh3"

	"github.com/fastrq/fastrq-embedded/remote"
)

// A Key describes a key.
type Key struct {
	Name, Type string
	Len        int   // zero for a type that this project lacks
	Deadline   int64 // in Unix milliseconds, or zero
}

// List describes the keys that match a pattern, in order.
func List(ctx context.Context, db *remote.DB, pattern string) (keys []Key, err error) {
	s := newSource(ctx, db)
	err = s.scan(ctx, pattern, func(names []string) error {
		pipe := db.Client().Pipeline()
		types := each(names, func(name string) *redis.StatusCmd { return pipe.Type(ctx, name) })
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		lengths, deadlines := make([]redis.IntCmd, len(names)), make([]deadline, len(names))
		for i, name := range names {
			if kind := kindNamed(types[i].Val()); kind != nil {
				lengths[i] = *redis.NewIntCmd(ctx, kind.length, name)
				_ = pipe.Process(ctx, &lengths[i]) // it only queues
			}
			deadlines[i] = s.deadline(ctx, pipe, name)
		}
		// A key that has changed its type in between is shown as it was, but empty.
		if _, err := pipe.Exec(ctx); err != nil && !redis.HasErrorPrefix(err, "WRONGTYPE") {
			return err
		}
		for i, name := range names {
			if at, exists := deadlines[i].result(); exists && types[i].Val() != noType {
				keys = append(keys, Key{name, types[i].Val(), int(lengths[i].Val()), at})
			}
		}
		return nil
	})
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Compare(a.Name, b.Name) })
	return keys, err
}

// noType is the type of a key that does not exist.
const noType = "none"

func each[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

// A source is a database to read.
type source struct {
	*remote.DB
	relative bool // it lacks PEXPIRETIME, as Redis did before version 7
}

func newSource(ctx context.Context, db *remote.DB) source {
	_, refused := errors.AsType[redis.Error](db.Client().PExpireTime(ctx, "").Err())
	return source{db, refused}
}

// scan visits each key once, which SCAN alone does not promise.
func (s source) scan(ctx context.Context, pattern string, visit func(names []string) error) error {
	seen := map[xxh3.Uint128]struct{}{}
	return s.Scan(ctx, pattern, func(names []string) error {
		return visit(slices.DeleteFunc(names, func(name string) bool {
			before := len(seen)
			seen[xxh3.HashString128(name)] = struct{}{}
			return len(seen) == before
		}))
	})
}

// A deadline is a request for a key's.
type deadline struct {
	*redis.IntCmd
	epoch int64 // what the reply counts from
}

func (s source) deadline(ctx context.Context, pipe redis.Pipeliner, key string) deadline {
	name, epoch := "pexpiretime", int64(0)
	if s.relative {
		name, epoch = "pttl", time.Now().UnixMilli()
	}
	d := deadline{redis.NewIntCmd(ctx, name, key), epoch}
	_ = pipe.Process(ctx, d.IntCmd) // it only queues
	return d
}

// result returns Unix milliseconds, or zero for a key that has no deadline.
func (d deadline) result() (at int64, exists bool) {
	const noDeadline = -1
	if d.Val() < 0 {
		return 0, d.Val() == noDeadline
	}
	return d.epoch + d.Val(), true
}
