package server_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/server"
)

// A program works on a queue that Redis clients push to.
func Example() {
	ctx := context.Background()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	db := engine.New()
	defer db.Close()
	srv := server.New(db, server.Config{})
	defer srv.Close()
	go func() { _ = srv.Serve(listener) }()

	client := redis.NewClient(&redis.Options{Addr: listener.Addr().String()})
	defer client.Close()
	client.RPush(ctx, "mail", "hello")

	fmt.Println(queue.New(db, "mail").PopWait(ctx))
	// Output: hello <nil>
}

// A library that wants a Redis client gets one, with no Redis and no socket.
func ExampleServer_Dial() {
	db := engine.New()
	defer db.Close()
	srv := server.New(db, server.Config{})
	defer srv.Close()

	client := redis.NewClient(&redis.Options{Dialer: srv.Dial})
	defer client.Close()
	fmt.Println(client.Incr(context.Background(), "visits").Result())
	// Output: 1 <nil>
}
