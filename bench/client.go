package bench

import (
	"context"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A batch does a client's next operations, as many as its depth, and waits for
// them. It returns how many, which is zero once the client has stopped.
type batch func(context.Context) (int, error)

// A client is a connection or a goroutine, and its place in the work.
type client struct {
	*cursor
	batch batch
}

// handles are those on every key of a case.
type handles struct {
	queues     []*queue.Queue
	priorities []*queue.Priority
	capped     []*queue.Queue
	overflow   []*queue.Queue
	jobs       *queue.Jobs
}

func newHandles(backend queue.Backend, d *data) *handles {
	h := &handles{jobs: queue.NewJobs(backend, d.keys[0], queue.Lease(jobLease))}
	for _, key := range d.keys {
		h.queues = append(h.queues, queue.New(backend, key))
		h.priorities = append(h.priorities, queue.NewPriority(backend, key))
		h.capped = append(h.capped, queue.New(backend, key, queue.Cap(d.Size)))
		h.overflow = append(h.overflow, queue.New(backend, key, queue.Overflow(d.Size)))
	}
	return h
}

// throughHandles makes one call of package queue.
func throughHandles(c *cursor, steps []step) batch {
	return func(ctx context.Context) (int, error) {
		i, ok := c.next()
		if !ok {
			return 0, nil
		}
		return 1, steps[i].handle(ctx, c)
	}
}

// throughUpdate makes its calls in one transaction which, like a pipeline, waits
// for the disk once.
func throughUpdate(db *engine.DB, c *cursor, steps []step) batch {
	var done int
	update := func(tx *engine.Tx) error {
		for done < c.Depth {
			i, ok := c.next()
			if !ok {
				break
			}
			if err := steps[i].tx(tx, c); err != nil {
				return fmt.Errorf("%s: %w", steps[i].command, err)
			}
			done++
		}
		return nil
	}
	return func(ctx context.Context) (int, error) {
		done = 0
		err := db.Update(ctx, update)
		return done, err
	}
}

// throughGoRedis makes one call of go-redis, or a pipeline of them.
func throughGoRedis(rdb *redis.Client, c *cursor, steps []step) batch {
	commands := make([][]any, len(steps))
	for i, s := range steps {
		commands[i] = newArguments(s.command, c)
	}
	var sent []int
	var cmds []redis.Cmder
	return func(ctx context.Context) (int, error) {
		for sent, cmds = sent[:0], cmds[:0]; len(sent) < c.Depth; {
			i, ok := c.next()
			if !ok {
				break
			}
			sent, cmds = append(sent, i), append(cmds, redis.NewCmd(ctx, fillHoles(commands[i], c)...))
		}
		var err error
		if len(cmds) == 1 {
			err = rdb.Process(ctx, cmds[0])
		} else {
			pipeline := rdb.Pipeline()
			_ = pipeline.BatchProcess(ctx, cmds...) // it only queues them
			_, err = pipeline.Exec(ctx)
		}
		for j := 0; j < len(cmds) && err == nil; j++ {
			err = c.check(cmds[j].(*redis.Cmd).Val(), steps[sent[j]])
		}
		return len(cmds), err
	}
}

func newArguments(command string, c *cursor) (args []any) {
	for word := range strings.FieldsSeq(command) {
		switch h := holes[word]; {
		case h == nil:
			args = append(args, word)
		case c.constant(word):
			args = append(args, c.word(h))
		default:
			args = append(args, h)
		}
	}
	return args
}

func fillHoles(args []any, c *cursor) []any {
	filled := make([]any, len(args))
	for i, arg := range args {
		if h, ok := arg.(hole); ok {
			arg = c.word(h)
		}
		filled[i] = arg
	}
	return filled
}

// check is wire.expect for a reply that go-redis has decoded.
func (c *cursor) check(value any, s step) error {
	var kind byte
	var n int
	switch value := value.(type) {
	case int64:
		kind, n = ':', int(value)
	case []any:
		kind, n = '*', len(value)
	case string:
		if kind, n, c.got = '$', len(value), value; s.want == status {
			return nil
		}
	}
	if !s.want.accepts(kind, n) {
		return fmt.Errorf("%s: %w", s.command, unexpected(kind, n))
	}
	return nil
}
