package engine

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// This file moves jobs between states. Its steps run within TxJobs.atomically, so
// they may go on after one has failed. remote/jobs.lua has the same steps, by the
// same names, and the two must change together.

// catchUp does what time has made due, in the order that it fell due: delayed jobs
// become ready, and those whose leases ran out ready or dead. Every operation that
// could tell the difference calls it, so no cleaner is needed.
func (q TxJobs) catchUp() error {
	for promotions := 0; ; {
		delay, isDue, err1 := q.firstDue(q.keys.Delayed)
		lease, isLapsed, err2 := q.firstDue(q.keys.Leased)
		err := cmp.Or(err1, err2)
		switch {
		case err != nil:
		case isDue && promotions < layout.MaxPromotions && (!isLapsed || delay.Score <= lease.Score):
			promotions++
			err = q.promote(delay)
		case isLapsed:
			err = q.lapse(lease)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (q TxJobs) promote(delay queue.Item) error {
	job, err := q.take(q.keys.Delayed, delay.Value)
	if err != nil {
		return err
	}
	return q.ready(&job, int64(max(delay.Score, 0)))
}

func (q TxJobs) lapse(lease queue.Item) error {
	job, err := q.take(q.keys.Leased, lease.Value)
	if err != nil {
		return err
	}
	job.LastError = layout.Lapsed
	at := int64(max(lease.Score, 0))
	if job.Attempt >= job.MaxAttempts {
		return q.kill(&job, at)
	}
	return q.ready(&job, at)
}

// first returns the lowest item of a sorted set, if it has one.
func (q TxJobs) first(key string) (queue.Item, bool, error) {
	e, err := q.tx.read(key, keyspace.SortedSet)
	if !e.Exists() {
		return queue.Item{}, false, err
	}
	return queue.Item(e.SortedSet().At(0)), true, nil
}

// firstDue is first for an item whose time has come.
func (q TxJobs) firstDue(key string) (queue.Item, bool, error) {
	item, ok, err := q.first(key)
	return item, ok && item.Score <= float64(q.now()), err
}

// schedule makes a job ready, or delayed if due is in the future.
func (q TxJobs) schedule(job *queue.Job, due int64) error {
	if due <= q.now() {
		return q.ready(job, q.now())
	}
	job.Since = time.UnixMilli(due)
	return q.hold(q.keys.Delayed, layout.Member(job.ID), due, job)
}

// ready puts a job behind the others of its priority.
func (q TxJobs) ready(job *queue.Job, since int64) error {
	job.Since = time.UnixMilli(since)
	priority := strconv.Itoa(job.Priority)
	length, err := q.tx.pushOne(&queue.Target{Key: q.keys.Ready(priority), End: queue.Back}, layout.Encode(job))
	if length == 1 && err == nil {
		_, err = q.tx.ZAdd(q.keys.Priorities, queue.Item{Value: priority, Score: float64(job.Priority)})
	}
	return err
}

// next takes the first ready job, if there is one.
func (q TxJobs) next() (queue.Job, bool, error) {
	for {
		priority, ok, err := q.first(q.keys.Priorities)
		if !ok {
			return queue.Job{}, false, err
		}
		key := q.keys.Ready(priority.Value)
		length, err := q.tx.LLen(key)
		if err == nil && length <= 1 {
			_, err = q.tx.ZRem(q.keys.Priorities, priority.Value)
		}
		if err != nil {
			return queue.Job{}, false, err
		}
		if length > 0 { // someone may have deleted the list
			record, err := q.tx.LPop(key)
			job, malformed := layout.Decode(record)
			return job, true, cmp.Or(err, malformed)
		}
	}
}

func (q TxJobs) kill(job *queue.Job, at int64) error {
	job.Since = time.UnixMilli(at)
	return cmp.Or(q.freeKey(job), q.hold(q.keys.Dead, layout.Member(job.ID), at, job))
}

// hold keeps a job that is not ready, in the sorted set of its state.
func (q TxJobs) hold(state, member string, at int64, job *queue.Job) error {
	_, err1 := q.tx.ZAdd(state, queue.Item{Value: member, Score: float64(at)})
	_, err2 := q.tx.HSet(q.keys.Records, Field{member, layout.Encode(job)})
	return cmp.Or(err1, err2)
}

// record returns a job that is held.
func (q TxJobs) record(member string) (queue.Job, error) {
	record, ok, err := q.tx.HGet(q.keys.Records, member)
	if !ok {
		return queue.Job{}, cmp.Or(err, fmt.Errorf("%w: %s has no record for %.64q", queue.ErrWrongType, q.keys.Records, member))
	}
	return layout.Decode(record)
}

// drop is the inverse of hold.
func (q TxJobs) drop(state, member string) error {
	_, err1 := q.tx.ZRem(state, member)
	_, err2 := q.tx.HDel(q.keys.Records, member)
	return cmp.Or(err1, err2)
}

func (q TxJobs) take(state, member string) (queue.Job, error) {
	job, err := q.record(member)
	return job, cmp.Or(err, q.drop(state, member))
}
