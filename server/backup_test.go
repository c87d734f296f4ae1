package server_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/server"
)

func TestBackupsThatNobodyReadsAreDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := engine.New()
		defer db.Close()
		srv := server.New(db, server.Config{})
		defer srv.Close()
		client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:0", Dialer: srv.Dial})
		defer client.Close()
		start := func() *redis.Cmd { return client.Do(t.Context(), "fq.backup", "start") }

		first := start().Val()
		for range 7 {
			expect.Is(t, start().Err(), nil)
		}
		expect.Equal(t, redis.HasErrorPrefix(start().Err(), "too many backups"), true)
		time.Sleep(time.Minute + time.Second)
		expect.Equal(t, redis.HasErrorPrefix(client.Do(t.Context(), "fq.backup", "read", first).Err(), "no such backup"), true)
		expect.Is(t, start().Err(), nil)
	})
}
