package engine_test

import (
	"flag"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
)

var seeds = flag.Uint64("seeds", 4, "how many streams of operations each model test runs")

// eachSeed runs test with each seed, in a bubble. Odd seeds keep to small values,
// which get through more of the corner cases of short keys.
func eachSeed(t *testing.T, test func(t *testing.T, m *model.Model, ops *model.Generator)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config := model.Config{Sleep: time.Sleep, Updates: true, Small: seed%2 == 1}
				test(t, model.New(time.Now), model.NewGenerator(seed, config))
			})
		})
	}
}

// follow holds db to the model for some steps.
func follow(t *testing.T, db *engine.DB, m *model.Model, ops *model.Generator, steps int) {
	t.Helper()
	for range steps {
		if err := ops.Next(m).Check(t.Context(), m, db); err != nil {
			t.Fatal(err)
		}
	}
	if err := m.Compare(t.Context(), db); err != nil {
		t.Fatal(err)
	}
}

func TestModelInMemory(t *testing.T) {
	eachSeed(t, func(t *testing.T, m *model.Model, ops *model.Generator) {
		db := inMemory(t)
		for range 200 {
			follow(t, db, m, ops, 25)
		}
	})
}

func TestModelAcrossCheckpointsAndRestarts(t *testing.T) {
	eachSeed(t, func(t *testing.T, m *model.Model, ops *model.Generator) {
		storage := newFakeStorage()
		for life := range 42 {
			config := engine.Config{CheckpointBytes: []int{1, 4 << 10, 1 << 30}[life%3]}
			if life%7 == 0 {
				config.SyncEvery = 30 * time.Millisecond
			}
			db := storage.open(t, config)
			follow(t, db, m, ops, 0)
			follow(t, db, m, ops, 100)
			expect.Is(t, db.Sync(t.Context()), nil)

			crashed := storage.clone()
			expect.Is(t, db.Close(), nil)
			if life%2 == 0 {
				storage = crashed
			}
		}
		if storage.checkpoints < 42 {
			t.Errorf("only %d checkpoints were written", storage.checkpoints)
		}
	})
}
