package persist_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/rounds"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A load is goroutines that each push a burst of values and then pop as many,
// until they have done ops calls between them.
type load struct{ goroutines, burst, ops int }

func (l load) String() string { return fmt.Sprintf("goroutines=%d/burst=%d", l.goroutines, l.burst) }

// payloads are 64 to 100 bytes long.
var payloads = func() (p [64]string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range p {
		p[i] = strings.Repeat(string(rune('0'+i)), 64+random.IntN(37))
	}
	return p
}()

func (l load) bursts() int { return l.ops / (2 * l.burst * l.goroutines) }
func (l load) calls() int  { return l.bursts() * 2 * l.burst * l.goroutines }

func (l load) onQueue(b *testing.B, db *engine.DB) rounds.Round {
	ctx, q := context.Background(), queue.New(db, "jobs")
	return func() float64 {
		return rounds.Parallel(l.goroutines, l.calls(), func() {
			for n := range l.bursts() {
				for i := range l.burst {
					if _, err := q.Push(ctx, payloads[(n+i)%len(payloads)]); err != nil {
						b.Error(err)
					}
				}
				for range l.burst {
					if _, err := q.Pop(ctx); err != nil {
						b.Error(err)
					}
				}
			}
		})
	}
}

func (l load) onChannel() rounds.Round {
	c := make(chan string, max(l.goroutines*l.burst, 1024))
	return func() float64 {
		return rounds.Parallel(l.goroutines, l.calls(), func() {
			for n := range l.bursts() {
				for i := range l.burst {
					c <- payloads[(n+i)%len(payloads)]
				}
				for range l.burst {
					<-c
				}
			}
		})
	}
}

// appendAndSync is the bare loop: append data to a file, and fdatasync it. A round does
// so a number of times, which count as ops operations.
func appendAndSync(b *testing.B, data []byte, times, ops int) rounds.Round {
	f, err := vfs.Default.Create(filepath.Join(b.TempDir(), "log"), vfs.WriteCategoryUnspecified)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = f.Close() })
	return func() float64 {
		return rounds.Parallel(1, ops, func() {
			for range times {
				if _, err := f.Write(data); err != nil {
					b.Error(err)
				}
				if err := f.SyncData(); err != nil {
					b.Error(err)
				}
			}
		})
	}
}

func openTemp(b *testing.B, options ...persist.Option) *engine.DB {
	db, err := persist.Open(b.TempDir(), options...)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = db.Close() })
	return db
}

func BenchmarkMemory(b *testing.B) {
	for _, l := range []load{{1, 1, 2e6}, {1, 1000, 2e6}, {1, 1e6, 2e6}, {64, 1, 2e6}, {64, 1000, 2e6}} {
		b.Run(l.String(), func(b *testing.B) { rounds.Compare(b, l.onQueue(b, engine.New()), l.onChannel()) })
	}
}

func BenchmarkSyncEvery(b *testing.B) {
	for _, l := range []load{{1, 1, 4e6}, {1, 1000, 4e6}, {1, 2e6, 4e6}, {64, 1000, 4e6}} {
		b.Run(l.String(), func(b *testing.B) {
			rounds.Compare(b, l.onQueue(b, openTemp(b, persist.SyncEvery(10*time.Millisecond))), l.onChannel())
		})
	}
}

func BenchmarkDurable(b *testing.B) {
	for _, l := range []load{{1, 250, 500}, {64, 250, 32000}} {
		b.Run(l.String(), func(b *testing.B) {
			rounds.Compare(b, l.onQueue(b, openTemp(b)), appendAndSync(b, []byte(payloads[0]), 500, 500))
		})
	}
}

// BenchmarkBandwidth pushes large values, beside a bare loop that appends and syncs one
// for each goroutine at a time. A backlog is written twice, to the journal and to pages;
// values that are popped at once are written once.
func BenchmarkBandwidth(b *testing.B) {
	for _, c := range []struct{ size, goroutines, each int }{{1e3, 1, 1000}, {1e3, 64, 500}, {1e6, 1, 64}, {1e6, 8, 8}} {
		for _, backlog := range []bool{true, false} {
			b.Run(fmt.Sprintf("size=%d/goroutines=%d/backlog=%v", c.size, c.goroutines, backlog), func(b *testing.B) {
				data := make([]byte, c.size*c.goroutines)
				_, _ = rand.NewChaCha8([32]byte{}).Read(data)
				ctx, q, value, ops := context.Background(), queue.New(openTemp(b), "jobs"), string(data[:c.size]), c.goroutines*c.each
				rounds.Compare(b, func() float64 {
					return rounds.Parallel(c.goroutines, ops, func() {
						for range c.each {
							_, err := q.Push(ctx, value)
							if err == nil && !backlog {
								_, err = q.Pop(ctx)
							}
							if err != nil {
								b.Error(err)
							}
						}
					})
				}, appendAndSync(b, data, c.each, ops))
			})
		}
	}
}
