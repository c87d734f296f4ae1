package engine_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/model"
)

var specification = porcupine.Model{
	Init: func() any { return model.New(new(model.Clock).Now) },
	Step: func(state, op, outcome any) (bool, any) {
		m := state.(*model.Model).Clone()
		return op.(model.Op).Apply(m).Equal(outcome.(model.Outcome)), m
	},
	Equal: func(a, b any) bool { return a.(*model.Model).Equal(b.(*model.Model)) },
}

// record runs clients at once, and returns what each saw. A wait gives up only
// when all are blocked, and is then left out: it must have changed nothing.
func record(t *testing.T, db *engine.DB, seed uint64) []porcupine.Operation {
	const clients, calls = 5, 40
	histories := make([][]porcupine.Operation, clients)
	var ticks atomic.Int64
	var wg sync.WaitGroup
	for client := range clients {
		wg.Go(func() {
			ops := model.NewGenerator(seed*clients+uint64(client), model.Config{Updates: true, Small: true, Blocking: true})
			nothing := model.New(new(model.Clock).Now)
			for range calls {
				op := ops.Next(nothing)
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				called := ticks.Add(1)
				runtime.Gosched() // so that calls overlap even on one core
				outcome := op.Run(ctx, db)
				returned := ticks.Add(1)
				if cancel(); !errors.Is(outcome.Err, context.DeadlineExceeded) {
					histories[client] = append(histories[client],
						porcupine.Operation{ClientId: client, Input: op, Call: called, Output: outcome, Return: returned})
				}
			}
		})
	}
	wg.Wait()
	return slices.Concat(histories...)
}

func TestConcurrentHistoriesAreLinearizable(t *testing.T) {
	for name, config := range map[string]engine.Config{
		"default":   {CheckpointBytes: 512},
		"SyncEvery": {CheckpointBytes: 512, SyncEvery: time.Millisecond},
	} {
		for seed := range 25 * *seeds {
			t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
				var history []porcupine.Operation
				synctest.Test(t, func(t *testing.T) {
					config.Clock = new(model.Clock).Now
					history = record(t, newFakeStorage().open(t, config), seed)
				})
				if result := porcupine.CheckOperationsTimeout(specification, history, time.Minute); result != porcupine.Ok {
					explain(t, history)
					t.Fatalf("the history is %s", result)
				}
			})
		}
	}
}

// explain logs the end of the longest order that works, and the calls that come next.
func explain(t *testing.T, history []porcupine.Operation) {
	_, info := porcupine.CheckOperationsVerbose(specification, history, time.Minute)
	var longest []porcupine.Operation
	for _, order := range info.PartialLinearizationsOperations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	rest := slices.DeleteFunc(slices.Clone(history), func(op porcupine.Operation) bool {
		return slices.ContainsFunc(longest, func(done porcupine.Operation) bool { return done.Call == op.Call })
	})
	slices.SortFunc(rest, func(a, b porcupine.Operation) int { return int(a.Return - b.Return) })
	m := specification.Init().(*model.Model)
	for i, op := range longest {
		if op.Input.(model.Op).Apply(m); i >= len(longest)-8 {
			t.Logf("from %d to %d: %v returned %v", op.Call, op.Return, op.Input, op.Output)
		}
	}
	for _, op := range rest[:min(len(rest), 1)] {
		t.Logf("stuck from %d to %d: %v returned %v, want %v", op.Call, op.Return, op.Input, op.Output, op.Input.(model.Op).Apply(m))
	}
}
