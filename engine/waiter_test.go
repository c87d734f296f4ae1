package engine_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

type (
	pushed = queue.Pushed[string]
	moved  = queue.Moved[string]
)

func popWait(ctx context.Context, t *testing.T, queues ...*queue.Queue) *expect.Call[string] {
	t.Helper()
	return blocked(t, func() (string, error) {
		_, value, err := queue.PopAny(ctx, queues...)
		return value, err
	})
}

func pushWait(ctx context.Context, t *testing.T, q *queue.Queue, values ...string) *expect.Call[pushed] {
	t.Helper()
	return blocked(t, func() (pushed, error) { return q.PushWait(ctx, values...) })
}

func moveWait(ctx context.Context, t *testing.T, from, to *queue.Queue) *expect.Call[moved] {
	t.Helper()
	return blocked(t, func() (moved, error) { return from.MoveWait(ctx, to) })
}

func TestCancellationRacingPushLosesNothing(t *testing.T) {
	db, ctx := inMemory(t), t.Context()
	q := queue.New(db, "q")
	for i := range 100_000 {
		waitCtx, cancel := context.WithCancel(ctx)
		pop := expect.Go(func() (string, error) { return q.PopWait(waitCtx) })
		for waiting(t, db) == 0 {
			runtime.Gosched()
		}
		if i%2 == 0 {
			go cancel()
		} else {
			cancel()
		}
		for range i % 3 {
			runtime.Gosched()
		}
		expect.OK(t)(q.Push(ctx, "x"))
		if value, err := pop.Result(); errors.Is(err, context.Canceled) {
			expect.Value(t, "x")(q.Pop(ctx))
		} else {
			expect.Value(t, "x")(value, err)
		}
		expect.Error(t, queue.ErrEmpty)(q.Pop(ctx))
	}
}

func TestPopsAndMovesAreServedOldestFirst(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, d := t.Context(), queue.NewDeque(db, "q")
		leaving, leave := context.WithCancel(ctx)
		first := moveWait(ctx, t, d.Front(), queue.New(db, "work"))
		gone := popWait(leaving, t, d.Front())
		second := popWait(ctx, t, queue.New(db, "other"), d.Front())
		third := popWait(ctx, t, d.Back())
		fourth := popWait(ctx, t, d.Front())
		leave()
		expect.Error(t, context.Canceled)(gone.Result())

		filled(t, db, "q", "1", "2", "3")
		expect.Value(t, moved{Value: "1"})(first.Result())
		expect.Value(t, "2")(second.Result())
		expect.Value(t, "3")(third.Result())
		stillWaits(t, fourth)

		filled(t, db, "other", "unclaimed")
		filled(t, db, "q", "4")
		expect.Value(t, "4")(fourth.Result())
		holds(t, db, "other", "unclaimed")
		holds(t, db, "work", "1")
	})
}

func TestPopAnyLeavesAnOlderWaiterItsElement(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, a, b := t.Context(), queue.New(db, "a"), queue.New(db, "b")
		older, younger := popWait(ctx, t, a), popWait(ctx, t, a, b)
		update(t, db, func(tx *engine.Tx) {
			expect.OK(t)(tx.RPush("b", "from b"))
			expect.OK(t)(tx.RPush("a", "from a"))
		})
		expect.Value(t, "from a")(older.Result())
		expect.Value(t, "from b")(younger.Result())
	})
}

func TestPopAnyKeepsItsPreferenceBehindAnOlderWaiter(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, high, low := t.Context(), queue.New(db, "high"), queue.New(db, "low")
		older, younger := popWait(ctx, t, high), popWait(ctx, t, high, low)
		update(t, db, func(tx *engine.Tx) {
			expect.OK(t)(tx.RPush("low", "low"))
			expect.OK(t)(tx.RPush("high", "high 1", "high 2"))
		})
		expect.Value(t, "high 1")(older.Result())
		expect.Value(t, "high 2")(younger.Result())
	})
}

func TestPushesAreServedOldestFirst(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, q := t.Context(), queue.New(db, "q", queue.Cap(3))
		filled(t, db, "q", "1", "2")
		batch := pushWait(ctx, t, q, "3", "4", "5")
		// These two would fit, but would then keep the batch out for ever.
		single := pushWait(ctx, t, q, "6")
		move := moveWait(ctx, t, filled(t, db, "source", "7"), q)

		for i := 1; i <= 7; i++ {
			expect.Value(t, fmt.Sprint(i))(q.Pop(ctx))
		}
		expect.Value(t, pushed{Len: 3, Accepted: true})(batch.Result())
		expect.Value(t, pushed{Len: 3, Accepted: true})(single.Result())
		expect.Value(t, moved{Value: "7"})(move.Result())
	})
}

func TestCancelledPushMakesWayForTheNext(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		filled(t, db, "q", "1")
		q := queue.New(db, "q", queue.Cap(2))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		batch, single := pushWait(ctx, t, q, "x", "y"), pushWait(t.Context(), t, q, "2")
		expect.Error(t, context.DeadlineExceeded)(batch.Result())
		expect.OK(t)(single.Result())
		holds(t, db, "q", "1", "2")
	})
}

func TestPushWaitsOnlyForItsOwnCap(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, q := t.Context(), filled(t, db, "q", "1", "2", "3")
		tight := pushWait(ctx, t, queue.New(db, "q", queue.Cap(1)), "tight")
		loose := pushWait(ctx, t, queue.New(db, "q", queue.Cap(3)), "loose")
		expect.OK(t)(q.Pop(ctx))
		expect.OK(t)(loose.Result())
		stillWaits(t, tight)
		expect.Slice(t, "2", "3", "loose")(q.PopN(ctx, 3))
		expect.OK(t)(tight.Result())
	})
}

func TestEveryWayOfMakingRoomServesAPush(t *testing.T) {
	for name, makeRoom := range map[string]func(*engine.Tx) error{
		"trim":   func(tx *engine.Tx) error { return tx.LTrim("q", 1, 0) },
		"rename": func(tx *engine.Tx) error { return tx.Rename("q", "elsewhere") },
		"flush":  (*engine.Tx).FlushAll,
		"remove": func(tx *engine.Tx) error { return errorOf(tx.LRem("q", "old", 0)) },
		"delete": func(tx *engine.Tx) error { return errorOf(tx.Del("q")) },
		"expire": func(tx *engine.Tx) error { return errorOf(tx.Expire("q", time.Hour)) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, db *engine.DB) {
				filled(t, db, "q", "old")
				push := pushWait(t.Context(), t, queue.New(db, "q", queue.Cap(1)), "new")
				expect.Is(t, db.Update(t.Context(), makeRoom), nil)
				expect.OK(t)(push.Result())
				holds(t, db, "q", "new")
			})
		})
	}
}

func TestRenameAndCopyServePops(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		filled(t, db, "staged", "x")
		a, b := popWait(t.Context(), t, queue.New(db, "a")), popWait(t.Context(), t, queue.New(db, "b"))
		update(t, db, func(tx *engine.Tx) {
			expect.OK(t)(tx.Copy("staged", "a", false))
			expect.Is(t, tx.Rename("staged", "b"), nil)
		})
		expect.Value(t, "x")(a.Result())
		expect.Value(t, "x")(b.Result())
	})
}

func TestMoveKeepsItsAgeFromElementToRoom(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, from, to := t.Context(), queue.New(db, "from"), queue.New(db, "to", queue.Cap(1))
		filled(t, db, "to", "1")
		move, push := moveWait(ctx, t, from, to), pushWait(ctx, t, to, "3")

		// A move that has no room does not keep the element from a younger pop.
		pop := popWait(ctx, t, from)
		filled(t, db, "from", "popped", "2")
		expect.Value(t, "popped")(pop.Result())

		for _, want := range []string{"1", "2", "3"} {
			expect.Value(t, want)(to.Pop(ctx))
		}
		expect.Value(t, moved{Value: "2"})(move.Result())
		expect.OK(t)(push.Result())
	})
}

func TestOnePushRunsDownAChainOfMoves(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		const links = 200
		stage := func(i int) *queue.Queue { return queue.New(db, fmt.Sprint(i), queue.Cap(1)) }
		for i := range links {
			moveWait(t.Context(), t, stage(links-1-i), stage(links-i))
		}
		filled(t, db, "0", "x")
		holds(t, db, fmt.Sprint(links), "x")
		expect.Equal(t, waiting(t, db), 0)
	})
}

func TestWaitersSeeOnlyWhatATransactionLeaves(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, q := t.Context(), queue.New(db, "q")
		pop := popWait(ctx, t, q)
		expect.Is(t, db.Update(ctx, func(tx *engine.Tx) error {
			expect.OK(t)(tx.RPush("q", "rolled back"))
			return errBroken
		}), errBroken)
		update(t, db, func(tx *engine.Tx) {
			expect.OK(t)(tx.RPush("q", "taken back"))
			expect.Value(t, "taken back")(tx.LPop("q"))
		})
		update(t, db, func(tx *engine.Tx) {
			expect.Is(t, tx.Select(1), nil)
			expect.OK(t)(tx.RPush("q", "in another database"))
		})
		stillWaits(t, pop)

		update(t, db, func(tx *engine.Tx) {
			expect.OK(t)(tx.LPush("q", "pushed first"))
			expect.OK(t)(tx.LPush("q", "outermost"))
		})
		expect.Value(t, "outermost")(pop.Result())
	})
}

func TestWaitersAndTheWrongKind(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, q, p := t.Context(), queue.New(db, "q"), queue.NewPriority(db, "q")

		// As in Redis, a pop outlasts another kind of value on its key.
		pop, move := popWait(ctx, t, q), moveWait(ctx, t, queue.New(db, "from"), q)
		expect.OK(t)(p.Push(ctx, queue.Item{Value: "item"}))
		stillWaits(t, pop)
		_, _, err := queue.PopAny(ctx, q, filled(t, db, "other", "x"))
		expect.Is(t, err, queue.ErrWrongType)

		filled(t, db, "from", "stays")
		expect.Error(t, queue.ErrWrongType)(move.Result())
		holds(t, db, "from", "stays")

		expect.OK(t)(p.Pop(ctx))
		filled(t, db, "q", "1", "2")
		expect.Value(t, "1")(pop.Result())

		push := pushWait(ctx, t, queue.New(db, "q", queue.Cap(1)), "3")
		update(t, db, func(tx *engine.Tx) { expect.Is(t, tx.Set("q", "text"), nil) })
		expect.Error(t, queue.ErrWrongType)(push.Result())
	})
}

func TestRotationRacingExpiry(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx, d := t.Context(), queue.NewDeque(db, "q")
		move := moveWait(ctx, t, d.Back(), d.Front())
		pushExpiring := func(ttl time.Duration) {
			update(t, db, func(tx *engine.Tx) {
				expect.OK(t)(tx.RPush("q", "x"))
				expect.OK(t)(tx.Expire("q", ttl))
				time.Sleep(time.Second) // the transaction's time stands still
			})
		}
		pushExpiring(0)
		stillWaits(t, move)
		pushExpiring(time.Millisecond)
		expect.Value(t, moved{Value: "x"})(move.Result())
		holds(t, db, "q")
	})
}

func TestWaiterOutlastsTheSweepOfEmptyKeys(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		pop := popWait(t.Context(), t, queue.New(db, "q"))
		for i := range 2000 {
			expect.OK(t)(filled(t, db, fmt.Sprint(i), "x").Pop(t.Context()))
		}
		filled(t, db, "q", "x")
		expect.Value(t, "x")(pop.Result())
	})
}

// Whatever happens, a call that could succeed waits only behind an older one
// that needs room.
func TestNoWaiterIsForgotten(t *testing.T) {
	type wait struct {
		op     model.Op
		call   *expect.Call[any]
		cancel func()
	}
	for seed := range *seeds {
		inBubble(t, func(t *testing.T, db *engine.DB) {
			ops := model.NewGenerator(seed, model.Config{Sleep: time.Sleep, Updates: true, Small: true, Blocking: true})
			var waits []wait
			for range 3000 {
				synctest.Wait()
				m, err := model.Read(t.Context(), db, time.Now)
				expect.Is(t, err, nil)
				waits = slices.DeleteFunc(waits, func(w wait) bool { return w.call.Returned() })
				expect.Equal(t, waiting(t, db), len(waits))
				for _, w := range waits {
					err := w.op.Apply(m.Clone()).Err
					if errors.Is(err, queue.ErrFull) {
						break
					}
					if err == nil {
						t.Fatalf("with seed %d, %v still waits", seed, w.op)
					}
				}

				if len(waits) > 6 {
					waits[0].cancel()
				}
				op := ops.Next(m)
				ctx, cancel := context.WithCancel(t.Context())
				waits = append(waits, wait{op, expect.Go(func() (any, error) { return op.Run(ctx, db), nil }), cancel})
			}
		})
	}
}
