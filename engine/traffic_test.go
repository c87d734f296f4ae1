package engine_test

import (
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

func flowsOf(t *testing.T, db *engine.DB) (flows []engine.Flow) {
	t.Helper()
	expect.Is(t, db.Update(t.Context(), func(tx *engine.Tx) (err error) {
		flows, err = tx.Flows()
		return err
	}), nil)
	return flows
}

func TestFlowsFollowTheBusyKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, db := t.Context(), engine.New()
		defer db.Close()
		pass := func(key string) {
			expect.OK(t)(queue.New(db, key).Push(ctx, "a", "b", "c"))
			expect.OK(t)(queue.New(db, key).Pop(ctx))
			expect.OK(t)(queue.New(db, key).PopN(ctx, 5))
		}
		pass("before")
		expect.Equal(t, flowsOf(t, db), nil)

		ranked := queue.NewPriority(db, "ranked")
		expect.OK(t)(ranked.Push(ctx, queue.Item{Value: "a"}, queue.Item{Value: "b"}, queue.Item{Value: "a", Score: 1}))
		expect.OK(t)(ranked.Pop(ctx))
		pass("empty")
		for i := range 2 * engine.MaxFlows {
			pass(strconv.Itoa(i))
		}
		pass("empty")
		flows := flowsOf(t, db)
		expect.Equal(t, len(flows), engine.MaxFlows)
		expect.Equal(t, flows[:2], []engine.Flow{
			{Key: "ranked", Kind: engine.SortedSet, Len: 1, Traffic: engine.Traffic{In: 2, Out: 1}},
			{Key: "empty", Kind: engine.List, Traffic: engine.Traffic{In: 6, Out: 6}},
		})

		time.Sleep(10 * time.Second)
		flowsOf(t, db)
		pass("late")
		expect.Equal(t, slices.ContainsFunc(flowsOf(t, db), func(f engine.Flow) bool { return f.Key == "late" }), true)
		time.Sleep(time.Hour)
		expect.Equal(t, flowsOf(t, db), nil)
	})
}
