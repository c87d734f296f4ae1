package persist

import (
	"flag"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

var backlogMB = flag.Int("backlog", 2000, "the megabytes in BenchmarkBacklog")

// allocated returns the megabytes of disk that dir takes, its ballast included.
func allocated(dir string) (megabytes float64) {
	for name := range files(vfs.Default, dir) {
		var stat syscall.Stat_t
		if syscall.Stat(name, &stat) == nil {
			megabytes += float64(stat.Blocks) * 512 / 1e6
		}
	}
	return megabytes
}

// BenchmarkBacklog has one client push random values of 1 KB to the server, 1000 at a
// time, kills the server, and pops them from the next in the same way. Then it waits
// a minute for the disk to come back.
func BenchmarkBacklog(b *testing.B) {
	const size, perBatch = 1000, 1000
	binary := build(b)
	megabytes, batch, values := float64(*backlogMB), make([]byte, size*perBatch), make([]any, perBatch)
	for i := range values {
		values[i] = batch[i*size:][:size]
	}
	for b.Loop() {
		dir := b.TempDir()
		server, random, start := serve(b, binary, "--dir", dir), rand.NewChaCha8([32]byte{}), time.Now()
		for range *backlogMB {
			_, _ = random.Read(batch)
			check(b, server.RPush(background, "q", values...).Err())
		}
		b.ReportMetric(megabytes/time.Since(start).Seconds(), "fill-MB/s")
		b.ReportMetric(server.kill(), "fill-RSS-MB")
		b.ReportMetric(allocated(dir), "full-disk-MB")

		start = time.Now()
		server = serve(b, binary, "--dir", dir)
		if n, err := server.LLen(background, "q").Result(); int(n) != *backlogMB*perBatch {
			b.Fatalf("the length is %d, with the error %v", n, err)
		}
		b.ReportMetric(time.Since(start).Seconds(), "open-s")

		random, start = rand.NewChaCha8([32]byte{}), time.Now()
		for n := range *backlogMB {
			_, _ = random.Read(batch)
			popped, err := server.LPopCount(background, "q", perBatch).Result()
			check(b, err)
			for i := range perBatch {
				if popped[i] != string(batch[i*size:][:size]) {
					b.Fatalf("value %d is wrong", n*perBatch+i)
				}
			}
		}
		b.ReportMetric(megabytes/time.Since(start).Seconds(), "drain-MB/s")
		time.Sleep(time.Minute)
		b.ReportMetric(allocated(dir), "drained-disk-MB")
		b.ReportMetric(server.kill(), "drain-RSS-MB")
	}
}
