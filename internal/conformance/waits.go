package conformance

import (
	"context"
	"runtime"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

// blocked starts a call, and returns once the backend has made it wait.
func blocked[T any](t *suite, call func() (T, error)) *expect.Call[T] {
	t.Helper()
	before, c := t.subject.Waiting(t.T, t.backend), expect.Go(call)
	for t.subject.Waiting(t.T, t.backend) <= before {
		if c.Returned() {
			value, err := c.Result()
			t.Fatalf("the call did not wait: it returned %v, %v", value, err)
		}
		runtime.Gosched()
	}
	return c
}

// kinds has a type for each kind of key.
var kinds = []model.Type{model.Queue, model.Priority}

func waitingPops(t *suite) {
	for _, typ := range kinds {
		q := model.Handle{Type: typ, Key: "q"}.Open(t.backend)
		pop := func() (queue.Item, error) { return q.PopWait(t.ctx) }
		a, b, c := blocked(t, pop), blocked(t, pop), blocked(t, pop)
		expect.Value(t, queue.Pushed[queue.Item]{Len: 4, Accepted: true})(q.Push(t.ctx, model.Items("1", "2", "3", "4")...))
		expect.Value(t, item("1", 0))(a.Result())
		expect.Value(t, item("2", 0))(b.Result())
		expect.Value(t, item("3", 0))(c.Result())
		expect.Value(t, item("4", 0))(pop())
	}
}

func waitingPushes(t *suite) {
	for _, typ := range kinds {
		q := model.Handle{Type: typ, Key: "q", Limit: queue.Cap(2)}.Open(t.backend)
		expect.OK(t)(q.PushWait(t.ctx, model.Items("1", "2")...))
		expect.Error(t, queue.ErrNoRoom)(q.PushWait(t.ctx, model.Items("x", "y", "z")...))

		push := blocked(t, func() (queue.Pushed[queue.Item], error) { return q.PushWait(t.ctx, model.Items("3", "4")...) })
		expect.Value(t, item("1", 0))(q.Pop(t.ctx))
		expect.Slice(t, item("2", 0))(q.PopN(t.ctx, 9))
		expect.Value(t, queue.Pushed[queue.Item]{Len: 2, Accepted: true})(push.Result())
		expect.Slice(t, model.Items("3", "4")...)(q.PopN(t.ctx, 9))
	}
}

func waitingMoves(t *suite) {
	for _, typ := range kinds {
		from, to := model.Handle{Type: typ, Key: "{t}from"}, model.Handle{Type: typ, Key: "{t}to", Limit: queue.Cap(1)}
		src, dst := from.Open(t.backend), to.Open(t.backend)
		move := func() (queue.Moved[queue.Item], error) { return from.Move(t.ctx, t.backend, to, true) }

		forElement := blocked(t, move)
		expect.OK(t)(src.Push(t.ctx, model.Items("1", "2")...))
		expect.Value(t, queue.Moved[queue.Item]{Value: item("1", 0)})(forElement.Result())

		forRoom := blocked(t, move)
		expect.Slice(t, item("2", 0))(src.Range(t.ctx, 0, -1))
		expect.Value(t, item("1", 0))(dst.Pop(t.ctx))
		expect.Value(t, queue.Moved[queue.Item]{Value: item("2", 0)})(forRoom.Result())
		expect.Value(t, 0)(src.Len(t.ctx))
		expect.Slice(t, item("2", 0))(dst.PopN(t.ctx, 9))
	}
}

func popAny(t *suite) {
	for _, typ := range kinds {
		high, low := model.Handle{Type: typ, Key: "{t}high"}, model.Handle{Type: typ, Key: "{t}low"}
		pop := func() ([]string, error) {
			key, popped, err := model.PopAny(t.ctx, t.backend, high, low, high)
			return []string{key, popped.Value}, err
		}
		waiting := blocked(t, pop)
		expect.OK(t)(low.Open(t.backend).Push(t.ctx, model.Items("1", "2")...))
		expect.Slice(t, "{t}low", "1")(waiting.Result())
		expect.OK(t)(high.Open(t.backend).Push(t.ctx, item("3", 0)))
		expect.Slice(t, "{t}high", "3")(pop())
		expect.Slice(t, "{t}low", "2")(pop())
	}
}

func cancelledWaits(t *suite) {
	empty, full := t.list("{t}empty"), queue.New(t.backend, "{t}full", queue.Cap(1))
	source := t.list("{t}source", "s")
	t.list("{t}full", "f")
	for _, wait := range []func(context.Context) (any, error){
		func(ctx context.Context) (any, error) { return empty.PopWait(ctx) },
		func(ctx context.Context) (any, error) { return empty.MoveWait(ctx, source) },
		func(ctx context.Context) (any, error) { return source.MoveWait(ctx, full) },
		func(ctx context.Context) (any, error) { return full.PushWait(ctx, "x") },
	} {
		ctx, cancel := context.WithCancel(t.ctx)
		call := blocked(t, func() (any, error) { return wait(ctx) })
		cancel()
		expect.Error(t, context.Canceled)(call.Result())

		ctx, cancel = context.WithTimeout(t.ctx, time.Millisecond)
		expect.Error(t, context.DeadlineExceeded)(wait(ctx))
		cancel()
	}
	t.list("{t}empty", "e")
	expect.Value(t, "f")(full.Pop(t.ctx))
	t.holds("{t}empty", "e")
	t.holds("{t}full")
	t.holds("{t}source", "s")
}
