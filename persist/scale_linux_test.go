package persist

import (
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/rounds"
)

// BenchmarkOpen times Open beside the peer's loading of a snapshot, its quickest form.
func BenchmarkOpen(b *testing.B) {
	for name, data := range map[string]dataset{"keys": keysOf(100_000), "sorted": sortedSetOf(1e6)} {
		b.Run(name, func(b *testing.B) {
			dir := b.TempDir()
			ours, theirs := serve(b, build(b), "--dir", dir), peer(b, "--enable-debug-command", "local")
			data.addTo(b, ours.Client, theirs)
			check(b, ours.cmd.Process.Signal(syscall.SIGTERM))
			check(b, ours.cmd.Wait())
			check(b, theirs.Save(background).Err())
			rounds.Compare(b, func() float64 {
				start := time.Now()
				db, err := Open(dir)
				took := time.Since(start)
				check(b, err)
				check(b, db.Close())
				return float64(took)
			}, func() float64 {
				check(b, theirs.FlushAll(background).Err())
				return rounds.Parallel(1, 1, func() { check(b, send(theirs, []any{"debug", "reload", "nosave"})) })
			})
		})
	}
}

// BenchmarkMiddle times commands that reach a place in the middle third of a list,
// 16 to a pipeline.
func BenchmarkMiddle(b *testing.B) {
	for _, durability := range []string{"memory", "always"} {
		for _, n := range []int{10_000, 5e6} {
			b.Run(fmt.Sprintf("%s/%d", durability, n), func(b *testing.B) {
				ours, theirs := rivals(b, durability)
				listOf(n).addTo(b, ours, theirs)
				awaitRewrite(b, theirs)
				for _, c := range []struct {
					name    string
					command func(i int) []any
				}{
					{"lindex", func(i int) []any { return []any{"lindex", "held", i} }},
					{"lset", func(i int) []any { return []any{"lset", "held", i, numbered(i, 64)} }},
					{"lpos", func(i int) []any { return []any{"lpos", "held", numbered(i, 64)} }},
					{"linsert", func(i int) []any { return []any{"linsert", "held", "after", numbered(i, 64), numbered(i, 64)} }},
					{"lrem", func(i int) []any { return []any{"lrem", "held", 1, numbered(i, 64)} }},
				} {
					b.Run(c.name, func(b *testing.B) {
						pipelines, depth := 20, 16
						if n > 1e6 && c.name != "lindex" && c.name != "lset" {
							pipelines, depth = 1, 2
						}
						round := func(client *redis.Client) rounds.Round {
							count, commands := 0, make([][]any, depth)
							return func() float64 {
								return rounds.Parallel(1, pipelines*depth, func() {
									for range pipelines {
										for i := range commands {
											commands[i], count = c.command(n/3+scatter(count)%(n/3)), count+1
										}
										check(b, send(client, commands...))
									}
								})
							}
						}
						rounds.Compare(b, round(ours), round(theirs))
					})
				}
			})
		}
	}
}

// awaitRewrite keeps the peer's work on its log out of the time of either server.
func awaitRewrite(b *testing.B, peer *redis.Client) {
	eventually(b, "the peer has rewritten its log", func() bool {
		time.Sleep(200 * time.Millisecond)
		return peer.InfoMap(background, "persistence").Item("Persistence", "aof_rewrite_in_progress") == "0"
	})
}

// latencies is how long requests took, in ascending order.
type latencies []time.Duration

func (l latencies) report(b *testing.B, prefix string) {
	slices.Sort(l)
	for name, share := range map[string]float64{"p50": 0.5, "p99": 0.99, "p99.9": 0.999, "max": 1} {
		b.ReportMetric(l[int(share*float64(len(l)-1))].Seconds()*1000, prefix+name+"-ms")
	}
}

// paced has some connections each send a pipeline at a fixed interval, for a time. A
// pipeline that has to wait for the one before it counts that wait too.
func paced(b *testing.B, client *redis.Client, length time.Duration, pipeline func() [][]any) (all latencies) {
	const connections, interval = 4, 4 * time.Millisecond
	var mu sync.Mutex
	var wg sync.WaitGroup
	start := time.Now()
	for first := time.Duration(0); first < interval; first += interval / connections {
		wg.Go(func() {
			for offset := first; offset < length; offset += interval {
				mu.Lock()
				commands := pipeline()
				mu.Unlock()
				due := start.Add(offset)
				if early := time.Until(due); early > 0 {
					time.Sleep(early)
					due = time.Now()
				}
				if err := send(client, commands...); err != nil {
					b.Error(err)
					return
				}
				took := time.Since(due)
				mu.Lock()
				all = append(all, took)
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	return all
}

// BenchmarkLatency holds a lot of data, and times 1,000 pipelines a second, each of which
// changes it and passes 8 KB through a queue. So there is a checkpoint every second
// or two. The peer rewrites its log only when it sees fit.
func BenchmarkLatency(b *testing.B) {
	const keys = 100_000
	for name, load := range map[string]struct {
		held dataset
		step func(i int) [][]any
	}{
		"list":    {listOf(10e6), func(i int) [][]any { return [][]any{{"rpush", "held", numbered(i, 64)}, {"lpop", "held"}} }},
		"backlog": {listOf(1), func(i int) [][]any { return [][]any{{"rpush", "held", numbered(i, 1000)}} }},
		"sorted": {sortedSetOf(3e6), func(i int) [][]any {
			return [][]any{{"zadd", "held", scatter(i), numbered(i, 17)}, {"zpopmin", "held"}}
		}},
		"keys": {keysOf(keys), func(i int) [][]any {
			return [][]any{{"rpush", numbered(i%keys, 16), numbered(i, 64)}, {"lpop", numbered(i%keys, 16)}}
		}},
	} {
		for _, durability := range []string{"always", "everysec"} {
			b.Run(name+"/"+durability, func(b *testing.B) {
				ours, theirs := rivals(b, durability)
				load.held.addTo(b, ours, theirs)
				count := 0
				pipeline := func() [][]any {
					commands := [][]any{{"rpush", "q", numbered(count, 8000)}, {"ltrim", "q", 1, -1}}
					for range 8 {
						commands, count = append(commands, load.step(count)...), count+1
					}
					return commands
				}
				var our, their latencies
				for b.Loop() {
					awaitRewrite(b, theirs)
					our = append(our, paced(b, ours, 5*time.Second, pipeline)...)
					their = append(their, paced(b, theirs, 5*time.Second, pipeline)...)
				}
				our.report(b, "")
				their.report(b, "peer-")
			})
		}
	}
}

// BenchmarkExpiry gives a million keys one deadline. It reports how long after it they
// are all gone, and how long a client's DBSIZE takes meanwhile.
func BenchmarkExpiry(b *testing.B) {
	const keys = 1e6
	for _, durability := range []string{"memory", "always"} {
		b.Run(durability, func(b *testing.B) {
			ours, theirs := rivals(b, durability)
			for b.Loop() {
				for prefix, client := range map[string]*redis.Client{"": ours, "peer-": theirs} {
					start := time.Now()
					keysOf(keys).addTo(b, client)
					deadline := time.Now().Add(3 * time.Since(start) / 2)
					dataset{keys, nil, func(i int) []any { return []any{"pexpireat", numbered(i, 16), deadline.UnixMilli()} }}.addTo(b, client)
					if time.Now().After(deadline) {
						b.Fatal("the deadline passed while it was being set")
					}
					time.Sleep(time.Until(deadline))
					var probes latencies
					for left := int64(keys); left > 0; time.Sleep(time.Millisecond) {
						start := time.Now()
						size := client.DBSize(background)
						check(b, size.Err())
						left, probes = size.Val(), append(probes, time.Since(start))
					}
					b.ReportMetric(time.Since(deadline).Seconds(), prefix+"gone-s")
					probes.report(b, prefix)
				}
			}
		})
	}
}
