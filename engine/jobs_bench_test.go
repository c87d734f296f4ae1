package engine_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/rounds"
	"github.com/fastrq/fastrq-embedded/queue"
)

var jobBody = strings.Repeat("x", 64)

var jobEngines = []struct {
	name              string
	workers, perRound int
	open              func(b *testing.B) *engine.DB
}{
	{"memory", 1, 50_000, func(b *testing.B) *engine.DB { return inMemory(b) }},
	{"durable", 64, 12_800, func(b *testing.B) *engine.DB { return onDisk(b, b.TempDir()) }},
}

// jobRounds returns rounds of put, reserve and ack, on a queue that keeps that many
// jobs waiting and in flight. Each ack is of a job picked at random.
func jobRounds(b testing.TB, db *engine.DB, workers, perRound, waiting, inFlight int) rounds.Round {
	ctx, jobs := b.Context(), queue.NewJobs(db, "q", queue.Lease(time.Hour))
	for batch := range slices.Chunk(slices.Repeat([]queue.JobSpec{{Body: jobBody}}, waiting+inFlight), 10_000) {
		expect.OK(b)(jobs.PutAll(ctx, batch...))
	}
	hands := make(chan []string, workers) // of receipts
	update(b, db, func(tx *engine.Tx) {
		for range workers {
			hand := make([]string, inFlight/workers+1) // with room for one more
			for i := range len(hand) - 1 {
				job, err := tx.Jobs("q").Reserve(queue.Terms{Lease: time.Hour, MaxAttempts: 1})
				expect.Is(b, err, nil)
				hand[i+1] = job.Receipt
			}
			hands <- hand
		}
	})
	return func() float64 {
		return rounds.Parallel(workers, perRound, func() {
			hand := <-hands
			defer func() { hands <- hand }()
			for range perRound / workers {
				_, errPut := jobs.Put(ctx, jobBody)
				job, errReserve := jobs.Reserve(ctx)
				i := rand.N(len(hand))
				hand[0] = job.Receipt
				job.Receipt, hand[i] = hand[i], hand[0]
				if errAck := jobs.Ack(ctx, job); errPut != nil || errReserve != nil || errAck != nil {
					b.Error(errPut, errReserve, errAck)
					return
				}
			}
		})
	}
}

// An ack that searched the jobs in flight would be hundreds of times slower. Load
// can only slow a round, so the best of many is steady.
func TestAckCostsAboutTheSameWithManyInFlight(t *testing.T) {
	few, many := jobRounds(t, inMemory(t), 1, 100, 0, 100), jobRounds(t, inMemory(t), 1, 100, 0, 100_000)
	bestFew, bestMany := few(), many()
	for range 100 {
		bestFew, bestMany = min(bestFew, few()), min(bestMany, many())
	}
	if bestMany > 5*bestFew {
		t.Errorf("a job takes %.0f ns with 100 in flight, and %.0f ns with 100,000", bestFew, bestMany)
	}
}

func BenchmarkJobsCycle(b *testing.B) {
	const perRound = 6400
	for _, engine := range jobEngines {
		b.Run(engine.name, func(b *testing.B) {
			round := jobRounds(b, engine.open(b), engine.workers, perRound, 0, 0)
			b.ReportAllocs()
			b.ResetTimer()
			for range b.N/perRound + 1 {
				round()
			}
		})
	}
}

// The yardstick is the same work with 100 jobs waiting and 100 in flight.
func BenchmarkJobsAtScale(b *testing.B) {
	for _, engine := range jobEngines {
		for _, load := range []struct {
			name              string
			waiting, inFlight int
		}{{"million waiting", 1_000_000, 100}, {"100000 in flight", 100, 100_000}} {
			b.Run(engine.name+"/"+load.name, func(b *testing.B) {
				rounds.Compare(b,
					jobRounds(b, engine.open(b), engine.workers, engine.perRound, load.waiting, load.inFlight),
					jobRounds(b, engine.open(b), engine.workers, engine.perRound, 100, 100))
			})
		}
	}
}
