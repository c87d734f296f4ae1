package engine

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// TxJobs is a job queue within a transaction, so that a job can be put or settled
// together with other changes. Its methods do what those of [queue.Jobs] do, and
// change nothing when they fail.
type TxJobs struct {
	tx   *Tx
	keys *layout.Keys
	err  error // about the name
}

// Jobs returns the job queue with the given name.
func (tx *Tx) Jobs(name string) TxJobs {
	if err := queue.ValidateJobsName(name); err != nil {
		return TxJobs{err: err}
	}
	return TxJobs{tx: tx, keys: layout.For(name)}
}

// JobQueues returns what [queue.JobQueues] does.
func (tx *Tx) JobQueues() ([]string, error) {
	keys, err := tx.Keys(layout.Pattern)
	names := layout.Queues(keys)
	slices.Sort(names)
	return slices.Compact(names), err
}

// atomically runs an operation, unless the name or one of its checks has failed.
// Workers must be able to drain a queue that is at a limit, so only Put looks at those.
func (q TxJobs) atomically(check error, op func() error) error {
	if err := cmp.Or(q.err, check); err != nil {
		return err
	}
	return q.tx.rearranging(func() error { return q.tx.Atomically(op) })
}

// current is atomically for an operation that must first see what time has done.
func (q TxJobs) current(check error, op func() error) error {
	return q.atomically(check, func() error {
		if err := q.catchUp(); err != nil {
			return err
		}
		return op()
	})
}

func (q TxJobs) now() int64 { return q.tx.keys.Now() }

// Put adds jobs, as [queue.Jobs.PutAll] does.
func (q TxJobs) Put(specs ...queue.JobSpec) ([]queue.Admission, error) {
	var admitted []queue.Admission
	err := q.current(q.admit(specs), func() (err error) {
		admitted = make([]queue.Admission, len(specs))
		for i := range specs {
			if admitted[i], err = q.put(&specs[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return admitted, nil
}

// admit returns an error unless the jobs make sense and there is room for them.
func (q TxJobs) admit(specs []queue.JobSpec) error {
	if q.err != nil {
		return q.err
	}
	const perRecord = 64
	size := 0
	for i := range specs {
		if err := specs[i].Validate(); err != nil {
			return err
		}
		size += perRecord + len(specs[i].Body) + 2*len(specs[i].Key)
	}
	if err := cmp.Or(q.tx.check(), queue.ValidateBatch(len(specs))); err != nil {
		return err
	}
	return q.tx.grow(q.keys.Prefix, size)
}

func (q TxJobs) put(spec *queue.JobSpec) (queue.Admission, error) {
	if holder, err := q.holder(spec.Key); holder != 0 || err != nil {
		return queue.Admission{ID: holder, Duplicate: true}, err
	}
	id, err := q.tx.IncrBy(q.keys.ID, 1)
	if err != nil {
		return queue.Admission{}, err
	}
	job := queue.Job{ID: id, Body: spec.Body, Priority: spec.Priority, Key: spec.Key, MaxAttempts: spec.MaxAttempts}
	due := max(q.now()+layout.Millis(spec.Delay), layout.UnixMilli(spec.At))
	return queue.Admission{ID: id}, cmp.Or(q.claimKey(&job), q.schedule(&job, due))
}

// Reserve leases the next ready job, or returns queue.ErrEmpty.
func (q TxJobs) Reserve(terms queue.Terms) (queue.Job, error) {
	var job queue.Job
	var found bool
	err := q.current(terms.Validate(), func() (err error) {
		if job, found, err = q.next(); !found || err != nil {
			return err
		}
		deadline := q.now() + layout.Millis(terms.Lease)
		job.Attempt++
		job.MaxAttempts = cmp.Or(job.MaxAttempts, terms.MaxAttempts)
		job.Receipt, job.Deadline = layout.Receipt(job.ID), time.UnixMilli(deadline)
		return q.hold(q.keys.Leased, job.Receipt, deadline, &job)
	})
	if err != nil || !found {
		return queue.Job{}, cmp.Or(err, queue.ErrEmpty)
	}
	return job, nil
}

// Await is Reserve for a call that can block. In place of queue.ErrEmpty, and of a
// job that an older waiter is owed, it returns what to wait for.
func (q TxJobs) Await(terms queue.Terms) (queue.Job, []Need, error) {
	if err := cmp.Or(q.err, terms.Validate()); err != nil {
		return queue.Job{}, nil, err
	}
	lapse := Due(q.keys.Leased)
	if q.tx.keys == nil || !q.tx.yields(lapse) {
		if job, err := q.Reserve(terms); err != queue.ErrEmpty { //nolint:errorlint // Reserve returns it bare
			return job, nil, err
		}
	}
	return queue.Job{}, []Need{Element(q.keys.Priorities, SortedSet), Due(q.keys.Delayed), lapse}, nil
}

// Extend has the lease of a delivery end that long from now.
func (q TxJobs) Extend(receipt string, lease time.Duration) error {
	return q.atomically(queue.ValidateLease(lease), func() error {
		if err := q.checkLease(receipt); err != nil {
			return err
		}
		_, err := q.tx.ZAdd(q.keys.Leased, queue.Item{Value: receipt, Score: float64(q.now() + layout.Millis(lease))})
		return err
	})
}

// checkLease returns queue.ErrLeaseLost unless the lease of a delivery still holds.
func (q TxJobs) checkLease(receipt string) error {
	deadline, ok, err := q.tx.ZScore(q.keys.Leased, receipt)
	if err == nil && (!ok || deadline <= float64(q.now())) {
		err = queue.ErrLeaseLost
	}
	return err
}

// Settle ends a delivery.
func (q TxJobs) Settle(receipt string, verdict queue.Verdict) error {
	return q.atomically(verdict.Validate(), func() error {
		if err := q.checkLease(receipt); err != nil {
			return err
		}
		job, err := q.take(q.keys.Leased, receipt)
		if err != nil {
			return err
		}
		switch verdict.Action {
		case queue.Ack:
			return q.freeKey(&job)
		case queue.Release:
			job.Attempt--
			verdict.Delay = 0
		default:
			job.LastError = verdict.Reason
			if verdict.Action == queue.Bury || job.Attempt >= job.MaxAttempts {
				return q.kill(&job, q.now())
			}
		}
		return cmp.Or(q.catchUp(), q.schedule(&job, q.now()+layout.Millis(verdict.Delay)))
	})
}

// Dead returns up to n dead jobs, after the offset that died first.
func (q TxJobs) Dead(offset, n int) ([]queue.Job, error) {
	var jobs []queue.Job
	err := q.current(queue.ValidateCount(min(offset, n)), func() error {
		items, err := q.tx.ZRange(q.keys.Dead, Ranks(0, -1).Limit(offset, n))
		for _, item := range items {
			job, err := q.record(item.Value)
			if err != nil {
				return err
			}
			jobs = append(jobs, job)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return jobs, nil
}

// Revive makes dead jobs ready, and returns how many.
func (q TxJobs) Revive(ids ...int64) (int, error) {
	return q.eachDead(ids, func(member string, job *queue.Job) (bool, error) {
		if holder, err := q.holder(job.Key); holder != 0 || err != nil {
			return false, err
		}
		job.Attempt = 0
		return true, cmp.Or(q.drop(q.keys.Dead, member), q.claimKey(job), q.ready(job, q.now()))
	})
}

// Purge removes dead jobs, and returns how many.
func (q TxJobs) Purge(ids ...int64) (int, error) {
	return q.eachDead(ids, func(member string, _ *queue.Job) (bool, error) { return true, q.drop(q.keys.Dead, member) })
}

// eachDead calls change on those of the jobs that are dead, and counts its yeses.
func (q TxJobs) eachDead(ids []int64, change func(member string, job *queue.Job) (bool, error)) (int, error) {
	n := 0
	err := q.current(queue.ValidateBatch(len(ids)), func() error {
		for _, id := range ids {
			member := layout.Member(id)
			if _, dead, err := q.tx.ZScore(q.keys.Dead, member); err != nil {
				return err
			} else if !dead {
				continue
			}
			job, err := q.record(member)
			if err != nil {
				return err
			}
			if changed, err := change(member, &job); err != nil {
				return err
			} else if changed {
				n++
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

// Stats counts the jobs in each state. It reads one job of each priority.
func (q TxJobs) Stats() (queue.JobStats, error) {
	var s queue.JobStats
	err := q.current(nil, func() error {
		var errs [5]error
		s.Delayed, errs[0] = q.tx.ZCard(q.keys.Delayed)
		s.Leased, errs[1] = q.tx.ZCard(q.keys.Leased)
		s.Dead, errs[2] = q.tx.ZCard(q.keys.Dead)
		errs[3], errs[4] = q.countOverdue(&s), q.countReady(&s)
		return cmp.Or(errs[:]...)
	})
	if err != nil {
		return queue.JobStats{}, err
	}
	return s, nil
}

// countOverdue counts as ready the jobs that catchUp has left for a later call.
func (q TxJobs) countOverdue(s *queue.JobStats) error {
	first, due, err := q.firstDue(q.keys.Delayed)
	if !due {
		return err
	}
	n, err := q.tx.ZCount(q.keys.Delayed, Scores(first.Score, float64(q.now())))
	s.Delayed, s.Ready = s.Delayed-n, s.Ready+n
	s.OldestReady = max(s.OldestReady, q.tx.Now().Sub(time.UnixMilli(int64(first.Score))))
	return err
}

func (q TxJobs) countReady(s *queue.JobStats) error {
	lists, err := q.readyLists()
	for _, key := range lists {
		n, err := q.tx.LLen(key)
		if err != nil {
			return err
		} else if n == 0 {
			continue
		}
		record, err := q.tx.LIndex(key, 0)
		job, malformed := layout.Decode(record)
		if err := cmp.Or(err, malformed); err != nil {
			return err
		}
		s.Ready, s.OldestReady = s.Ready+n, max(s.OldestReady, q.tx.Now().Sub(job.Since))
	}
	return err
}

func (q TxJobs) readyLists() (keys []string, err error) {
	priorities, err := q.tx.ZRange(q.keys.Priorities, Ranks(0, -1))
	for _, p := range priorities {
		keys = append(keys, q.keys.Ready(p.Value))
	}
	return keys, err
}

// Delete removes the queue, and reports whether it existed.
func (q TxJobs) Delete() (bool, error) {
	deleted := 0
	err := q.atomically(nil, func() (err error) {
		k := q.keys
		lists, _ := q.readyLists() // a queue with a key of the wrong kind can be deleted too
		deleted, err = q.tx.Del(append(lists, k.ID, k.Priorities, k.Delayed, k.Leased, k.Dead, k.Records, k.Unique)...)
		return err
	})
	return deleted > 0, err
}

// holder returns the ID of the living job that has key, or 0.
func (q TxJobs) holder(key string) (int64, error) {
	if key == "" {
		return 0, nil
	}
	text, taken, err := q.tx.HGet(q.keys.Unique, key)
	if !taken {
		return 0, err
	}
	return addInt(text, true, 0)
}

func (q TxJobs) claimKey(job *queue.Job) (err error) {
	if job.Key != "" {
		_, err = q.tx.HSet(q.keys.Unique, Field{job.Key, strconv.FormatInt(job.ID, 10)})
	}
	return err
}

func (q TxJobs) freeKey(job *queue.Job) (err error) {
	if job.Key != "" {
		_, err = q.tx.HDel(q.keys.Unique, job.Key)
	}
	return err
}
