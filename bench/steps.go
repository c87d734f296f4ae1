package bench

import (
	"context"
	"errors"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// This file has the collections, and the steps that more than one workload takes
// or that have a form for the handles.

var (
	list      = collection{fill: []step{send("RPUSH $key $old", positive)}, length: "LLEN"}
	sortedSet = collection{fill: []step{send("ZADD $key $i $old", exactly(1))}, length: "ZCARD"}
	hash      = collection{fill: []step{send("HSET $key $old $value", exactly(1))}, length: "HLEN"}
	set       = collection{fill: []step{send("SADD $key $old", exactly(1))}, length: "SCARD"}
	strs      = collection{fill: []step{send("SET $key $value", status)}}

	twoSortedSets = sortedSet.and(send("ZADD $other $score $old", exactly(1)))
	twoSets       = set.and(send("SADD $other $old", exactly(1)))
)

func (c collection) and(s step) collection {
	c.fill = append([]step{s}, c.fill...)
	return c
}

// send is a step that only has a form for RESP.
func send(command string, want reply) step { return step{command: command, want: want} }

// both is a step with a form for DB.Update too.
func both(command string, want reply, tx func(*engine.Tx, *cursor) error) step {
	return step{command: command, want: want, tx: tx}
}

// or gives a step a form for the handles.
func (s step) or(handle func(context.Context, *cursor) error) step {
	s.handle = handle
	return s
}

var errNothing = errors.New("the call found or changed nothing")

// These check what a call of the Go API returns.

func done[T any](_ T, err error) error            { return err }
func found[T any](_ T, ok bool, err error) error  { return held(ok, err) }
func counted(n int, err error) error              { return held(n > 0, err) }
func listed[T any](elements []T, err error) error { return held(len(elements) > 0, err) }

func accepted[T any](p queue.Pushed[T], err error) error { return held(p.Accepted, err) }

func located(indexes []int, err error) error { return held(len(indexes) > 0 && indexes[0] >= 0, err) }

func held(ok bool, err error) error {
	if err == nil && !ok {
		return errNothing
	}
	return err
}

var (
	rpush = both("RPUSH $key $value", positive, func(tx *engine.Tx, c *cursor) error { return counted(tx.RPush(c.key(), c.value)) }).
		or(func(ctx context.Context, c *cursor) error { return accepted(c.handles.queues[c.k].Push(ctx, c.value)) })
	lpop = both("LPOP $key", text, func(tx *engine.Tx, c *cursor) error { return done(tx.LPop(c.key())) }).
		or(func(ctx context.Context, c *cursor) error { return done(c.handles.queues[c.k].Pop(ctx)) })
	blpop = send("BLPOP $key 10", arrayOf(2)).
		or(func(ctx context.Context, c *cursor) error { return done(c.handles.queues[c.k].PopWait(ctx)) })
	zadd = both("ZADD $key $score $new", exactly(1), func(tx *engine.Tx, c *cursor) error { return counted(tx.ZAdd(c.key(), c.item())) }).
		or(func(ctx context.Context, c *cursor) error {
			return accepted(c.handles.priorities[c.k].Push(ctx, c.item()))
		})
	zpopmin = both("ZPOPMIN $key", arrayOf(2), func(tx *engine.Tx, c *cursor) error {
		return done(tx.ZPop(queue.Source{Key: c.key(), End: queue.Front}))
	}).
		or(func(ctx context.Context, c *cursor) error { return done(c.handles.priorities[c.k].Pop(ctx)) })
	bzpopmin = send("BZPOPMIN $key 10", arrayOf(3)).
			or(func(ctx context.Context, c *cursor) error { return done(c.handles.priorities[c.k].PopWait(ctx)) })

	lindex = both("LINDEX $key $i", text, func(tx *engine.Tx, c *cursor) error { return done(tx.LIndex(c.key(), c.i)) })
	lrange = both("LRANGE $key $from $to", some, func(tx *engine.Tx, c *cursor) error { return listed(tx.LRange(c.key(), c.from(), c.to())) })
	lpos   = both("LPOS $key $old", integer, func(tx *engine.Tx, c *cursor) error {
		return listed(tx.LPos(c.key(), c.old(), engine.Search{From: queue.Front, Count: 1}))
	})
	linsert = both("LINSERT $key BEFORE $old $new", positive, func(tx *engine.Tx, c *cursor) error {
		return counted(tx.LInsert(c.key(), queue.Front, c.old(), c.new()))
	})
	lrem   = both("LREM $key 1 $new", exactly(1), func(tx *engine.Tx, c *cursor) error { return counted(tx.LRem(c.key(), c.new(), 1)) })
	zrank  = both("ZRANK $key $old", integer, func(tx *engine.Tx, c *cursor) error { return done(tx.ZRank(c.key(), c.old())) })
	zrange = both("ZRANGE $key $from $to", some, func(tx *engine.Tx, c *cursor) error {
		return listed(tx.ZRange(c.key(), engine.Ranks(c.from(), c.to())))
	})
)

// fastrq's operations, which Redis needs a script for.
var (
	cappedPush = both("FQ.RPUSH $key CAP $size ITEMS $value", arrayOf(3), pushBack(queue.Cap)).
			or(func(ctx context.Context, c *cursor) error { return accepted(c.handles.capped[c.k].Push(ctx, c.value)) })
	overflowPush = both("FQ.RPUSH $key OVERFLOW $size ITEMS $value", arrayOf(3), pushBack(queue.Overflow)).
			or(func(ctx context.Context, c *cursor) error {
			return accepted(c.handles.overflow[c.k].Push(ctx, c.value))
		})
	absentPush = send("FQ.RPUSH $key ABSENT ITEMS $new", arrayOf(3)).
			or(func(ctx context.Context, c *cursor) error {
			return accepted(c.handles.queues[c.k].PushIf(ctx, queue.Absent, c.new()))
		})
	indexOf = send("FQ.INDEXOF $key $old", arrayOf(1)).
		or(func(ctx context.Context, c *cursor) error {
			return located(c.handles.queues[c.k].IndexOf(ctx, c.old()))
		})
)

func pushBack(limit func(int) queue.Limit) func(*engine.Tx, *cursor) error {
	return func(tx *engine.Tx, c *cursor) error {
		return accepted(tx.Push(queue.Target{Key: c.key(), End: queue.Back, Limit: limit(c.Size)}, queue.Always, c.value))
	}
}
