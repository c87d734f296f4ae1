// Consumer prints the jobs in a queue, in order, until it is empty.
//
// It loses none, even to kill -9: a job moves to a working list in one atomic
// step, and leaves that only once it is done. The next run starts with what is
// there, so the one job that was in hand may be done twice.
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
	flag.Parse()
	if err := consume(context.Background(), *dir, *key); err != nil {
		log.Fatal(err)
	}
}

func consume(ctx context.Context, dir, key string) (err error) {
	db, err := persist.Open(dir, persist.MustExist())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	jobs, working := queue.New(db, key), queue.New(db, key+":working")
	unfinished, err := working.Range(ctx, 0, -1)
	if err != nil {
		return err
	}
	for _, job := range unfinished {
		if err := finish(ctx, working, job); err != nil {
			return err
		}
	}
	for {
		// With a producer in the same program, MoveWait would wait for the next job.
		moved, err := jobs.Move(ctx, working)
		if errors.Is(err, queue.ErrEmpty) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := finish(ctx, working, moved.Value); err != nil {
			return err
		}
	}
}

// finish does a job, and only then takes it off the working list.
func finish(ctx context.Context, working *queue.Queue, job string) error {
	if _, err := fmt.Println(job); err != nil {
		return err
	}
	_, err := working.Remove(ctx, job, 1)
	return err
}
