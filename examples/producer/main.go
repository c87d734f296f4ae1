// Producer puts numbered jobs in a durable queue, for the consumer example.
//
//	go run ./examples/producer -n 1000
//	go run ./examples/consumer
//
// One process has a directory at a time, so run them one after the other. In a
// real program they are goroutines that share the engine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

func main() {
	dir := flag.String("dir", "./fastrq-data", "the data directory")
	key := flag.String("queue", "jobs", "the name of the queue")
	n := flag.Int("n", 1000, "how many jobs to push")
	flag.Parse()
	if err := produce(context.Background(), *dir, *key, *n); err != nil {
		log.Fatal(err)
	}
}

func produce(ctx context.Context, dir, key string, n int) (err error) {
	db, err := persist.Open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	jobs := queue.New(db, key)
	for i := range n {
		// Once Push returns, the job is on disk.
		if _, err := jobs.Push(ctx, fmt.Sprint("job ", i+1)); err != nil {
			return err
		}
	}
	fmt.Printf("pushed %d jobs to %q\n", n, key)
	return nil
}
