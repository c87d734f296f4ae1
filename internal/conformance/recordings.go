package conformance

import (
	"errors"
	"fmt"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

// recordings plays all the cases side by side, each on its own key, so that one
// reopen falls between two steps of every case.
func recordings(t *suite) {
	cases, err := Cases()
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	key := func(i int) string { return fmt.Sprint("line ", i+1) }
	longest := 0
	for i, c := range cases {
		if longest = max(longest, len(c.Steps)); c.Type == "priority" {
			t.sorted(key(i), c.Start...)
		} else {
			t.list(key(i), model.Values(c.Start)...)
		}
	}
	for n := range longest {
		t.reopen()
		for i, c := range cases {
			if n < len(c.Steps) {
				t.play(c.Handle(key(i), c.Steps[n]), n, c.Steps[n])
			}
		}
	}
}

func (t *suite) play(h model.Handle, n int, s Step) {
	defer func() {
		if t.Failed() {
			t.Logf("in step %d on %v: %+v", n+1, h, s)
		}
	}()
	q := h.Open(t.backend)
	expect.Value(t, s.Want)(t.call(q, s))
	expect.Slice(t, s.After...)(q.Range(t.ctx, 0, -1))
	expect.Value(t, len(s.After))(q.Len(t.ctx))
}

func (t *suite) call(q model.Methods[queue.Item], s Step) (r Result, err error) {
	var pushed queue.Pushed[queue.Item]
	switch {
	case s.Op == "pop":
		r.Values, err = q.PopN(t.ctx, s.N)
	case s.Op == "index":
		r.Indexes, err = q.IndexOf(t.ctx, s.Members...)
	case s.Cond() == queue.Always:
		pushed, err = q.Push(t.ctx, s.Values...)
	default:
		pushed, err = q.PushIf(t.ctx, s.Cond(), s.Values...)
	}
	switch {
	case errors.Is(err, queue.ErrNoRoom):
		return Result{Error: "no-room"}, nil
	case errors.Is(err, queue.ErrFull):
		return Result{Error: "full"}, nil
	}
	r.Len, r.Accepted, r.Evicted = pushed.Len, pushed.Accepted, pushed.Evicted
	return r, err
}
