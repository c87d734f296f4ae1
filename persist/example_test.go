package persist_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "queues")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	for _, value := range []string{"first run", "second run"} {
		db, err := persist.Open(dir)
		if err != nil {
			log.Panic(err)
		}
		pushed, err := queue.New(db, "runs").Push(context.Background(), value)
		fmt.Println(pushed.Len, err, db.Close())
	}
	// Output:
	// 1 <nil> <nil>
	// 2 <nil> <nil>
}

func ExampleSyncEvery() {
	dir, err := os.MkdirTemp("", "queues")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	db, err := persist.Open(dir, persist.SyncEvery(10*time.Millisecond))
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()

	ctx, events := context.Background(), queue.New(db, "events")
	for i := range 1000 {
		if _, err := events.Push(ctx, fmt.Sprint("event ", i)); err != nil { // does not wait for the disk
			log.Panic(err)
		}
	}
	if err := db.Sync(ctx); err != nil { // now all are on it
		log.Panic(err)
	}
	fmt.Println(events.Len(ctx))
	// Output: 1000 <nil>
}
