package engine_test

import (
	"context"
	"fmt"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A job is acknowledged and the next stage put in one step, so a crash can neither
// lose that stage nor put it twice.
func ExampleTx_Jobs() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()
	resize := queue.NewJobs(db, "resize")
	if _, err := resize.Put(ctx, "cat.png"); err != nil {
		panic(err)
	}
	job, err := resize.Reserve(ctx)
	if err != nil {
		panic(err)
	}

	err = db.Update(ctx, func(tx *engine.Tx) error {
		if err := tx.Jobs("resize").Settle(job.Receipt, queue.Verdict{Action: queue.Ack}); err != nil {
			return err
		}
		_, err := tx.Jobs("upload").Put(queue.JobSpec{Body: "small " + job.Body})
		return err
	})
	if err != nil {
		panic(err)
	}
	next, err := queue.NewJobs(db, "upload").Reserve(ctx)
	fmt.Println(next.Body, err)
	// Output: small cat.png <nil>
}
