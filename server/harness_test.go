package server_test

import (
	"flag"
	"net"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/server"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md, and the replies in testdata from real Redis's")

// A served is a server on loopback, until its test ends.
type served struct {
	*server.Server
	t    testing.TB
	db   *engine.DB
	addr string
}

func serve(t testing.TB) served { return serveWith(t, engine.New(), server.Config{}, nil) }

// serveWith serves db, which it will close, on a listener that wrap may wrap.
func serveWith(t testing.TB, db *engine.DB, config server.Config, wrap func(net.Listener) net.Listener) served {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Is(t, err, nil)
	s := served{server.New(db, config), t, db, listener.Addr().String()}
	if wrap != nil {
		listener = wrap(listener)
	}
	stopped := make(chan error)
	go func() { stopped <- s.Serve(listener) }()
	t.Cleanup(func() {
		expect.Is(t, s.Close(), nil)
		expect.Is(t, <-stopped, server.ErrClosed)
		_ = db.Close() // some tests break it
	})
	return s
}

func (s served) dial() *redistest.Client { return redistest.Dial(s.t, s.addr) }

func (s served) dialInProcess() *redistest.Client {
	conn, err := s.Dial(s.t.Context(), "", "")
	expect.Is(s.t, err, nil)
	return redistest.NewClient(s.t, conn)
}

func replies(t testing.TB, got redistest.Reply, want string) {
	t.Helper()
	if got.String() != want {
		t.Fatalf("got %.300s, want %.300s", got, want)
	}
}
