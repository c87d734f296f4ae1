package main

import (
	"net"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/server"
)

// serveEngine serves db until the test ends, and returns its address.
func serveEngine(t *testing.T, db *engine.DB, config server.Config) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	srv := server.New(db, config)
	go srv.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(func() {
		srv.Close()
		db.Close()
	})
	return listener.Addr().String()
}

// everywhere runs a test with the environment naming a directory, this server and Redis.
func everywhere(t *testing.T, test func(*testing.T)) {
	for name, start := range map[string]func(*testing.T){
		"directory": func(t *testing.T) { step{line: "push nothing"}.verify(t) },
		"server":    func(t *testing.T) { t.Setenv("FASTRQ_URL", "redis://"+serveEngine(t, engine.New(), server.Config{})) },
		"Redis":     func(t *testing.T) { t.Setenv("FASTRQ_URL", "redis://"+redistest.Start(t, "redis-server").Addr) },
	} {
		t.Run(name, func(t *testing.T) {
			useTempDir(t)
			start(t)
			test(t)
		})
	}
}

func TestQueuesEverywhere(t *testing.T) {
	everywhere(t, func(t *testing.T) {
		verifyAll(t,
			step{line: "push q", in: "\ufeffa\r\n\r\nb\r\nc"},
			step{line: "push --cap 3 q d", status: exitDeclined, err: "full"},
			step{line: "push --overflow 3 q d", out: "a\n"},
			step{line: "push --scores p", in: "2 x\n-inf y\n"},
			step{line: "ls", out: "TYPE  LENGTH  TTL  KEY\nzset  2       -    p\nlist  3       -    q\n"},
			step{line: "pop --back q", out: "d\n"},
			step{line: "pop --all q", out: "b\nc\n"},
			step{line: "pop p", out: "y\n"},
			step{line: "pop --scores p", out: "2\tx\n"},
			step{line: "pop q", status: exitDeclined, err: "empty"},
		)
	})
}

func TestFlagsOverrideTheEnvironment(t *testing.T) {
	dir, addr := useTempDir(t), serveEngine(t, engine.New(), server.Config{Password: "secret"})
	url := "redis://:secret@" + addr
	verifyAll(t,
		step{line: "push q directory"},
		step{line: "push q server --url " + url},
		step{line: "push q other --url " + url + "/2"},
		step{line: "ls --url redis://:guess@" + addr, status: exitFailure, err: "WRONGPASS"},
		step{line: "ls --url redis://" + addr, status: exitFailure, err: "needs a password"},
		step{line: "pop q --url redis://" + addr, status: exitFailure, err: "needs a password"},
	)
	t.Setenv("FASTRQ_URL", url)
	verifyAll(t,
		step{line: "pop q", out: "server\n"},
		step{line: "pop q --dir " + dir, out: "directory\n"},
		step{line: "ls --db 2", out: "TYPE  LENGTH  TTL  KEY\nlist  1       -    q\n"},
	)
}

func TestClientURL(t *testing.T) {
	for _, c := range []struct {
		url    string
		number int
		want   string
	}{
		{"redis://h:1", 0, "redis://h:1?read_timeout=30s"},
		{"redis://:p%40@h:1/2?read_timeout=1s", 3, "redis://:p%40@h:1/3?read_timeout=1s"},
		{"redis://h:1?db=2", 0, "redis://h:1?db=0&read_timeout=30s"},
		{"redis://h:1/two", 3, "redis://h:1/two?read_timeout=30s"},
		{"unix:///run/s", 3, "unix:///run/s?db=3&read_timeout=30s"},
	} {
		expect.Equal(t, clientURL(c.url, c.number), c.want)
	}
}
