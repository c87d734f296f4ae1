package engine_test

import (
	"cmp"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// The layout of a job queue is part of the stored format. These are the keys of one in
// format 1, with a job in each state, which every later version must read.
func TestStoredJobs(t *testing.T) {
	const prefix, delayed, leased, dead = "jobs:{m}:", "0000000000000002", "0000000000000003-dhokiv688mr6v", "0000000000000004"
	ctx, db := t.Context(), inMemory(t)
	expect.Is(t, db.Update(ctx, func(tx *engine.Tx) error {
		return cmp.Or(
			tx.Set(prefix+"id", "4"),
			errorOf(tx.RPush(prefix+"ready:0", "1 0 0 5 1000 3 0 annready")),
			errorOf(tx.ZAdd(prefix+"priorities", queue.Item{Value: "0"})),
			errorOf(tx.HSet(prefix+"unique", engine.Field{Name: "ann", Value: "1"})),
			errorOf(tx.ZAdd(prefix+"delayed", queue.Item{Value: delayed, Score: 2000})),
			errorOf(tx.ZAdd(prefix+"leased", queue.Item{Value: leased, Score: 3000})),
			errorOf(tx.ZAdd(prefix+"dead", queue.Item{Value: dead, Score: 4000})),
			errorOf(tx.HSet(prefix+"records",
				engine.Field{Name: delayed, Value: "2 0 0 5 2000 0 0 delayed"},
				engine.Field{Name: leased, Value: "3 0 1 5 1000 0 0 leased"},
				engine.Field{Name: dead, Value: "4 0 5 5 4000 0 4 oopsdead"})),
		)
	}), nil)

	jobs := queue.NewJobs(db, "m")
	_, err := jobs.Put(ctx, "twin", queue.Unique("ann"))
	expect.Is(t, err, queue.ErrDuplicate)
	for _, want := range [][]any{{int64(1), "ready", 1}, {int64(2), "delayed", 1}, {int64(3), "leased", 2}} {
		job, err := jobs.TryReserve(ctx)
		expect.Is(t, err, nil)
		expect.Equal(t, []any{job.ID, job.Body, job.Attempt}, want)
	}
	buried, err := jobs.Dead(ctx, 10)
	expect.Is(t, err, nil)
	expect.Equal(t, []any{len(buried), buried[0].Body, buried[0].LastError}, []any{1, "dead", "oops"})
	expect.Value(t, int64(5))(jobs.Put(ctx, "new"))
}
