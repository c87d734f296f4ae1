// Jobs sends pretend mail with a pool of workers, and lists what could not be sent.
//
// One address fails once, and one always. Stop it with Ctrl-C or kill -9 and run it
// again: the jobs that were left are still there, and are not put twice.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

func main() {
	dir := flag.String("dir", "./fastrq-data", "the data directory")
	duration := flag.Duration("for", 3*time.Second, "how long to work")
	flag.Parse()
	if err := run(*dir, *duration); err != nil {
		log.Fatal(err)
	}
}

func run(dir string, duration time.Duration) (err error) {
	db, err := persist.Open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	ctx := context.Background()
	mail := queue.NewJobs(db, "mail",
		queue.Lease(time.Second), queue.MaxAttempts(3), queue.Backoff(50*time.Millisecond, time.Second))

	for _, to := range []string{"ann@example.com", "busy@example.com", "gone@example.com"} {
		if _, err := mail.Put(ctx, to, queue.Unique(to)); err != nil && !errors.Is(err, queue.ErrDuplicate) {
			return err
		}
	}

	working, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	time.AfterFunc(duration, stop)
	if err := mail.Work(working, 4, send); err != nil {
		return err
	}

	dead, err := mail.Dead(ctx, 100)
	for _, job := range dead {
		fmt.Printf("gave up on %s after %d attempts: %s\n", job.Body, job.Attempt, job.LastError)
	}
	return err
}

func send(_ context.Context, job queue.Job) error {
	if job.Body == "gone@example.com" || job.Body == "busy@example.com" && job.Attempt == 1 {
		return errors.New("no answer")
	}
	_, err := fmt.Printf("sent to %s on attempt %d\n", job.Body, job.Attempt)
	return err
}
