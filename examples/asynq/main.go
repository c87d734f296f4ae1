// Asynq sends pretend mail with asynq, and with no Redis and no socket: asynq's
// client dials an engine in the same process.
//
// One address fails once, and one always. Stop it with Ctrl-C or kill -9 and run it
// again: the tasks that were left are still there.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/server"
)

func main() {
	dir := flag.String("dir", "./fastrq-data", "the data directory")
	duration := flag.Duration("for", 3*time.Second, "how long to work")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	time.AfterFunc(*duration, stop)
	if err := run(ctx, *dir, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// inProcess goes wherever asynq takes a RedisClientOpt.
type inProcess struct{ *server.Server }

func (p inProcess) MakeRedisClient() any { return redis.NewClient(&redis.Options{Dialer: p.Dial}) }

func run(ctx context.Context, dir string, out io.Writer) (err error) {
	db, err := persist.Open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	srv := server.New(db, server.Config{})
	defer srv.Close()

	// From here on it is asynq as usual.
	client := asynq.NewClient(inProcess{srv})
	defer client.Close()
	for _, to := range []string{"ann@example.com", "busy@example.com", "gone@example.com"} {
		if _, err := client.Enqueue(asynq.NewTask("mail", []byte(to)), asynq.MaxRetry(2)); err != nil {
			return err
		}
	}

	workers := asynq.NewServer(inProcess{srv}, asynq.Config{
		LogLevel:                 asynq.ErrorLevel,
		TaskCheckInterval:        50 * time.Millisecond,
		DelayedTaskCheckInterval: 50 * time.Millisecond,
		RetryDelayFunc:           func(int, error, *asynq.Task) time.Duration { return 0 },
	})
	if err := workers.Start(mailer{out}); err != nil {
		return err
	}
	<-ctx.Done()
	workers.Shutdown()
	return nil
}

type mailer struct{ out io.Writer }

func (m mailer) ProcessTask(ctx context.Context, task *asynq.Task) error {
	to := string(task.Payload())
	retries, _ := asynq.GetRetryCount(ctx)
	if to == "gone@example.com" || to == "busy@example.com" && retries == 0 {
		fmt.Fprintf(m.out, "no answer from %s on attempt %d\n", to, retries+1)
		return errors.New("no answer")
	}
	_, err := fmt.Fprintf(m.out, "sent to %s on attempt %d\n", to, retries+1)
	return err
}
