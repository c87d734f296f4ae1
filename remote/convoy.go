package remote

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/redis/go-redis/v9"
)

const (
	// lanes is how many round trips to one node are under way at once. Few lanes make
	// for long pipelines, but with only one the node would idle between them.
	lanes = 2
	// maxPipeline and maxPipelined bound a pipeline, and the bytes of a command in it.
	maxPipeline  = 256
	maxPipelined = 4 << 10
)

// A convoy sends the commands for one node. One that finds a lane free goes at once.
// Those that do not go together as soon as one is, and so share their system calls on
// both machines, and the server's sync.
type convoy struct {
	client redis.UniversalClient

	mu     sync.Mutex
	busy   int // lanes
	queued []rider
}

type rider struct {
	cmd     once
	arrived chan struct{}
}

// Process runs cmd, a once. If ctx ends before it has left, it is never sent.
func (c *convoy) Process(ctx context.Context, cmd redis.Cmder) error {
	c.mu.Lock()
	if c.busy < lanes {
		c.busy++
		c.mu.Unlock()
		defer c.handOver()
		return c.client.Process(ctx, cmd)
	}
	r := rider{cmd.(once), make(chan struct{})}
	c.queued = append(c.queued, r)
	c.mu.Unlock()
	select {
	case <-r.arrived:
	case <-ctx.Done():
		if c.withdraw(r) {
			return ctx.Err()
		}
		<-r.arrived
	}
	if err := r.cmd.Err(); err != nil && !answered(r.cmd) {
		return err
	}
	return nil
}

// answered reports whether a command surely has its whole reply. go-redis fails all of
// a broken pipeline, even the replies that it has read, and gives the one that was cut
// short the zero value of its type.
func answered(cmd once) bool { return cmd.Val() != nil && !reflect.ValueOf(cmd.Val()).IsZero() }

func (c *convoy) withdraw(r rider) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.queued, r)
	if i >= 0 {
		c.queued = slices.Delete(c.queued, i, i+1)
	}
	return i >= 0
}

// handOver gives the caller's lane to the commands that are queued, if any are.
func (c *convoy) handOver() {
	if riders := c.next(); riders != nil {
		go c.drive(riders)
	}
}

func (c *convoy) drive(riders []rider) {
	ctx := context.Background()
	for ; riders != nil; riders = c.next() {
		pipeline := c.client.Pipeline()
		for _, r := range riders {
			_ = pipeline.Process(ctx, r.cmd) // it only queues
		}
		_, err := pipeline.Exec(ctx)
		// Each command has its own error, unless a hook of the client's failed them all.
		untold := err != nil && !slices.ContainsFunc(riders, func(r rider) bool { return r.cmd.Err() != nil })
		for _, r := range riders {
			if untold {
				r.cmd.SetErr(err)
			}
			close(r.arrived)
		}
	}
}

// next takes the next pipeline, or frees the caller's lane and returns nil.
func (c *convoy) next() (riders []rider) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := min(len(c.queued), maxPipeline)
	if n == 0 {
		c.busy--
		return nil
	}
	if riders, c.queued = c.queued[:n], c.queued[n:]; len(c.queued) == 0 {
		c.queued = nil
	}
	return riders
}

// route returns what sends a command on key: its node's convoy, unless it is so
// large that it would hold up the others.
func (db *DB) route(ctx context.Context, key string, args []any) processor {
	size := 0
	for _, arg := range args {
		text, _ := arg.(string)
		size += len(text) + 8
	}
	node, err := db.nodeOf(ctx, key)
	// A pipeline has no one caller's deadline, so a client that wants those gets none.
	if size > maxPipelined || err != nil || node.Options().ContextTimeoutEnabled {
		return db.client
	}
	c, ok := db.convoys.Load(node.Options().Addr)
	if !ok {
		c, _ = db.convoys.LoadOrStore(node.Options().Addr, &convoy{client: db.client})
	}
	return c.(*convoy)
}
