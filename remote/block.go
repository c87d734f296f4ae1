package remote

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/fastrq/fastrq-embedded/queue"
)

// block is Do for a command that blocks on key for at most db.patience. If ctx ends
// first, the server is asked to time the command out. So it is the server that decides
// between cancellation and delivery, and no element is lost on its way here.
func (db *DB) block(ctx context.Context, key string, args ...any) (any, error) {
	if err := db.enter(ctx); err != nil {
		return nil, err
	}
	defer db.leave()
	node, err := db.nodeOf(ctx, key)
	if err != nil {
		return nil, db.explain(ctx, err, queue.ErrUnavailable)
	}
	b := db.blockers.get(node, db.patience)
	reply, err := b.do(ctx, args)
	err = db.explain(ctx, err, queue.ErrOutcomeUnknown)
	db.blockers.put(b, err == nil)
	if errors.Is(err, errRedirected) { // as if timed out: the next goes to the right node
		return nil, nil
	}
	return reply, err
}

func (db *DB) nodeOf(ctx context.Context, key string) (*redis.Client, error) {
	if db.cluster != nil {
		return db.cluster.MasterForKey(ctx, key)
	}
	return db.client.(*redis.Client), nil
}

// A blocker is one connection to a node, for commands that block.
type blocker struct {
	node, conn *redis.Client
	id         atomic.Int64 // by which the server knows conn, or 0
}

func newBlocker(node *redis.Client, patience time.Duration) *blocker {
	b, from := &blocker{node: node}, node.Options()
	options := *from
	options.PoolSize, options.MinIdleConns, options.PipelinePoolSize = 1, 0, -1
	options.ReadBufferSize, options.WriteBufferSize = 4<<10, 4<<10
	options.ContextTimeoutEnabled = false
	if options.ReadTimeout > 0 {
		options.ReadTimeout += patience
	} else {
		options.ReadTimeout = -2 // none
	}
	// These have state that belongs to the node's own connections.
	options.ClientSideCache, options.ClientSideCacheConfig, options.PushNotificationProcessor = nil, nil, nil
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	options.OnConnect = func(ctx context.Context, conn *redis.Conn) error {
		if from.OnConnect != nil {
			if err := from.OnConnect(ctx, conn); err != nil {
				return err
			}
		}
		b.id.Store(conn.ClientID(ctx).Val()) // without one, a cancelled command just times out
		return nil
	}
	b.conn = redis.NewClient(&options)
	return b
}

func (b *blocker) do(ctx context.Context, args []any) (any, error) {
	running, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	defer context.AfterFunc(ctx, func() { b.unblock(running) })()
	cmd := redis.NewCmd(ctx, args...)
	err := b.conn.Process(ctx, once{cmd})
	return cmd.Val(), err
}

// unblock insists until ctx ends, since it can overtake the command that it is for.
func (b *blocker) unblock(ctx context.Context) {
	for pause := time.Millisecond; ctx.Err() == nil; pause *= 2 {
		if id := b.id.Load(); id != 0 && b.node.ClientUnblock(ctx, id).Val() == 1 {
			return
		}
		sleep(ctx, pause)
	}
}

// blockers keeps the latest few that are idle.
type blockers struct {
	mu   sync.Mutex
	idle []*blocker
}

const maxIdleBlockers = 64

func (bs *blockers) get(node *redis.Client, patience time.Duration) *blocker {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	for i, b := range slices.Backward(bs.idle) {
		if b.node == node {
			bs.idle = slices.Delete(bs.idle, i, i+1)
			return b
		}
	}
	return newBlocker(node, patience)
}

func (bs *blockers) put(b *blocker, sound bool) {
	if !sound {
		b.conn.Close()
		return
	}
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if len(bs.idle) == maxIdleBlockers {
		bs.idle[0].conn.Close()
		bs.idle = slices.Delete(bs.idle, 0, 1)
	}
	bs.idle = append(bs.idle, b)
}

func (bs *blockers) close() {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	for _, b := range bs.idle {
		b.conn.Close()
	}
	bs.idle = nil
}
