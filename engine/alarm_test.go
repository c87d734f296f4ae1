package engine_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

// keysAfter lets time pass, and counts the keys without touching any.
func keysAfter(t *testing.T, db *engine.DB, d time.Duration) int {
	t.Helper()
	time.Sleep(d)
	synctest.Wait()
	return stats(t, db).Keys[0]
}

func TestExpiredKeysGoAwayUntouched(t *testing.T) {
	inBubble(t, func(t *testing.T, db *engine.DB) {
		ctx := t.Context()
		expect.OK(t)(filled(t, db, "late", "x").Expire(ctx, 24*time.Hour))
		for i := range 5000 { // more than one turn deletes
			expect.OK(t)(filled(t, db, fmt.Sprint(i), "x").Expire(ctx, time.Second))
		}
		reprieved := filled(t, db, "reprieved", "x")
		expect.OK(t)(reprieved.Expire(ctx, time.Millisecond))
		expect.OK(t)(reprieved.Persist(ctx))

		expect.Equal(t, keysAfter(t, db, time.Second-time.Millisecond), 5002)
		expect.Equal(t, keysAfter(t, db, time.Millisecond), 2)
		expect.Equal(t, keysAfter(t, db, 24*time.Hour-time.Second), 1)
	})
}

func TestKeyIsGoneAtItsDeadlineBeforeTheTimerFires(t *testing.T) {
	var clock model.Clock
	db := newFakeStorage().open(t, engine.Config{Clock: clock.Now})
	q := filled(t, db, "q", "x")
	expect.OK(t)(q.Expire(t.Context(), time.Hour))
	clock.Advance(time.Hour - time.Millisecond)
	expect.Value(t, time.Millisecond)(q.TTL(t.Context()))
	clock.Advance(time.Millisecond)
	expect.Error(t, queue.ErrEmpty)(q.Pop(t.Context()))
}

func TestDeadlinesSurviveARestart(t *testing.T) {
	for _, crash := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			storage := newFakeStorage()
			db := storage.open(t, engine.Config{})
			expect.OK(t)(filled(t, db, "while down", "x").Expire(t.Context(), time.Minute))
			expect.OK(t)(filled(t, db, "once up", "x").Expire(t.Context(), time.Hour))
			if crash {
				storage = storage.clone()
			}
			expect.Is(t, db.Close(), nil)

			time.Sleep(20 * time.Minute)
			db = storage.open(t, engine.Config{})
			expect.Equal(t, keysAfter(t, db, 0), 1)
			expect.Value(t, 40*time.Minute)(queue.New(db, "once up").TTL(t.Context()))
			expect.Equal(t, keysAfter(t, db, 40*time.Minute), 0)
		})
	}
}

func TestExpiredKeyStaysGoneWhenTheClockGoesBack(t *testing.T) {
	var clock model.Clock
	storage, config := newFakeStorage(), engine.Config{Clock: clock.Now}
	db := storage.open(t, config)
	expect.OK(t)(filled(t, db, "q", "x").Expire(t.Context(), time.Hour))
	clock.Advance(time.Hour)
	holds(t, db, "q")
	clock.Advance(-time.Hour)
	holds(t, storage.clone().open(t, config), "q")
}
