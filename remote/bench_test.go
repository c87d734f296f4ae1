package remote_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/rounds"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
)

var value = strings.Repeat("x", 64)

func round(b *testing.B, callers int, cycle func() error) rounds.Round {
	each := max(1000/callers, 100)
	return func() float64 {
		return rounds.Parallel(callers, callers*each, func() {
			for range each {
				if err := cycle(); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
}

// The yardstick is RPUSH and LPOP on the same go-redis client.
func BenchmarkPushAndPop(b *testing.B) {
	for _, server := range []struct {
		name  string
		start func(testing.TB) string
	}{{"ours", startOurs}, {"Redis", startRedis}} {
		ctx, db := b.Context(), open(b, "redis://"+server.start(b))
		for _, limit := range []queue.Limit{{}, queue.Cap(1000)} {
			q, client := queue.New(db, "q", limit), db.Client()
			for _, callers := range []int{1, 8, 64} {
				b.Run(fmt.Sprintf("%s/cap %d/%d callers", server.name, limit.Len, callers), func(b *testing.B) {
					rounds.Compare(b, round(b, callers, func() error {
						_, errPush := q.Push(ctx, value)
						_, errPop := q.Pop(ctx)
						return errors.Join(errPush, errPop)
					}), round(b, callers, func() error {
						return errors.Join(client.RPush(ctx, "plain", value).Err(), client.LPop(ctx, "plain").Err())
					}))
				})
			}
		}
	}
}

func jobRound(b *testing.B, db *remote.DB) rounds.Round {
	ctx, jobs := b.Context(), queue.NewJobs(db, "j")
	return round(b, 64, func() error {
		_, errPut := jobs.Put(ctx, value)
		job, errReserve := jobs.Reserve(ctx)
		return errors.Join(errPut, errReserve, jobs.Ack(ctx, job))
	})
}

// The yardstick is the script that other servers run, on the same server.
func BenchmarkJobCommands(b *testing.B) {
	url := "redis://" + startOurs(b)
	scripted := open(b, url)
	scripted.UseScripts()
	rounds.Compare(b, jobRound(b, open(b, url)), jobRound(b, scripted))
}

// The yardstick is RPUSH, LMOVE and LREM on the same client, which has no leases.
func BenchmarkJobsOnRedis(b *testing.B) {
	ctx, db := b.Context(), open(b, "redis://"+startRedis(b))
	client := db.Client()
	rounds.Compare(b, jobRound(b, db), round(b, 64, func() error {
		return errors.Join(client.RPush(ctx, "new", value).Err(), client.LMove(ctx, "new", "working", "left", "right").Err(),
			client.LRem(ctx, "working", 1, value).Err())
	}))
}
