package command

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/fastrq/fastrq-embedded/queue"
)

// A job queue's name is not a key, and even a count may move jobs that are due.
var jobCommands = Group{"module", "Jobs", []Command{
	{"job.put", -3, Write, NoKeys, jobPut, "queue body [DELAY milliseconds] [AT unix-time-milliseconds] [PRIORITY n] [UNIQUE key] [ATTEMPTS n] [AND body ...]", "Jobs"},
	{"job.reserve", -2, Write | Blocking, NoKeys, jobReserve, "queue [LEASE milliseconds] [ATTEMPTS n] [BLOCK milliseconds]", "Jobs"},
	{"job.extend", 4, Write, NoKeys, jobExtend, "queue receipt milliseconds", "Jobs"},
	{"job.ack", 3, Write, NoKeys, jobSettle(queue.Ack), "queue receipt", "Jobs"},
	{"job.retry", -3, Write, NoKeys, jobSettle(queue.Retry), "queue receipt [DELAY milliseconds] [REASON text]", "Jobs"},
	{"job.release", 3, Write, NoKeys, jobSettle(queue.Release), "queue receipt", "Jobs"},
	{"job.bury", -3, Write, NoKeys, jobSettle(queue.Bury), "queue receipt [REASON text]", "Jobs"},
	{"job.dead", -3, Write, NoKeys, jobDead, "queue count [OFFSET n]", "Jobs"},
	{"job.revive", -3, Write, NoKeys, jobRevive, "queue id [id ...]", "Jobs"},
	{"job.purge", -3, Write, NoKeys, jobPurge, "queue id [id ...]", "Jobs"},
	{"job.stats", 2, Write, NoKeys, jobStats, "queue", "Jobs"},
	{"job.delete", 2, Write, NoKeys, jobDelete, "queue", "Jobs"},
	{"job.queues", 1, Read, NoKeys, jobQueues, "", "JobQueues"},
}}

func (c *Call) millis() time.Duration {
	const most = int64(math.MaxInt64 / time.Millisecond)
	n := c.Int64()
	c.Require(0 <= n && n <= most, errOutOfRange)
	return time.Duration(n) * time.Millisecond
}

func (c *Call) attempts() int { return c.Between(1, math.MaxInt32) }

func jobPut(c *Call) error {
	jobs, specs := c.Tx.Jobs(c.Next()), []queue.JobSpec{{Body: c.Next()}}
	for c.More() {
		switch spec := &specs[len(specs)-1]; {
		case c.Option("and", 1):
			specs = append(specs, queue.JobSpec{Body: c.Next()})
			c.Fail(queue.ValidateBatch(len(specs)))
		case c.Option("delay", 1):
			spec.Delay = c.millis()
		case c.Option("at", 1):
			spec.At = time.UnixMilli(c.Int64())
		case c.Option("priority", 1):
			spec.Priority = c.Int()
		case c.Option("unique", 1):
			spec.Key = c.Next()
		case c.Option("attempts", 1):
			spec.MaxAttempts = c.attempts()
		default:
			c.Fail(ErrSyntax)
		}
	}
	if c.Err != nil {
		return c.Err
	}
	admitted, err := jobs.Put(specs...)
	c.Out.Array(2 * len(admitted))
	for _, a := range admitted {
		c.Out.Int64(a.ID)
		c.Out.Bit(!a.Duplicate)
	}
	return err
}

func jobReserve(c *Call) error {
	jobs := c.Tx.Jobs(c.Next())
	terms := queue.Terms{Lease: queue.DefaultLease, MaxAttempts: queue.DefaultMaxAttempts}
	block, timeout := false, time.Duration(0)
	for c.More() {
		switch {
		case c.Option("lease", 1):
			terms.Lease = c.millis()
		case c.Option("attempts", 1):
			terms.MaxAttempts = c.attempts()
		case c.Option("block", 1):
			block, timeout = c.MayBlock, c.millis()
		default:
			c.Fail(ErrSyntax)
		}
	}
	if c.Err != nil {
		return c.Err
	}
	if block {
		job, needs, err := jobs.Await(terms)
		if needs != nil {
			return c.Block(timeout, needs...)
		}
		return cmp.Or(err, c.job(job))
	}
	job, err := jobs.Reserve(terms)
	if errors.Is(err, queue.ErrEmpty) {
		c.Out.NullArray()
		return nil
	}
	return cmp.Or(err, c.job(job))
}

func (c *Call) job(job queue.Job) error {
	leased := job.Receipt != ""
	if leased {
		c.Out.Map(10)
	} else {
		c.Out.Map(8)
	}
	c.namedInt("id", job.ID)
	c.named("body", job.Body)
	c.namedInt("attempt", int64(job.Attempt))
	c.namedInt("max-attempts", int64(job.MaxAttempts))
	c.namedInt("priority", int64(job.Priority))
	c.named("key", job.Key)
	c.named("last-error", job.LastError)
	c.namedInt("since", job.Since.UnixMilli())
	if leased {
		c.named("receipt", job.Receipt)
		c.namedInt("deadline", job.Deadline.UnixMilli())
	}
	return nil
}

func (c *Call) named(name, value string) {
	c.Out.Bulk(name)
	c.Out.Bulk(value)
}

func (c *Call) namedInt(name string, n int64) {
	c.Out.Bulk(name)
	c.Out.Int64(n)
}

func jobExtend(c *Call) error {
	jobs, receipt, lease := c.Tx.Jobs(c.Next()), c.Next(), c.millis()
	if c.Err != nil {
		return c.Err
	}
	return c.ok(jobs.Extend(receipt, lease))
}

func jobSettle(action queue.Action) func(*Call) error {
	return func(c *Call) error {
		jobs, receipt, verdict := c.Tx.Jobs(c.Next()), c.Next(), queue.Verdict{Action: action}
		for c.More() {
			switch {
			case action == queue.Retry && c.Option("delay", 1):
				verdict.Delay = c.millis()
			case c.Option("reason", 1):
				verdict.Reason = c.Next()
			default:
				c.Fail(ErrSyntax)
			}
		}
		if c.Err != nil {
			return c.Err
		}
		return c.ok(jobs.Settle(receipt, verdict))
	}
}

func jobDead(c *Call) error {
	jobs, n, offset := c.Tx.Jobs(c.Next()), c.AtLeast(0, errNegative), 0
	if c.Option("offset", 1) {
		offset = c.AtLeast(0, errNegative)
	}
	if err := c.Done(); err != nil {
		return err
	}
	dead, err := jobs.Dead(offset, n)
	return cmp.Or(err, array(c, dead, c.job))
}

func jobRevive(c *Call) error { return c.onIDs(c.Tx.Jobs(c.Next()).Revive) }
func jobPurge(c *Call) error  { return c.onIDs(c.Tx.Jobs(c.Next()).Purge) }

func (c *Call) onIDs(change func(ids ...int64) (int, error)) error {
	var ids []int64
	for c.More() {
		ids = append(ids, c.Int64())
	}
	if c.Err != nil {
		return c.Err
	}
	return c.integer(change(ids...))
}

func jobStats(c *Call) error {
	stats, err := c.Tx.Jobs(c.Next()).Stats()
	c.Out.Map(5)
	c.namedInt("delayed", int64(stats.Delayed))
	c.namedInt("ready", int64(stats.Ready))
	c.namedInt("leased", int64(stats.Leased))
	c.namedInt("dead", int64(stats.Dead))
	c.namedInt("oldest-ready-ms", stats.OldestReady.Milliseconds())
	return err
}

func jobDelete(c *Call) error { return c.bit(c.Tx.Jobs(c.Next()).Delete()) }

func jobQueues(c *Call) error { return c.bulks(c.Tx.JobQueues()) }
