package remote

import (
	"context"
	"errors"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// Jobs is part of [queue.Backend].
func (db *DB) Jobs(name string) queue.JobStore {
	keys := layout.For(name)
	return &jobStore{db, name, keys.Bell(db.id), []any{keys.Prefix, keys.ID}}
}

// JobQueues is part of [queue.Backend].
func (db *DB) JobQueues(ctx context.Context) (names []string, err error) {
	err = db.Scan(ctx, layout.Pattern, func(keys []string) error {
		names = append(names, layout.Queues(keys)...)
		return nil
	})
	return names, err
}

type jobStore struct {
	db   *DB
	name any
	bell string
	keys []any // of jobs.lua
}

func (s *jobStore) do(ctx context.Context, command ...any) (any, error) {
	return s.db.extended(ctx, jobsScript, s.keys, command...)
}

// option adds an option to a command, unless its value is the default.
func option[T comparable](command []any, name any, value T) []any {
	var zero T
	if value == zero {
		return command
	}
	return append(command, name, value)
}

func (s *jobStore) Put(ctx context.Context, specs []queue.JobSpec) ([]queue.Admission, error) {
	if len(specs) == 0 {
		return nil, s.db.check(ctx)
	}
	command := append(make([]any, 0, 4+2*len(specs)), "job.put", s.name)
	for i, spec := range specs {
		if i > 0 {
			command = append(command, "and")
		}
		command = append(command, spec.Body)
		command = option(command, "delay", millis(spec.Delay))
		command = option(command, "at", layout.UnixMilli(spec.At))
		command = option(command, "priority", spec.Priority)
		command = option(command, "unique", spec.Key)
		command = option(command, "attempts", spec.MaxAttempts)
	}
	r := readerOf(s.db.extended(ctx, putScript, s.keys, command...))
	admitted := make([]queue.Admission, len(specs))
	for i := range admitted {
		admitted[i] = queue.Admission{ID: r.int64(), Duplicate: !r.bool()}
	}
	return result(r, admitted)
}

// millis is layout.Millis, short of what would round up past the longest Duration.
func millis(d time.Duration) int64 { return duration(layout.Millis(d)).Milliseconds() }

func (s *jobStore) reserveCommand(terms queue.Terms, more ...any) []any {
	return append([]any{"job.reserve", s.name, "lease", millis(terms.Lease), "attempts", terms.MaxAttempts}, more...)
}

func (s *jobStore) Reserve(ctx context.Context, terms queue.Terms) (queue.Job, error) {
	return reserved(s.do(ctx, s.reserveCommand(terms)...))
}

func (s *jobStore) ReserveWait(ctx context.Context, terms queue.Terms) (queue.Job, error) {
	job, err := s.Reserve(ctx, terms)
	if !errors.Is(err, queue.ErrEmpty) {
		return job, err
	}
	err = s.db.await(ctx, s.bell, func(ctx context.Context) (err error) {
		if s.db.scripted.Load() {
			job, err = s.reserveOrListen(ctx, terms)
		} else {
			job, err = reserved(s.db.block(ctx, s.bell, s.reserveCommand(terms, "block", s.db.patience.Milliseconds())...))
		}
		return err
	})
	return job, err
}

// reserveOrListen reserves a job. If there is none it returns queue.ErrEmpty, but
// only once the bell has rung or something has fallen due, since scripts cannot block.
func (s *jobStore) reserveOrListen(ctx context.Context, terms queue.Terms) (queue.Job, error) {
	reply, err := s.db.eval(ctx, jobsScript, s.keys, s.reserveCommand(terms, "bell", s.db.id)...)
	untilDue, idle := reply.(int64)
	if !idle {
		return reserved(reply, err)
	}
	// Redis's own timeouts can be 100 ms late, so the context has the say.
	ctx, cancel := context.WithTimeout(ctx, duration(untilDue))
	defer cancel()
	_, err = s.db.block(ctx, s.bell, "blpop", s.bell, min(duration(untilDue+1), s.db.patience).Seconds())
	if err == nil || ctx.Err() != nil || errors.Is(err, queue.ErrOutcomeUnknown) { // a lost ring is no lost job
		err = queue.ErrEmpty
	}
	return queue.Job{}, err
}

func reserved(reply any, err error) (queue.Job, error) {
	if reply == nil && err == nil {
		return queue.Job{}, queue.ErrEmpty
	}
	r := &reader{err: err}
	fields := fieldsOf(reply)
	job := readJob(r, fields)
	job.Receipt, job.Deadline = as[string](r, fields["receipt"]), time.UnixMilli(as[int64](r, fields["deadline"]))
	return result(r, job)
}

func readJob(r *reader, fields map[any]any) queue.Job {
	return queue.Job{
		ID:          as[int64](r, fields["id"]),
		Body:        as[string](r, fields["body"]),
		Attempt:     int(as[int64](r, fields["attempt"])),
		MaxAttempts: int(as[int64](r, fields["max-attempts"])),
		Priority:    int(as[int64](r, fields["priority"])),
		Key:         as[string](r, fields["key"]),
		LastError:   as[string](r, fields["last-error"]),
		Since:       time.UnixMilli(as[int64](r, fields["since"])),
	}
}

func (s *jobStore) Extend(ctx context.Context, receipt string, lease time.Duration) error {
	_, err := s.do(ctx, "job.extend", s.name, receipt, millis(lease))
	return err
}

func (s *jobStore) Settle(ctx context.Context, receipt string, verdict queue.Verdict) (err error) {
	switch verdict.Action {
	case queue.Ack:
		_, err = s.do(ctx, "job.ack", s.name, receipt)
	case queue.Release:
		_, err = s.do(ctx, "job.release", s.name, receipt)
	case queue.Retry:
		_, err = s.do(ctx, "job.retry", s.name, receipt, "delay", millis(verdict.Delay), "reason", verdict.Reason)
	default:
		_, err = s.do(ctx, "job.bury", s.name, receipt, "reason", verdict.Reason)
	}
	return err
}

func (s *jobStore) Dead(ctx context.Context, offset, n int) ([]queue.Job, error) {
	reply, err := s.do(ctx, "job.dead", s.name, bounded(n), "offset", bounded(offset))
	r := &reader{err: err}
	var jobs []queue.Job
	for _, job := range as[[]any](r, reply) {
		jobs = append(jobs, readJob(r, fieldsOf(job)))
	}
	return result(r, jobs)
}

func (s *jobStore) Revive(ctx context.Context, ids []int64) (int, error) {
	return s.onIDs(ctx, "job.revive", ids)
}

func (s *jobStore) Purge(ctx context.Context, ids []int64) (int, error) {
	return s.onIDs(ctx, "job.purge", ids)
}

func (s *jobStore) onIDs(ctx context.Context, name string, ids []int64) (int, error) {
	if len(ids) == 0 {
		return 0, s.db.check(ctx)
	}
	return integer(s.do(ctx, with(ids, name, s.name)...))
}

func (s *jobStore) Stats(ctx context.Context) (queue.JobStats, error) {
	reply, err := s.do(ctx, "job.stats", s.name)
	r, fields := &reader{err: err}, fieldsOf(reply)
	return result(r, queue.JobStats{
		Delayed:     int(as[int64](r, fields["delayed"])),
		Ready:       int(as[int64](r, fields["ready"])),
		Leased:      int(as[int64](r, fields["leased"])),
		Dead:        int(as[int64](r, fields["dead"])),
		OldestReady: duration(as[int64](r, fields["oldest-ready-ms"])),
	})
}

func (s *jobStore) Delete(ctx context.Context) (bool, error) {
	return boolean(s.do(ctx, "job.delete", s.name))
}
