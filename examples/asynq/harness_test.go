package main

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/server"
)

const (
	patience = time.Minute
	// often stands in for asynq's polling intervals, which are seconds.
	often = 10 * time.Millisecond
	// inbox is the queue that asynq uses unless told otherwise.
	inbox = "default"
)

// An app has the parts of asynq, all of which stop with the test.
type app struct {
	*asynq.Client
	*asynq.Inspector
	tb    testing.TB
	redis asynq.RedisConnOpt
}

func connect(tb testing.TB, redis asynq.RedisConnOpt) app {
	a := app{asynq.NewClient(redis), asynq.NewInspector(redis), tb, redis}
	tb.Cleanup(func() { expect.Is(tb, errors.Join(a.Client.Close(), a.Inspector.Close()), nil) })
	return a
}

func embed(tb testing.TB, db *engine.DB) app {
	srv := server.New(db, server.Config{})
	tb.Cleanup(func() {
		expect.Is(tb, srv.Close(), nil)
		expect.Is(tb, db.Close(), nil)
	})
	return connect(tb, inProcess{srv})
}

func open(tb testing.TB, dir string, options ...persist.Option) app {
	db, err := persist.Open(dir, options...)
	expect.Is(tb, err, nil)
	return embed(tb, db)
}

// work starts workers, and returns what stops them once their tasks are recorded.
func (a app) work(config asynq.Config, handler asynq.HandlerFunc) (stop func()) {
	config.Logger = strictLogger{a.tb}
	config.TaskCheckInterval, config.DelayedTaskCheckInterval = often, 10*often
	workers := asynq.NewServer(a.redis, config)
	expect.Is(a.tb, workers.Start(handler), nil)
	a.tb.Cleanup(workers.Shutdown)
	return workers.Shutdown
}

func succeed(context.Context, *asynq.Task) error { return nil }

func (a app) put(payload string, options ...asynq.Option) (id string) {
	a.tb.Helper()
	info, err := a.Enqueue(asynq.NewTask("test", []byte(payload)), options...)
	expect.Is(a.tb, err, nil)
	return info.ID
}

// await returns a task once it is in a state.
func (a app) await(id string, state asynq.TaskState) (info *asynq.TaskInfo) {
	a.tb.Helper()
	eventually(a.tb, "the task is "+state.String(), func() bool {
		var err error
		info, err = a.GetTaskInfo(inbox, id)
		expect.Is(a.tb, err, nil)
		return info.State == state
	})
	return info
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(often) {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out waiting until %s", what)
		}
	}
}

// A strictLogger fails the test for the errors that asynq logs and carries on from.
type strictLogger struct{ testing.TB }

func (strictLogger) Debug(...any) {}
func (strictLogger) Info(...any)  {}
func (strictLogger) Warn(...any)  {}
