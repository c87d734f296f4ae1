package main

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/internal/rounds"
	"github.com/fastrq/fastrq-embedded/persist"
)

// BenchmarkJobs times a task's whole life, with asynq on an embedded engine and on
// Redis over loopback, at the same durability.
func BenchmarkJobs(b *testing.B) {
	for _, mode := range []struct {
		name  string
		ours  func(*testing.B) app
		redis []string
	}{
		{
			"always", func(b *testing.B) app { return open(b, b.TempDir()) },
			[]string{"--appendonly", "yes", "--appendfsync", "always"},
		},
		{
			"everysec", func(b *testing.B) app { return open(b, b.TempDir(), persist.SyncEvery(time.Second)) },
			[]string{"--appendonly", "yes", "--appendfsync", "everysec"},
		},
		{"memory", func(b *testing.B) app { return embed(b, engine.New()) }, nil},
	} {
		b.Run(mode.name, func(b *testing.B) {
			theirs := connect(b, asynq.RedisClientOpt{Addr: redistest.Start(b, "redis-server", mode.redis...).Addr})
			rounds.Compare(b, mode.ours(b).round, theirs.round)
		})
	}
}

// round has producers enqueue tasks that do nothing, while workers take them.
func (a app) round() float64 {
	const producers, workers, each = 16, 16, 200
	var left sync.WaitGroup
	left.Add(producers * each)
	task := asynq.NewTask("bench", make([]byte, 64))

	start := time.Now()
	stop := a.work(asynq.Config{Concurrency: workers}, func(context.Context, *asynq.Task) error {
		left.Done()
		return nil
	})
	defer stop()
	rounds.Parallel(producers, producers*each, func() {
		for range each {
			if _, err := a.Enqueue(task); err != nil {
				a.tb.Error(err)
				left.Done()
			}
		}
	})
	left.Wait()
	return float64(time.Since(start).Nanoseconds()) / (producers * each)
}
