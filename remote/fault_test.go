package remote_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
	"github.com/fastrq/fastrq-embedded/server"
)

// A cutter dials connections. Once armed, it breaks the next that has sent the word
// "fragile", just as the reply comes.
type cutter struct{ armed atomic.Bool }

type cutConn struct {
	net.Conn
	cutter *cutter
	doomed bool
}

func (c *cutter) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &cutConn{Conn: conn, cutter: c}, nil
}

func (c *cutConn) Write(p []byte) (int, error) {
	c.doomed = strings.Contains(string(p), "fragile") && c.cutter.armed.Swap(false)
	return c.Conn.Write(p)
}

func (c *cutConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.doomed {
		c.Close()
		return 0, io.EOF
	}
	return n, err
}

func wrap(t *testing.T, client redis.UniversalClient) *remote.DB {
	db, err := remote.New(client)
	expect.Is(t, err, nil)
	t.Cleanup(func() {
		db.Close()
		client.Close()
	})
	return db
}

func TestNothingIsSentTwice(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		var c cutter
		sendsOnce(t, &c, wrap(t, redis.NewClient(&redis.Options{Addr: addr, Dialer: c.dial, MaxRetries: 9})))
	})
}

func sendsOnce(t *testing.T, c *cutter, db *remote.DB) {
	ctx, unknown := t.Context(), expect.Error(t, queue.ErrOutcomeUnknown)
	plain, capped, jobs := queue.New(db, "fragile"), queue.New(db, "fragile", queue.Cap(9)), queue.NewJobs(db, "fragile")
	for _, step := range []struct {
		call   func() (any, error)
		length int
	}{
		{func() (any, error) { return plain.Push(ctx, "a") }, 2},
		{func() (any, error) { return capped.Push(ctx, "b") }, 4},
		{func() (any, error) { return plain.Pop(ctx) }, 2},
		{func() (any, error) {
			_, value, err := db.Lists().PopWait(ctx, []queue.Source{{Key: "fragile"}})
			return value, err
		}, 0},
	} {
		expect.OK(t)(step.call()) // so that the server has the script
		c.armed.Store(true)
		unknown(step.call())
		expect.Value(t, step.length)(plain.Len(ctx))
	}
	expect.Value(t, int64(1))(jobs.Put(ctx, "a"))
	c.armed.Store(true)
	unknown(jobs.Put(ctx, "b"))
	expect.Value(t, int64(3))(jobs.Put(ctx, "c"))

	c.armed.Store(true)
	expect.Value(t, 0)(plain.Len(ctx)) // a read is safe to repeat
}

func TestServerThatHasGone(t *testing.T) {
	t.Parallel()
	s := redistest.Start(t, "redis-server")
	q := queue.New(open(t, "redis://"+s.Addr+"?dialer_retries=1"), "q")
	waiting := expect.Go(func() (string, error) { return q.PopWait(t.Context()) })
	untilBlocked(t, dial(t, s.Addr), 1)
	s.Kill()
	if _, err := waiting.Result(); !errors.Is(err, queue.ErrOutcomeUnknown) && !errors.Is(err, queue.ErrUnavailable) {
		t.Fatal(err)
	}
	expect.Error(t, queue.ErrUnavailable)(q.Push(t.Context(), "a"))
	expect.Error(t, queue.ErrUnavailable)(q.Len(t.Context()))
	expect.Error(t, queue.ErrUnavailable)(remote.Open(t.Context(), "redis://"+s.Addr+"?dialer_retries=1"))
}

func TestDeadlineAfterSendingIsNoContextError(t *testing.T) {
	t.Parallel()
	addr := startRedis(t)
	q := queue.New(open(t, "redis://"+addr+"?context_timeout_enabled=true"), "q")
	expect.OK(t)(dial(t, addr).Do(t.Context(), "client", "pause", 60_000, "write").Result())
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if _, err := q.Push(ctx, "a"); !errors.Is(err, queue.ErrOutcomeUnknown) || errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
}

func TestConsumersDrainAtTheMemoryLimit(t *testing.T) {
	t.Parallel()
	for name, addr := range map[string]func() string{
		"ours":  func() string { return serve(t, engine.New(engine.MaxMemory(1<<20)), server.Config{}, listen(t)) },
		"Redis": func() string { return startRedis(t) },
	} {
		t.Log(name)
		ctx, db := t.Context(), open(t, "redis://"+addr())
		q, p, jobs := queue.New(db, "q", queue.Cap(9)), queue.NewPriority(db, "p"), queue.NewJobs(db, "j")
		expect.OK(t)(jobs.Put(ctx, "a"))
		expect.OK(t)(p.Push(ctx, queue.Item{Value: "a"}))
		expect.OK(t)(q.Push(ctx, "a", strings.Repeat("x", 2<<20)))
		if name == "Redis" {
			expect.OK(t)(db.Do(ctx, "config", "set", "maxmemory", 1))
		}
		expect.Error(t, queue.ErrMemoryLimit)(q.Push(ctx, "b"))
		expect.Error(t, queue.ErrMemoryLimit)(jobs.Put(ctx, "b"))

		expect.OK(t)(q.Move(ctx, queue.New(db, "working", queue.Cap(1))))
		expect.OK(t)(p.Move(ctx, queue.NewPriority(db, "sorted")))
		job, err := jobs.Reserve(ctx)
		expect.Is(t, errors.Join(err, jobs.Extend(ctx, job, time.Hour), jobs.Retry(ctx, job, 5*time.Millisecond, "again")), nil)
		job, err = jobs.Reserve(ctx)
		expect.Is(t, errors.Join(err, jobs.Ack(ctx, job)), nil)
	}
}

// Redis cannot undo a script that fails midway.
func TestKeyOfTheWrongKindLosesNoJob(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		ctx, db := t.Context(), open(t, "redis://"+addr)
		jobs, intruder := queue.NewJobs(db, "j"), queue.New(db, "jobs:{j}:records")
		expect.OK(t)(jobs.Put(ctx, "a"))
		expect.OK(t)(intruder.Push(ctx, "x"))
		expect.Error(t, queue.ErrWrongType)(jobs.Reserve(ctx))
		expect.OK(t)(intruder.Delete(ctx))
		job, err := jobs.TryReserve(ctx)
		expect.Value(t, "a")(job.Body, err)
	})
}
