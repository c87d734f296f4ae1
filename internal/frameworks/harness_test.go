package frameworks

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
)

const patience = 90 * time.Second

var (
	useRedis = flag.Bool("redis", false, "test against redis-server")
	command  string // the path of fastrq-embedded
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "frameworks")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	command = filepath.Join(dir, "fastrq-embedded")
	build := exec.Command("go", "build", "-C", "../..", "-o", command, "./cmd/fastrq-embedded")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	// The tests mostly wait for the frameworks' timers.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	m.Run()
}

// A stage is a durable server, and a directory for the programs that use it.
type stage struct {
	t         *testing.T
	dir, port string
	server    *process
}

func newStage(t *testing.T) *stage {
	s := &stage{t: t, dir: t.TempDir(), port: redistest.FreePort(t)}
	s.serve()
	return s
}

func (s *stage) addr() string { return net.JoinHostPort("127.0.0.1", s.port) }

func (s *stage) serve() {
	s.t.Helper()
	args := []string{command, "serve", "--listen", s.addr()}
	if *useRedis {
		args = []string{
			redistest.Program(s.t, "redis-server"), "--bind", "127.0.0.1", "--port", s.port,
			"--appendonly", "yes", "--appendfsync", "always",
		}
	}
	s.server = s.start(args...)
	s.await(s.server, "it is ready", func() bool { return ready.Match(s.server.output()) })
}

var ready = regexp.MustCompile(`msg=listening|Ready to accept connections`)

// crash kills the server as kill -9 does, and starts it again a moment later, so
// that clients meet both a broken connection and a refused one.
func (s *stage) crash() {
	s.t.Helper()
	s.server.kill()
	time.Sleep(200 * time.Millisecond)
	s.serve()
}

// await polls until a condition holds, which takes p to keep running.
func (s *stage) await(p *process, what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if p.exit.Returned() || time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting until %s, of %s (exited: %t)", what, p.cmd, p.exit.Returned())
		}
	}
}

// run runs a program, which must succeed.
func (s *stage) run(args ...string) {
	s.t.Helper()
	s.start(args...).wait()
}

// A process is a running program, with its children.
type process struct {
	t    *testing.T
	cmd  *exec.Cmd
	log  string
	exit *expect.Call[any]
}

// start starts a program, which is killed when the test ends. Its output is shown
// if the test fails.
func (s *stage) start(args ...string) *process {
	s.t.Helper()
	log, err := os.CreateTemp(s.dir, "*.log")
	expect.Is(s.t, err, nil)
	defer log.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	cmd.Env = append(os.Environ(), "REDIS_URL=redis://"+s.addr(), "ATTEMPTS=attempts", "PYTHONDONTWRITEBYTECODE=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	p := &process{t: s.t, cmd: cmd, log: log.Name()}
	expect.Is(s.t, cmd.Start(), nil)
	p.exit = expect.Go(func() (any, error) { return nil, cmd.Wait() })
	s.t.Cleanup(func() {
		cancel()
		p.kill()
		// Frameworks log many of the server's refusals, and carry on.
		if refusal.Match(p.output()) {
			s.t.Errorf("the server refused a command of %s", cmd)
		}
		if s.t.Failed() {
			s.t.Logf("%s:\n%s", cmd, bytes.TrimSpace(p.output()))
		}
	})
	return p
}

var refusal = regexp.MustCompile(`\b(ERR|WRONGTYPE|EXECABORT|ResponseError|CommandError)\b`)

func (p *process) output() []byte {
	text, err := os.ReadFile(p.log)
	expect.Is(p.t, err, nil)
	return text
}

func (p *process) wait() {
	p.t.Helper()
	if _, err := p.exit.Result(); err != nil {
		p.t.Fatalf("%s: %v", p.cmd, err)
	}
}

func (p *process) kill() {
	if !p.exit.Returned() {
		_ = p.cmd.Cancel() // it may have exited since
	}
	_, _ = p.exit.Result()
}

// testdata returns a path that holds in any working directory.
func testdata(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	expect.Is(t, err, nil)
	return path
}

// need skips the test, or in CI fails it, unless a command succeeds.
func need(t *testing.T, what string, args ...string) {
	t.Helper()
	out, err := exec.Command(redistest.Program(t, args[0]), args[1:]...).CombinedOutput()
	switch {
	case err == nil:
	case os.Getenv("FASTRQ_CI") != "":
		t.Fatalf("CI must have %s: %v: %s", what, err, out)
	default:
		t.Skipf("needs %s", what)
	}
}
