package server_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/server"
)

func evaluates(t *testing.T, c *redistest.Client, source, want string) {
	t.Helper()
	replies(t, c.Do("EVAL", source, "0"), c.Do("ECHO", want).String())
}

func TestScriptServesWaitersAfterItEnds(t *testing.T) {
	s := serve(t)
	waiter, c := s.dial(), s.dial()
	waiter.Send(redistest.Encode("BLPOP", "q", "0"))
	c.Await("blocked_clients:1")
	evaluates(t, c, `redis.call('rpush', 'q', 'a'); redis.call('rpush', 'q', 'b'); return redis.call('lpop', 'q')`, "a")
	expect.Equal(t, strings.Join(waiter.Receive().Words(), " "), "q b")
}

func TestScriptKeepsItsDatabaseToItself(t *testing.T) {
	c := serve(t).dial()
	c.Do("SELECT", "2")
	evaluates(t, c, `redis.call('set', 'k', 'two'); redis.call('select', 3); redis.call('set', 'k', 'three'); return redis.call('get', 'k')`, "three")
	evaluates(t, c, `return redis.call('get', 'k')`, "two")
}

func TestScriptCannotUseTheConnection(t *testing.T) {
	c := serve(t).dial()
	for _, words := range []string{"'multi'", "'watch', 'k'", "'subscribe', 'c'", "'hello', 3", "'client', 'setname', 'x'", "'quit'", "'script', 'flush'"} {
		evaluates(t, c, "return redis.pcall("+words+").err", "ERR This Redis command is not allowed from script")
	}
	evaluates(t, c, `return redis.call('ping').ok .. #redis.call('time')`, "PONG2")
}

func TestStoppedScriptIsUnseen(t *testing.T) {
	s := serve(t)
	listener, waiter, c := s.dial(), s.dial(), s.dial()
	listener.Do("SUBSCRIBE", "news")
	waiter.Send(redistest.Encode("BLPOP", "q", "0"))
	c.Await("blocked_clients:1")

	const announce = `redis.call('publish', 'news', ARGV[1]); redis.call('rpush', 'q', ARGV[1]); `
	c.Do("MULTI")
	c.Do("SET", "k", "kept")
	c.Do("EVAL", announce+`return ('x'):rep(1e9)`, "0", "undone")
	c.Do("EVAL", announce, "0", "done")
	if got := c.Do("EXEC").String(); !strings.Contains(got, "script stopped") {
		t.Fatal(got)
	}
	expect.Equal(t, strings.Join(listener.Receive().Words(), " "), "message news done")
	expect.Equal(t, strings.Join(waiter.Receive().Words(), " "), "q done")
	evaluates(t, c, `return redis.call('get', 'k') .. redis.call('llen', 'q')`, "kept0")
}

func TestScriptLogs(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	expect.Is(t, err, nil)
	defer file.Close()
	c := serveWith(t, engine.New(), server.Config{Logger: slog.New(slog.NewTextHandler(file, nil))}, nil).dial()
	c.Do("EVAL", `redis.log(redis.LOG_WARNING, 'two\nlines', 3)`, "0")
	log, err := os.ReadFile(file.Name())
	expect.Is(t, err, nil)
	if !strings.HasSuffix(string(log), `level=WARN msg="script says" text="two\nlines 3"`+"\n") {
		t.Errorf("the log is %q", log)
	}
}
