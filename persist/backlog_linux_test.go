package persist

import (
	"bufio"
	"encoding/json"
	"flag"
	"io"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/redis/go-redis/v9"
)

var backlogMB = flag.Int("backlog", 2000, "the megabytes in BenchmarkBacklog")

// A served is a `fastrq-embedded serve` with default settings, and a client of it.
type served struct {
	*redis.Client
	cmd *exec.Cmd
}

func serve(b *testing.B, binary, dir string) served {
	cmd := exec.CommandContext(b.Context(), binary, "serve", "--dir", dir, "--listen", "127.0.0.1:0", "--log", "json")
	log, err := cmd.StderrPipe()
	check(b, err)
	check(b, cmd.Start())
	var entry struct{ Address string }
	for lines := bufio.NewScanner(log); entry.Address == ""; {
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &entry) != nil {
			b.Fatalf("the server did not start: %s", lines.Bytes())
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return served{redis.NewClient(&redis.Options{Addr: entry.Address, ReadTimeout: time.Minute, MaxRetries: -1}), cmd}
}

// kill returns the most memory that the server has had resident, in megabytes.
func (s served) kill() float64 {
	_, _, _ = s.Close(), s.cmd.Process.Kill(), s.cmd.Wait()
	return float64(s.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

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
	binary := filepath.Join(b.TempDir(), "fastrq-embedded")
	check(b, exec.Command("go", "build", "-o", binary, "../cmd/fastrq-embedded").Run())
	megabytes, batch, values := float64(*backlogMB), make([]byte, size*perBatch), make([]any, perBatch)
	for i := range values {
		values[i] = batch[i*size:][:size]
	}
	for b.Loop() {
		dir := b.TempDir()
		server, random, start := serve(b, binary, dir), rand.NewChaCha8([32]byte{}), time.Now()
		for range *backlogMB {
			_, _ = random.Read(batch)
			check(b, server.RPush(background, "q", values...).Err())
		}
		b.ReportMetric(megabytes/time.Since(start).Seconds(), "fill-MB/s")
		b.ReportMetric(server.kill(), "fill-RSS-MB")
		b.ReportMetric(allocated(dir), "full-disk-MB")

		start = time.Now()
		server = serve(b, binary, dir)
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
