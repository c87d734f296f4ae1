package persist

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// TestLongSearchDoesNotHoldUpOthers has another queue used in the middle of each
// search's reads, which would deadlock if the writer were doing them.
func TestLongSearchDoesNotHoldUpOthers(t *testing.T) {
	t.Parallel()
	const n = 12_000
	var countdown atomic.Int64
	var meanwhile func()
	db := mustOpen(t, "db", ListCache(1), on(errorfs.Wrap(pagedStore(t, n), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileReadAt && countdown.Add(-1) == 0 {
			meanwhile()
		}
		return nil
	}))))
	q, last := queue.New(db, "q"), numbered(n-1, 1000)
	during := func(fn func()) {
		if countdown.Load() > 0 {
			t.Fatal("the last search read too little")
		}
		meanwhile = fn
		countdown.Store(150)
	}

	during(func() { expect.OK(t)(q.PopN(background, 10)) })
	expect.Slice(t, n-11, -1)(q.IndexOf(background, last, "absent"))

	during(func() { expect.OK(t)(q.Push(background, "new")) })
	expect.Value(t, queue.Pushed[string]{Len: n - 9})(q.PushIf(background, queue.Absent, "new"))

	ctx, cancel := context.WithCancel(background)
	during(cancel)
	expect.Error(t, context.Canceled)(q.Remove(ctx, last, 0))

	during(func() { expect.OK(t)(q.Push(background, last)) })
	expect.Value(t, 2)(q.Remove(background, last, 0))

	during(func() { go db.Close() })
	_, err := q.IndexOf(background, "absent")
	if err != nil {
		wantError(t, err, queue.ErrClosed)
	}
}
