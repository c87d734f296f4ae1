package queue_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

func ExampleJobs() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()
	jobs := queue.NewJobs(db, "mail", queue.Lease(10*time.Millisecond), queue.MaxAttempts(2))
	if _, err := jobs.Put(ctx, "welcome"); err != nil {
		panic(err)
	}

	// This worker stalls, so its lease runs out and the job goes to the next.
	stalled, err := jobs.Reserve(ctx)
	if err != nil {
		panic(err)
	}
	job, err := queue.NewJobs(db, "mail").Reserve(ctx)
	if err != nil {
		panic(err)
	}
	fmt.Println(job.Body, job.Attempt, job.LastError)
	fmt.Println(jobs.Ack(ctx, stalled))
	fmt.Println(jobs.Ack(ctx, job))
	// Output:
	// welcome 2 lease ran out
	// lease is lost
	// <nil>
}

func ExampleJobs_Work() {
	db := engine.New()
	defer db.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	jobs := queue.NewJobs(db, "mail", queue.Backoff(time.Millisecond, time.Second))
	if _, err := jobs.Put(ctx, "welcome"); err != nil {
		panic(err)
	}

	err := jobs.Work(ctx, 4, func(_ context.Context, job queue.Job) error {
		if job.Attempt < 3 {
			return errors.New("mail server is busy")
		}
		fmt.Println("sent", job.Body, "on attempt", job.Attempt)
		stop()
		return nil
	})
	fmt.Println(err)
	// Output:
	// sent welcome on attempt 3
	// <nil>
}
