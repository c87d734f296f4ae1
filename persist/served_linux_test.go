package persist

import (
	"bufio"
	"encoding/json"
	"flag"
	"io"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/redistest"
)

var (
	serverPath = flag.String("server", "", "the fastrq-embedded to benchmark, instead of a fresh build")
	peerName   = flag.String("peer", "redis-server", "the program to compare it with")
)

func build(b *testing.B) (binary string) {
	if *serverPath != "" {
		return *serverPath
	}
	binary = filepath.Join(b.TempDir(), "fastrq-embedded")
	check(b, exec.Command("go", "build", "-o", binary, "../cmd/fastrq-embedded").Run())
	return binary
}

func dial(b *testing.B, address string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: address, ReadTimeout: time.Minute, MaxRetries: -1})
	b.Cleanup(func() { _ = client.Close() })
	return client
}

// A served is a `fastrq-embedded serve`, and a client of it.
type served struct {
	*redis.Client
	cmd *exec.Cmd
}

func serve(b *testing.B, binary string, flags ...string) served {
	cmd := exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0", "--log", "json"}, flags...)...)
	log, err := cmd.StderrPipe()
	check(b, err)
	check(b, cmd.Start())
	b.Cleanup(func() { served{cmd: cmd}.kill() })
	var entry struct{ Address string }
	for lines := bufio.NewScanner(log); entry.Address == ""; {
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &entry) != nil {
			b.Fatalf("the server did not start: %s", lines.Bytes())
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return served{dial(b, entry.Address), cmd}
}

// kill returns the most memory that the server has had resident, in megabytes.
func (s served) kill() float64 {
	_, _ = s.cmd.Process.Kill(), s.cmd.Wait()
	return float64(s.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

func peer(b *testing.B, flags ...string) *redis.Client {
	return dial(b, redistest.Start(b, *peerName, flags...).Addr)
}

// rivals starts the server and its peer at one durability, which is "memory" or a
// value of Redis's appendfsync.
func rivals(b *testing.B, durability string) (ours, theirs *redis.Client) {
	if durability == "memory" {
		return serve(b, build(b), "--memory").Client, peer(b)
	}
	sync := map[string]string{"always": "always", "everysec": "1s"}[durability]
	return serve(b, build(b), "--dir", b.TempDir(), "--sync", sync).Client, peer(b, "--appendonly", "yes", "--appendfsync", durability)
}

// A dataset is n elements, each added by a command or by more of its arguments.
type dataset struct {
	n       int
	command []any // that the arguments of many elements can follow, or nil
	element func(i int) []any
}

func listOf(n int) dataset {
	return dataset{n, []any{"rpush", "held"}, func(i int) []any { return []any{numbered(i, 64)} }}
}

func sortedSetOf(n int) dataset {
	return dataset{n, []any{"zadd", "held"}, func(i int) []any { return []any{scatter(i), numbered(i, 16)} }}
}

func keysOf(n int) dataset {
	return dataset{n, nil, func(i int) []any { return []any{"rpush", numbered(i, 16), numbered(i, 64)} }}
}

// scatter maps numbers to others that look random.
func scatter(i int) int { return int(uint32(i) * 0x9e3779b1 >> 1) }

func (d dataset) addTo(b *testing.B, clients ...*redis.Client) {
	const batch = 2000
	for from := 0; from < d.n; from += batch {
		var commands [][]any
		if d.command != nil {
			commands = append(commands, d.command)
		}
		for i := from; i < min(from+batch, d.n); i++ {
			if d.command != nil {
				commands[0] = append(commands[0], d.element(i)...)
			} else {
				commands = append(commands, d.element(i))
			}
		}
		for _, client := range clients {
			check(b, send(client, commands...))
		}
	}
}

// send runs commands in one pipeline.
func send(client *redis.Client, commands ...[]any) error {
	pipe := client.Pipeline()
	for _, command := range commands {
		pipe.Do(background, command...)
	}
	return second(pipe.Exec(background))
}
