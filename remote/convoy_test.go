package remote_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
)

// A jamConn holds back a write of the word "jam" until it is let go, and breaks in the
// middle of a reply, at its first "!".
type jamConn struct {
	net.Conn
	hold func()
}

func (c *jamConn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("\r\njam\r\n")) {
		c.hold()
	}
	return c.Conn.Write(p)
}

func (c *jamConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if i := bytes.IndexByte(p[:n], '!'); i >= 0 {
		c.Close()
		return i, io.EOF
	}
	return n, err
}

// jammed returns a DB whose lanes are taken until release, so that the calls made
// meanwhile go in one pipeline.
func jammed(t *testing.T, addr string) (db *remote.DB, release func()) {
	held, gate := make(chan struct{}, remote.Lanes), make(chan struct{})
	db = wrap(t, redis.NewClient(&redis.Options{
		Addr: addr, MaxRetries: 9, ReadTimeout: -1, WriteTimeout: -1,
		Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return &jamConn{conn, func() { held <- struct{}{}; <-gate }}, nil
		},
	}))
	release = sync.OnceFunc(func() { close(gate) })
	t.Cleanup(release)
	for range remote.Lanes {
		expect.Go(func() (string, error) { return queue.New(db, "jam").Pop(t.Context()) })
		<-held
	}
	return db, release
}

// queued starts a call, and returns once it waits for a lane.
func queued(t *testing.T, db *remote.DB, call func() (any, error)) *expect.Call[any] {
	before := db.Queued()
	started := expect.Go(call)
	eventually(t, "the call is queued", func() bool { return db.Queued() > before })
	return started
}

func TestPipelineThatBreaksWithinAReply(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		ctx, observed := t.Context(), queue.New(open(t, "redis://"+addr), "q")
		for _, batch := range []bool{false, true} {
			expect.OK(t)(observed.Delete(ctx))
			expect.OK(t)(observed.Push(ctx, "whole", "cut!short", "unread", "kept"))
			db, release := jammed(t, addr)
			q := queue.New(db, "q")
			pop := func() (any, error) { return q.Pop(ctx) }
			middle := pop
			if batch {
				middle = func() (any, error) { return q.PopN(ctx, 1) }
			}
			whole, cut, unread := queued(t, db, pop), queued(t, db, middle), queued(t, db, pop)
			release()
			expect.Value(t, any("whole"))(whole.Result())
			expect.Error(t, queue.ErrOutcomeUnknown)(cut.Result())
			expect.Error(t, queue.ErrOutcomeUnknown)(unread.Result())
			expect.Slice(t, "kept")(observed.Range(ctx, 0, -1))
		}
	})
}

func TestQueuedCallsFailAlone(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		db, release := jammed(t, addr)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		q := queue.New(db, "q")
		first := queued(t, db, func() (any, error) { return q.Push(t.Context(), "a") })
		cancelled := queued(t, db, func() (any, error) { return q.Push(ctx, "never") })
		wrong := queued(t, db, func() (any, error) { return queue.NewPriority(db, "q").Pop(t.Context()) })
		empty := queued(t, db, func() (any, error) { return queue.New(db, "none").Pop(t.Context()) })
		last := queued(t, db, func() (any, error) { return q.Push(t.Context(), "b") })
		cancel()
		expect.Error(t, context.Canceled)(cancelled.Result())
		release()
		expect.OK(t)(first.Result())
		expect.Error(t, queue.ErrWrongType)(wrong.Result())
		expect.Error(t, queue.ErrEmpty)(empty.Result())
		expect.OK(t)(last.Result())
		expect.Slice(t, "a", "b")(q.Range(t.Context(), 0, -1))
	})
}

// A breaker is a hook that fails each pipeline unsent.
type breaker struct{}

func (breaker) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (breaker) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (breaker) ProcessPipelineHook(redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(context.Context, []redis.Cmder) error { return errors.New("the circuit is open") }
}

func TestPipelineThatAHookRefuses(t *testing.T) {
	db, release := jammed(t, startOurs(t))
	db.Client().AddHook(breaker{})
	ack := queued(t, db, func() (any, error) { return nil, queue.NewJobs(db, "j").Ack(t.Context(), queue.Job{}) })
	pop := queued(t, db, func() (any, error) { return queue.New(db, "q").Pop(t.Context()) })
	release()
	expect.Error(t, queue.ErrOutcomeUnknown)(ack.Result())
	expect.Error(t, queue.ErrOutcomeUnknown)(pop.Result())
}
