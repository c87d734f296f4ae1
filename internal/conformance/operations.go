package conformance

import (
	"math"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

func ends(t *suite) {
	a, b := queue.Item{Value: "\x00\xff\r\n"}, queue.Item{Value: "é"}
	for typ, next := range map[model.Type]queue.Item{
		model.Queue: a, model.Stack: b, model.DequeFront: b, model.DequeBack: b, model.Priority: a,
	} {
		q := model.Handle{Type: typ, Key: string(typ)}.Open(t.backend)
		expect.Error(t, queue.ErrEmpty)(q.Pop(t.ctx))
		expect.Error(t, queue.ErrEmpty)(q.Peek(t.ctx))
		expect.Value(t, queue.Pushed[queue.Item]{})(q.Push(t.ctx))
		expect.Value(t, queue.NoKey)(q.TTL(t.ctx))

		expect.Value(t, queue.Pushed[queue.Item]{Len: 2, Accepted: true})(q.Push(t.ctx, a, b))
		expect.Slice[queue.Item](t)(q.PopN(t.ctx, 0))
		expect.Value(t, next)(q.Peek(t.ctx))
		expect.Value(t, next)(q.Pop(t.ctx))
		expect.Value(t, 1)(q.Len(t.ctx))
		expect.OK(t)(q.PopN(t.ctx, math.MaxInt))
		expect.Value(t, false)(q.Delete(t.ctx))
	}
}

func deque(t *suite) {
	d := queue.NewDeque(t.backend, "d")
	expect.OK(t)(d.PushFront(t.ctx, "2", "1"))
	expect.OK(t)(d.PushBack(t.ctx, "3", "4"))
	expect.OK(t)(d.PushFrontIf(t.ctx, queue.Absent, "4", "0", "0"))
	expect.OK(t)(d.PushBackIf(t.ctx, queue.Absent, "5", "0"))
	expect.OK(t)(d.PushFrontWait(t.ctx, "first"))
	expect.OK(t)(d.PushBackWait(t.ctx, "x", "x", "last"))
	expect.Value(t, 2)(d.Remove(t.ctx, "x", 0))
	expect.Slice(t, "first", "0", "1", "2", "3", "4", "5", "last")(d.Range(t.ctx, 0, -1))

	expect.Value(t, "first")(d.PeekFront(t.ctx))
	expect.Value(t, "last")(d.PeekBack(t.ctx))
	expect.Value(t, "first")(d.PopFrontWait(t.ctx))
	expect.Value(t, "last")(d.PopBackWait(t.ctx))
	expect.Value(t, "0")(d.PopFront(t.ctx))
	expect.Value(t, "5")(d.PopBack(t.ctx))
	expect.Slice(t, "1", "2")(d.PopFrontN(t.ctx, 2))
	expect.Slice(t, "4", "3")(d.PopBackN(t.ctx, 9))
}

func ranges(t *suite) {
	all := model.Items("a", "b", "c", "d")
	for _, c := range []struct {
		start, stop int
		want        []queue.Item
	}{
		{0, -1, all}, {1, 2, all[1:3]}, {-2, -1, all[2:]}, {3, 3, all[3:]}, {-9, 0, all[:1]}, {2, 9, all[2:]},
		{math.MinInt, math.MaxInt, all}, {2, 1, nil}, {4, 9, nil}, {0, -5, nil},
	} {
		for _, typ := range kinds {
			q := model.Handle{Type: typ, Key: "q"}.Open(t.backend)
			expect.OK(t)(q.Push(t.ctx, all...))
			expect.Slice(t, c.want...)(q.Range(t.ctx, c.start, c.stop))
			expect.Is(t, q.Trim(t.ctx, c.start, c.stop), nil)
			expect.Slice(t, c.want...)(q.Range(t.ctx, 0, -1))
			expect.Value(t, len(c.want) > 0)(q.Delete(t.ctx))
		}
	}
}

func scores(t *suite) {
	inf := math.Inf(1)
	all := []queue.Item{
		item("lowest", -inf), item("10", 0), item("9", 0), item("tiny", math.SmallestNonzeroFloat64),
		item("sum", math.Nextafter(0.3, 1)), item("huge", math.MaxFloat64), item("highest", inf),
	}
	t.sorted("p", item("9", 5), item("lowest", inf))
	t.sorted("p", all...)
	t.sorted("p", item("9", math.Copysign(0, -1)))
	t.reopen()

	p := queue.NewPriority(t.backend, "p")
	expect.Slice(t, all...)(p.RangeByScore(t.ctx, -inf, inf))
	expect.Slice(t, all[1:3]...)(p.RangeByScore(t.ctx, 0, 0))
	expect.Slice(t, all[4:]...)(p.RangeByScore(t.ctx, 0.3, inf))
	expect.Slice[queue.Item](t)(p.RangeByScore(t.ctx, 1, -1))
	expect.Slice(t, 2, -1, 0, 2)(p.IndexOf(t.ctx, "9", "none", "lowest", "9"))
}

func removal(t *suite) {
	q := t.list("q", "x", "1", "x", "2", "x", "3", "x", "x")
	expect.Value(t, 1)(q.Remove(t.ctx, "x", 1))
	expect.Value(t, 2)(q.Remove(t.ctx, "x", -2))
	t.holds("q", "1", "x", "2", "x", "3")
	expect.Value(t, 2)(q.Remove(t.ctx, "x", 0))
	expect.Value(t, 0)(q.Remove(t.ctx, "x", 0))
	expect.Value(t, 1)(q.Remove(t.ctx, "1", math.MinInt))
	expect.Value(t, 1)(q.Remove(t.ctx, "2", math.MaxInt))
	t.holds("q", "3")

	p := t.sorted("p", item("a", 1), item("b", 2), item("c", 3))
	expect.Value(t, 2)(p.Remove(t.ctx, "c", "none", "a", "a"))
	expect.Value(t, 0)(p.Remove(t.ctx))
	t.holdsItems("p", item("b", 2))
}

func moves(t *suite) {
	type moved = queue.Moved[string]
	from, to := t.list("{t}from", "a", "b", "c"), t.list("{t}to", "x")
	expect.Error(t, queue.ErrEmpty)(t.list("{t}none").Move(t.ctx, to))
	expect.Error(t, queue.ErrFull)(from.Move(t.ctx, queue.New(t.backend, "{t}to", queue.Cap(1))))
	expect.Value(t, moved{Value: "a"})(from.Move(t.ctx, to))
	expect.Value(t, moved{Value: "b", Evicted: []string{"x"}})(from.Move(t.ctx, queue.New(t.backend, "{t}to", queue.Overflow(2))))
	expect.Value(t, moved{Value: "c"})(from.Move(t.ctx, queue.NewStack(t.backend, "{t}to")))
	t.holds("{t}from")
	t.holds("{t}to", "c", "a", "b")

	full := queue.New(t.backend, "{t}to", queue.Cap(3))
	expect.Value(t, moved{Value: "c"})(full.Move(t.ctx, full))
	t.holds("{t}to", "a", "b", "c")

	p := t.sorted("{t}p", item("a", 1), item("b", 2))
	t.sorted("{t}o", item("z", 9))
	expect.Error(t, queue.ErrFull)(p.Move(t.ctx, queue.NewPriority(t.backend, "{t}o", queue.Cap(1))))
	expect.Value(t, queue.Moved[queue.Item]{Value: item("a", 1), Evicted: []queue.Item{item("z", 9)}})(
		p.Move(t.ctx, queue.NewPriority(t.backend, "{t}o", queue.Overflow(1))))
	expect.Value(t, queue.Moved[queue.Item]{Value: item("b", 2)})(p.Move(t.ctx, p))
	t.holdsItems("{t}p", item("b", 2))
	t.holdsItems("{t}o", item("a", 1))
}

func deadlines(t *suite) {
	q := t.list("q")
	hasLeft := func(hours time.Duration) {
		t.Helper()
		ttl, err := q.TTL(t.ctx)
		expect.Value(t, hours)(ttl.Round(time.Hour), err)
	}
	expect.Value(t, false)(q.Expire(t.ctx, time.Hour))
	t.list("q", "a")
	expect.Value(t, queue.NoExpiry)(q.TTL(t.ctx))
	expect.Value(t, false)(q.Persist(t.ctx))

	expect.Value(t, true)(q.Expire(t.ctx, time.Hour))
	expect.OK(t)(q.Move(t.ctx, q))
	t.reopen()
	q = t.list("q", "b")
	hasLeft(time.Hour)
	expect.Value(t, true)(q.ExpireAt(t.ctx, time.Now().Add(5*time.Hour)))
	hasLeft(5 * time.Hour)
	expect.Value(t, true)(q.Persist(t.ctx))
	expect.Value(t, queue.NoExpiry)(q.TTL(t.ctx))

	// The deadline goes with the last element.
	expect.Value(t, true)(q.Expire(t.ctx, math.MaxInt64))
	expect.Slice(t, "a", "b")(q.PopN(t.ctx, 2))
	expect.Value(t, queue.NoKey)(q.TTL(t.ctx))
	expect.Value(t, queue.NoExpiry)(t.list("q", "c").TTL(t.ctx))

	for _, ttl := range []time.Duration{0, -1, math.MinInt64} {
		expect.Value(t, true)(t.list("q", "d").Expire(t.ctx, ttl))
		t.holds("q")
	}
	expect.Value(t, true)(t.list("q", "e").ExpireAt(t.ctx, time.Time{}))
	t.holds("q")
}

// expiry learns when the key has gone from a push that waits for its room.
func expiry(t *suite) {
	expect.Value(t, true)(t.list("q", "old").Expire(t.ctx, 10*time.Millisecond))
	q := queue.New(t.backend, "q", queue.Cap(1))
	expect.OK(t)(q.PushWait(t.ctx, "new"))
	expect.Value(t, queue.NoExpiry)(q.TTL(t.ctx))
	t.reopen()
	t.holds("q", "new")
}
