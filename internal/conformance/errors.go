package conformance

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

// refusesElements expects every call on the elements of h to fail with want.
func (t *suite) refusesElements(ctx context.Context, h model.Handle, want error) {
	t.Helper()
	q, fails, x := h.Open(t.backend), expect.Error(t, want), item("x", 0)
	fails(q.Push(ctx, x))
	fails(q.Push(ctx, x, x))
	fails(q.PushIf(ctx, queue.Absent, x))
	fails(q.PushWait(ctx, x))
	fails(q.Pop(ctx))
	fails(q.PopN(ctx, 2))
	fails(q.PopWait(ctx))
	fails(q.Peek(ctx))
	fails(q.Len(ctx))
	fails(q.Range(ctx, 0, -1))
	fails(q.IndexOf(ctx, "a"))
	fails(nil, q.Trim(ctx, 1, 0))
	_, _, err := model.PopAny(ctx, t.backend, h)
	fails(nil, err)

	other := model.Handle{Type: h.Type, Key: "{" + h.Key + "} other " + string(h.Type)}
	expect.OK(t)(other.Open(t.backend).PushIf(t.ctx, queue.KeyMissing, x))
	for _, wait := range []bool{false, true} {
		fails(h.Move(ctx, t.backend, other, wait))
		fails(other.Move(ctx, t.backend, h, wait))
	}
	expect.Slice(t, x)(other.Open(t.backend).Range(t.ctx, 0, -1))

	switch h.Type {
	case model.Priority:
		p := queue.NewPriority(t.backend, h.Key, h.Limit)
		fails(p.Remove(ctx, "a"))
		fails(p.RangeByScore(ctx, 0, 1))
	case model.Queue:
		fails(queue.New(t.backend, h.Key, h.Limit).Remove(ctx, "a", 0))
	}
}

// refusesAll is refusesElements for the calls on the key as well.
func (t *suite) refusesAll(ctx context.Context, h model.Handle, want error) {
	t.Helper()
	plain := model.Handle{Type: h.Type, Key: h.Key}.Open(t.backend)
	expect.OK(t)(plain.Push(t.ctx, item("a", 0)))
	t.refusesElements(ctx, h, want)
	q, fails := h.Open(t.backend), expect.Error(t, want)
	fails(q.Delete(ctx))
	fails(q.Expire(ctx, 0))
	fails(q.ExpireAt(ctx, time.Time{}))
	fails(q.Persist(ctx))
	fails(q.TTL(ctx))
	expect.Slice(t, item("a", 0))(plain.PopN(t.ctx, 9))
}

func wrongType(t *suite) {
	t.list("list", "a")
	t.sorted("sorted", item("a", 1))
	for _, typ := range model.Types {
		h := model.Handle{Type: typ, Key: "sorted"}
		if typ == model.Priority {
			h.Key = "list"
		}
		t.refusesElements(t.ctx, h, queue.ErrWrongType)
	}
	t.holds("list", "a")
	t.holdsItems("sorted", item("a", 1))
	expect.Value(t, true)(queue.New(t.backend, "sorted").Delete(t.ctx))
}

func badLimits(t *suite) {
	for _, typ := range model.Types {
		for _, limit := range []queue.Limit{queue.Cap(0), queue.Overflow(-1), {Policy: 9, Len: 1}} {
			t.refusesAll(t.ctx, model.Handle{Type: typ, Key: "q", Limit: limit}, queue.ErrInvalid)
		}
	}
	t.refusesAll(t.ctx, model.Handle{Type: model.Stack, Key: "q", Limit: queue.Overflow(1)}, queue.ErrInvalid)
	expect.Error(t, queue.ErrInvalid)(queue.New(t.backend, "q", queue.Cap(1), queue.Overflow(1)).Push(t.ctx, "a"))
}

func endedContext(t *suite) {
	ended, cancel := context.WithCancel(t.ctx)
	cancel()
	for _, typ := range model.Types {
		t.refusesAll(ended, model.Handle{Type: typ, Key: "q"}, context.Canceled)
	}
}

func badArguments(t *suite) {
	q, p := t.list("q", "a"), t.sorted("p", item("a", 1))
	invalid, nan := expect.Error(t, queue.ErrInvalid), expect.Error(t, queue.ErrNaN)
	invalid(q.PopN(t.ctx, -1))
	invalid(p.PopN(t.ctx, -1))
	invalid(q.PushIf(t.ctx, queue.Cond(9), "b"))
	invalid(p.PushIf(t.ctx, queue.Cond(9), item("b", 1)))
	invalid(q.Move(t.ctx, nil))
	invalid(p.MoveWait(t.ctx, nil))
	for _, queues := range [][]*queue.Queue{{}, {nil}, {q, nil}} {
		_, _, err := queue.PopAny(t.ctx, queues...)
		invalid(nil, err)
	}
	nan(p.Push(t.ctx, item("b", 2), item("a", math.NaN())))
	nan(queue.NewPriority(t.backend, "p", queue.Cap(1)).PushWait(t.ctx, item("b", math.NaN())))
	nan(p.RangeByScore(t.ctx, math.NaN(), 1))
	nan(p.RangeByScore(t.ctx, 1, math.NaN()))
	t.holds("q", "a")
	t.holdsItems("p", item("a", 1))
}

func tooLarge(t *suite) {
	huge, fails := strings.Repeat("x", queue.MaxValueSize+1), expect.Error(t, queue.ErrTooLarge)
	for _, typ := range kinds {
		h := model.Handle{Type: typ, Key: huge[:queue.MaxKeySize], Limit: queue.Cap(2)}
		long := model.Handle{Type: typ, Key: huge[:queue.MaxKeySize+1]}
		q := h.Open(t.backend)
		fails(q.Push(t.ctx, item(huge, 0)))
		fails(q.Push(t.ctx, item("fits", 0), item(huge, 0)))
		fails(q.PushWait(t.ctx, item(huge, 0)))
		fails(long.Open(t.backend).Push(t.ctx, item("a", 0)))
		expect.OK(t)(q.Push(t.ctx, item("a", 0)))
		fails(h.Move(t.ctx, t.backend, long, false))
		t.reopen()
		expect.Slice(t, item("a", 0))(h.Open(t.backend).PopN(t.ctx, 9))
	}
}
