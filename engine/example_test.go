package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

func ExampleNew() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	pushed, err := queue.New(db, "mail").Push(ctx, "ann", "bob")
	fmt.Println(pushed.Len, err)
	// Output: 2 <nil>
}

// An order goes to both queues or to neither.
func ExampleDB_Update() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	for _, order := range []string{"first", "second"} {
		err := db.Update(ctx, func(tx *engine.Tx) error {
			if _, err := tx.RPush("billing", order); err != nil {
				return err
			}
			_, err := tx.Push(queue.Target{Key: "shipping", End: queue.Back, Limit: queue.Cap(1)}, queue.Always, order)
			return err
		})
		fmt.Println(order, err)
	}
	fmt.Println(queue.New(db, "billing").Range(ctx, 0, -1))
	// Output:
	// first <nil>
	// second queue is full
	// [first] <nil>
}

func ExampleTx_ZRange() {
	db := engine.New()
	defer db.Close()

	var due []queue.Item
	err := db.Update(context.Background(), func(tx *engine.Tx) error {
		_, err := tx.ZAdd("timers", queue.Item{Value: "tea", Score: 180}, queue.Item{Value: "roast", Score: 5400})
		if err == nil {
			due, err = tx.ZRange("timers", engine.Scores(0, 600))
		}
		return err
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(due)
	// Output: [{tea 180}]
}
