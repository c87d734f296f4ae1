package remote_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
	"github.com/fastrq/fastrq-embedded/server"
)

// A worker elsewhere does the jobs of a program that embeds the engine. With the URL
// of Redis, Valkey or a cluster, the worker's code is the same.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	// The program.
	local := engine.New()
	defer local.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Panic(err)
	}
	srv := server.New(local, server.Config{})
	defer srv.Close()
	go func() { _ = srv.Serve(listener) }()
	if _, err := queue.NewJobs(local, "mail").Put(ctx, "welcome"); err != nil {
		log.Panic(err)
	}

	// The worker.
	db, err := remote.Open(ctx, "redis://"+listener.Addr().String())
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()
	err = queue.NewJobs(db, "mail").Work(ctx, 4, func(_ context.Context, job queue.Job) error {
		fmt.Println("sent", job.Body)
		stop()
		return nil
	})
	fmt.Println(err)
	// Output:
	// sent welcome
	// <nil>
}

// The handles can work through a client that the program has already.
func ExampleNew() {
	local := engine.New()
	defer local.Close()
	srv := server.New(local, server.Config{})
	defer srv.Close()
	client := redis.NewClient(&redis.Options{Dialer: srv.Dial})
	defer client.Close()

	db, err := remote.New(client)
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()
	pushed, err := queue.New(db, "recent", queue.Overflow(2)).Push(context.Background(), "a", "b", "c")
	fmt.Println(pushed.Evicted, err)
	// Output: [a] <nil>
}
