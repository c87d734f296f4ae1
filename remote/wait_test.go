package remote_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
)

func TestCancellationRacesAPush(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		db := open(t, "redis://"+addr)
		db.SetPatience(time.Hour)
		q, jobs := queue.New(db, "q"), queue.NewJobs(db, "j")
		for i := range 600 {
			ctx, cancel := context.WithCancel(t.Context())
			put := func() (any, error) { return q.Push(t.Context(), "x") }
			wait := func() (any, error) { return q.PopWait(ctx) }
			take := func() (any, error) { return q.Pop(t.Context()) }
			if i%2 == 1 {
				put = func() (any, error) { return jobs.Put(t.Context(), "x") }
				wait = func() (any, error) { return jobs.Reserve(ctx) }
				take = func() (any, error) { return jobs.TryReserve(t.Context()) }
			}
			waiting := expect.Go(wait)
			time.AfterFunc(rand.N(600*time.Microsecond), cancel)
			time.Sleep(rand.N(600 * time.Microsecond))
			expect.OK(t)(put())
			if _, err := waiting.Result(); err != nil {
				expect.Is(t, err, context.Canceled)
				expect.OK(t)(take())
			}
			expect.Error(t, queue.ErrEmpty)(take())
		}
	})
}

func TestWaitsLeaveThePoolFreeAndEndAtClose(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		const keys, perKey = 20, 50
		ctx, db, observer := t.Context(), open(t, "redis://"+addr+"?pool_size=1"), dial(t, addr)
		db.SetPatience(time.Hour)
		var calls []*expect.Call[string]
		for i := range keys * perKey {
			calls = append(calls, expect.Go(func() (string, error) { return queue.New(db, fmt.Sprint(i%keys)).PopWait(ctx) }))
		}
		reserve := expect.Go(func() (queue.Job, error) { return queue.NewJobs(db, "j").Reserve(ctx) })
		eventually(t, "all wait", func() bool { return db.Waiting() == keys*perKey+1 })
		untilBlocked(t, observer, keys+1)
		expect.OK(t)(queue.New(db, "other").Push(ctx, "a"))

		expect.Is(t, db.Close(), nil)
		for _, call := range calls {
			expect.Error(t, queue.ErrClosed)(call.Result())
		}
		expect.Error(t, queue.ErrClosed)(reserve.Result())
		expect.Error(t, queue.ErrClosed)(queue.New(db, "other").Pop(ctx))
		expect.Is(t, db.Close(), nil)
		eventually(t, "the connections are gone", func() bool { return strings.Count(observer.ClientList(ctx).Val(), "\n") == 1 })
	})
}

func TestCloseLeavesTheUsersClientOpen(t *testing.T) {
	client := dial(t, startOurs(t))
	db, err := remote.New(client)
	expect.Is(t, errors.Join(err, db.Close(), client.Ping(t.Context()).Err()), nil)
	expect.Error(t, queue.ErrInvalid)(remote.New(nil))
}

func TestWaitEndsWithoutTheRightToUnblock(t *testing.T) {
	t.Parallel()
	s := redistest.Start(t, "redis-server", "--user", "app", "on", ">secret", "~*", "+@all", "-@dangerous")
	q := queue.New(open(t, "redis://app:secret@"+s.Addr), "q")
	ctx, cancel := context.WithCancel(t.Context())
	waiting := expect.Go(func() (string, error) { return q.PopWait(ctx) })
	untilBlocked(t, dial(t, s.Addr), 1)
	cancel()
	expect.Error(t, context.Canceled)(waiting.Result())
}

func TestWaitOutlastsTheReadTimeout(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		db := open(t, "redis://"+addr+"?read_timeout=3s")
		db.SetPatience(time.Hour)
		q := queue.New(db, "q")
		waiting := expect.Go(func() (string, error) { return q.PopWait(t.Context()) })
		time.Sleep(3500 * time.Millisecond)
		expect.OK(t)(q.Push(t.Context(), "a"))
		expect.Value(t, "a")(waiting.Result())
	})
}

func TestPopAnyAtBothEnds(t *testing.T) {
	db := open(t, "redis://"+startOurs(t))
	a, b := queue.NewDeque(db, "a"), queue.NewDeque(db, "b")
	waiting := expect.Go(func() (string, error) {
		from, value, err := queue.PopAny(t.Context(), a.Front(), b.Back())
		if err != nil {
			return "", err
		}
		return from.Key() + value, nil
	})
	eventually(t, "it waits", func() bool { return db.Waiting() == 1 })
	expect.OK(t)(b.PushBack(t.Context(), "1", "2"))
	expect.Value(t, "b2")(waiting.Result())
}

// Each process that is idle must hear of a job, whichever of them was first.
func TestPutWakesOtherProcesses(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		var calls []*expect.Call[queue.Job]
		for range 3 {
			db := open(t, "redis://"+addr)
			db.SetPatience(time.Hour)
			calls = append(calls, expect.Go(func() (queue.Job, error) { return queue.NewJobs(db, "j", queue.Lease(time.Hour)).Reserve(t.Context()) }))
		}
		observer, producer := dial(t, addr), queue.NewJobs(open(t, "redis://"+addr), "j")
		for idle := 3; idle > 0; idle-- {
			untilBlocked(t, observer, idle)
			expect.OK(t)(producer.Put(t.Context(), "x"))
		}
		for _, call := range calls {
			expect.OK(t)(call.Result())
		}
	})
}
