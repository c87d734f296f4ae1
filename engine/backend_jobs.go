package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/fastrq/fastrq-embedded/queue"
)

// Jobs is part of [queue.Backend].
func (db *DB) Jobs(name string) queue.JobStore {
	// The handles' calls all run on db.tx, so the keys need be named only once.
	return &jobStore{db, db.tx.Jobs(name)}
}

// JobQueues is part of [queue.Backend].
func (db *DB) JobQueues(ctx context.Context) ([]string, error) { return call(ctx, db, (*Tx).JobQueues) }

type jobStore struct {
	db   *DB
	jobs TxJobs
}

func (s *jobStore) Put(ctx context.Context, specs []queue.JobSpec) ([]queue.Admission, error) {
	if !s.db.begin(ctx) {
		return enqueue(ctx, s.db, func(*Tx) ([]queue.Admission, error) { return s.jobs.Put(specs...) })
	}
	admitted, err := s.jobs.Put(specs...)
	return admitted, s.db.finish(err)
}

func (s *jobStore) Reserve(ctx context.Context, terms queue.Terms) (queue.Job, error) {
	return call(ctx, s.db, func(*Tx) (queue.Job, error) { return s.jobs.Reserve(terms) })
}

func (s *jobStore) ReserveWait(ctx context.Context, terms queue.Terms) (queue.Job, error) {
	// With jobs at hand, this spares the cost of preparing to wait.
	if s.db.begin(ctx) {
		job, needs, err := s.jobs.Await(terms)
		if needs == nil {
			if err := s.db.finish(err); err != nil {
				return queue.Job{}, err
			}
			return job, nil
		}
		s.db.settle() // there is no outcome to tell yet, so no commit to wait for
		s.db.loop.Leave()
	}
	return s.await(ctx, terms)
}

func (s *jobStore) await(ctx context.Context, terms queue.Terms) (job queue.Job, err error) {
	failed := s.db.await(ctx, func(*Tx) (needs []Need) {
		job, needs, err = s.jobs.Await(terms)
		return needs
	})
	if failed != nil {
		job = queue.Job{}
	}
	return job, cmp.Or(failed, err)
}

func (s *jobStore) Extend(ctx context.Context, receipt string, lease time.Duration) error {
	_, err := call(ctx, s.db, func(*Tx) (struct{}, error) { return struct{}{}, s.jobs.Extend(receipt, lease) })
	return err
}

func (s *jobStore) Settle(ctx context.Context, receipt string, verdict queue.Verdict) error {
	if s.db.begin(ctx) {
		return s.db.finish(s.jobs.Settle(receipt, verdict))
	}
	_, err := enqueue(ctx, s.db, func(*Tx) (struct{}, error) { return struct{}{}, s.jobs.Settle(receipt, verdict) })
	return err
}

func (s *jobStore) Dead(ctx context.Context, offset, n int) ([]queue.Job, error) {
	return call(ctx, s.db, func(*Tx) ([]queue.Job, error) { return s.jobs.Dead(offset, n) })
}

func (s *jobStore) Revive(ctx context.Context, ids []int64) (int, error) {
	return call(ctx, s.db, func(*Tx) (int, error) { return s.jobs.Revive(ids...) })
}

func (s *jobStore) Purge(ctx context.Context, ids []int64) (int, error) {
	return call(ctx, s.db, func(*Tx) (int, error) { return s.jobs.Purge(ids...) })
}

func (s *jobStore) Stats(ctx context.Context) (queue.JobStats, error) {
	return call(ctx, s.db, func(*Tx) (queue.JobStats, error) { return s.jobs.Stats() })
}

func (s *jobStore) Delete(ctx context.Context) (bool, error) {
	return call(ctx, s.db, func(*Tx) (bool, error) { return s.jobs.Delete() })
}
