package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/visible"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

const (
	deadBatch   = 256 // jobs read in one call
	shownReason = 40  // bytes in a table
	shownBody   = 80
)

var errNotDone = errors.New("not every job was")

type jobsCommand struct {
	Counts countsCommand `cmd:"" default:"withargs" help:"Count the jobs of each queue by state."`
	Dead   deadCommand   `cmd:"" help:"List a queue's dead jobs, those that died first."`
	Revive reviveCommand `cmd:"" help:"Make dead jobs ready again."`
	Purge  purgeCommand  `cmd:"" help:"Remove dead jobs."`
}

type countsCommand struct {
	location
	report
	Queues []string `arg:"" optional:"" name:"queue" help:"The queues, if not all."`
}

func (c *countsCommand) Run(ctx context.Context, std streams) error {
	var rows []countsRow
	err := c.use(ctx, func(backend queue.Backend) (err error) {
		names := c.Queues
		if len(names) == 0 {
			names, err = queue.JobQueues(ctx, backend)
		}
		for _, name := range names {
			s, err := queue.NewJobs(backend, name).Stats(ctx)
			if err != nil {
				return fmt.Errorf("queue %.64q: %w", name, err)
			}
			rows = append(rows, countsRow{name, ifBinary(name), s.Ready, s.Delayed, s.Leased, s.Dead, s.OldestReady.Milliseconds()})
		}
		return err
	}, persist.MustExist())
	if err != nil {
		return err
	}
	return writeRows(c.report, std.out, "READY\tDELAYED\tLEASED\tDEAD\tOLDEST\tQUEUE", rows)
}

type countsRow struct {
	Queue       string `json:"queue"`
	QueueBase64 []byte `json:"queue_base64,omitempty"`
	Ready       int    `json:"ready"`
	Delayed     int    `json:"delayed"`
	Leased      int    `json:"leased"`
	Dead        int    `json:"dead"`
	Oldest      int64  `json:"oldest_ready_ms"`
}

func (r countsRow) cells() string {
	oldest := "-"
	if r.Ready > 0 {
		oldest = (time.Duration(r.Oldest) * time.Millisecond).Round(time.Second).String()
	}
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%s\t%s", r.Ready, r.Delayed, r.Leased, r.Dead, oldest, visible.String(r.Queue))
}

// A jobQueue is the flags and the argument that name one.
type jobQueue struct {
	location
	Queue string `arg:"" help:"The name of the job queue."`
}

func (q *jobQueue) useJobs(ctx context.Context, work func(*queue.Jobs) error) error {
	return q.use(ctx, func(backend queue.Backend) error { return work(queue.NewJobs(backend, q.Queue)) }, persist.MustExist())
}

type deadCommand struct {
	jobQueue
	report
	Count  uint32 `short:"n" default:"100" placeholder:"N" help:"List up to N jobs, by default ${default}."`
	Offset uint32 `placeholder:"N" help:"Skip the first N."`
}

func (c *deadCommand) Run(ctx context.Context, std streams) error {
	var rows []deadRow
	err := c.useJobs(ctx, func(jobs *queue.Jobs) error {
		for {
			dead, err := jobs.DeadFrom(ctx, int(c.Offset)+len(rows), min(deadBatch, int(c.Count)-len(rows)))
			for _, j := range dead {
				rows = append(rows, deadRow{j.ID, j.Since.UnixMilli(), j.Attempt, j.LastError, ifBinary(j.LastError), j.Body, ifBinary(j.Body)})
			}
			if len(dead) < deadBatch {
				return err
			}
		}
	})
	if err != nil {
		return err
	}
	return writeRows(c.report, std.out, "ID\tDIED\tATTEMPTS\tERROR\tBODY", rows)
}

type deadRow struct {
	ID          int64  `json:"id"`
	Died        int64  `json:"died_ms"`
	Attempts    int    `json:"attempts"`
	Error       string `json:"error"`
	ErrorBase64 []byte `json:"error_base64,omitempty"`
	Body        string `json:"body"`
	BodyBase64  []byte `json:"body_base64,omitempty"`
}

func (r deadRow) cells() string {
	died := time.UnixMilli(r.Died).UTC().Format(time.RFC3339)
	return fmt.Sprintf("%d\t%s\t%d\t%s\t%s", r.ID, died, r.Attempts, excerpt(r.Error, shownReason), excerpt(r.Body, shownBody))
}

func excerpt(s string, size int) string {
	if len(s) <= size {
		return visible.String(s)
	}
	return visible.String(visible.Prefix(s, size)) + "…"
}

// deadJobs is the arguments that choose some.
type deadJobs struct {
	jobQueue
	IDs []int64 `arg:"" optional:"" name:"id" help:"The jobs."`
	All bool    `short:"a" help:"Take all that are dead."`
}

func (d *deadJobs) Validate() error {
	if d.All == (len(d.IDs) > 0) {
		return errors.New("give either IDs or --all")
	}
	return nil
}

// An action is Jobs.Revive or Jobs.Purge.
type action func(*queue.Jobs, context.Context, ...int64) (int, error)

// apply prints how many jobs act took, even if it then failed. why explains those that it left.
func (d *deadJobs) apply(ctx context.Context, std streams, act action, did, why string) error {
	ids := slices.Compact(slices.Sorted(slices.Values(d.IDs)))
	done, left := 0, 0
	take := func(jobs *queue.Jobs, ids []int64) error {
		n, err := act(jobs, ctx, ids...)
		done, left = done+n, left+len(ids)-n
		return err
	}
	err := d.useJobs(ctx, func(jobs *queue.Jobs) error {
		if !d.All {
			return take(jobs, ids)
		}
		// Jobs that die again at once must not keep this going.
		stats, err := jobs.Stats(ctx)
		for err == nil && done+left < stats.Dead {
			var dead []queue.Job
			if dead, err = jobs.DeadFrom(ctx, left, min(deadBatch, stats.Dead-done-left)); len(dead) == 0 {
				break
			}
			ids = ids[:0]
			for _, job := range dead {
				ids = append(ids, job.ID)
			}
			err = take(jobs, ids)
		}
		return err
	})
	if err == nil || done > 0 {
		fmt.Fprintln(std.out, did, done)
	}
	if err == nil && left > 0 {
		return fmt.Errorf("%w %s: %d %s", errNotDone, did, left, why)
	}
	return err
}

type reviveCommand struct{ deadJobs }

func (c *reviveCommand) Run(ctx context.Context, std streams) error {
	return c.apply(ctx, std, (*queue.Jobs).Revive, "revived", "not dead, or with a unique key that a living job has")
}

type purgeCommand struct{ deadJobs }

func (c *purgeCommand) Run(ctx context.Context, std streams) error {
	return c.apply(ctx, std, (*queue.Jobs).Purge, "purged", "not dead")
}
