package remote_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/server"
)

func TestProgramAndRemoteWorkersShareQueues(t *testing.T) {
	ctx, local := t.Context(), engine.New()
	far := open(t, "redis://"+serve(t, local, server.Config{}, listen(t)))
	for _, pair := range [][2]queue.Backend{{local, far}, {far, local}} {
		producer, consumer := pair[0], pair[1]
		pop := expect.Go(func() (string, error) { return queue.New(consumer, "q").PopWait(ctx) })
		reserve := expect.Go(func() (queue.Job, error) { return queue.NewJobs(consumer, "j").Reserve(ctx) })
		expect.OK(t)(queue.New(producer, "q", queue.Cap(1)).Push(ctx, "a"))
		expect.OK(t)(queue.NewJobs(producer, "j").Put(ctx, "b", queue.Delay(5*time.Millisecond)))
		expect.Value(t, "a")(pop.Result())
		job, err := reserve.Result()
		expect.Value(t, "b")(job.Body, err)
		expect.Is(t, queue.NewJobs(producer, "j").Ack(ctx, job), nil)
	}
}

// Jobs can be exported from one kind of server to another only if this holds.
func TestScriptAndEngineKeepOneLayout(t *testing.T) {
	ctx, local := t.Context(), engine.New()
	far := open(t, "redis://"+serve(t, local, server.Config{}, listen(t)))
	far.UseScripts()
	a, b := queue.NewJobs(local, "j"), queue.NewJobs(far, "j")
	for range 2 {
		id, err := a.Put(ctx, "body", queue.Unique("k"), queue.WithPriority(-2), queue.Delay(time.Millisecond))
		expect.Is(t, err, nil)
		expect.Error(t, queue.ErrDuplicate)(b.Put(ctx, "twin", queue.Unique("k")))
		job, err := b.Reserve(ctx)
		expect.Is(t, errors.Join(err, a.Extend(ctx, job, time.Hour), a.Bury(ctx, job, "why")), nil)
		dead, err := a.Dead(ctx, 9)
		expect.Value(t, 1)(len(dead), err)
		expect.Slice(t, dead...)(b.Dead(ctx, 9))
		expect.Value(t, 1)(b.Revive(ctx, id))
		job, err = a.Reserve(ctx)
		expect.Value(t, "body k why -2 1")(fmt.Sprint(job.Body, " ", job.Key, " ", job.LastError, " ", job.Priority, job.Attempt), err)
		expect.Is(t, b.Ack(ctx, job), nil)
		expect.Value(t, any(int64(1)))(far.Do(ctx, "dbsize"))
		a, b = b, a
	}
}

// These are past what Lua can unpack at once.
func TestLargeBatches(t *testing.T) {
	onEach(t, func(t *testing.T, addr string) {
		const n = 20_000
		ctx, db := t.Context(), open(t, "redis://"+addr+"?read_timeout=1m")
		values, items, specs, indexes := make([]string, n), make([]queue.Item, n), make([]queue.JobSpec, n), make([]int, n)
		for i := range n {
			values[i], indexes[i] = fmt.Sprint(i), i
			items[i], specs[i] = queue.Item{Value: values[i], Score: float64(i)}, queue.JobSpec{Body: values[i], Key: values[i]}
		}
		q, p, jobs := queue.New(db, "q", queue.Overflow(n/2)), queue.NewPriority(db, "p", queue.Overflow(n/2)), queue.NewJobs(db, "j")
		expect.OK(t)(q.Push(ctx, values[:n/2]...))
		expect.Slice(t, indexes[:n/2]...)(q.IndexOf(ctx, values[:n/2]...))
		expect.Value(t, queue.Pushed[string]{Len: n / 2, Accepted: true, Evicted: values[:n/2]})(q.PushIf(ctx, queue.Absent, values...))
		expect.Value(t, queue.Pushed[queue.Item]{Len: n / 2, Accepted: true, Evicted: items[n/2:]})(p.Push(ctx, items...))
		expect.Slice(t, items[:n/2]...)(p.PopN(ctx, n))

		admitted, err := jobs.PutAll(ctx, specs...)
		expect.Is(t, err, nil)
		expect.Equal(t, admitted[n-1], queue.Admission{ID: n})
		long := strings.Repeat("x", 4<<20)
		expect.OK(t)(jobs.Put(ctx, long, queue.WithPriority(-1)))
		job, err := jobs.Reserve(ctx)
		expect.Value(t, true)(job.Body == long, err)
	})
}
