package server_test

import (
	"crypto/tls"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/server"
)

// limitFiles lowers the process's limit on open files until restore, or the test's end.
func limitFiles(t *testing.T, files uint64) (restore func()) {
	var old syscall.Rlimit
	expect.Is(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &old), nil)
	expect.Is(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: files, Max: old.Max}), nil)
	restore = func() { expect.Is(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &old), nil) }
	t.Cleanup(restore)
	return restore
}

func TestLongReplyNeedsNoDescriptor(t *testing.T) {
	s := serve(t)
	c, other := s.dial(), s.dial()
	replies(t, c.Do("RPUSH", "q", strings.Repeat(megabyte, 20)), ":1")
	other.Await("db0:keys=1,expires=0")
	limitFiles(t, 0)
	c.Send("LPOP q\r\nSET done 1\r\nSET also 1\r\n")
	other.Await("db0:keys=2,expires=0")
	expect.Equal(t, len(c.Receive().Text), 20<<20)
}

func TestCloseEndsWriteThatWaits(t *testing.T) {
	s := serve(t)
	s.dial().Send(redistest.Encode("ECHO", strings.Repeat(megabyte, 20)) + "SET done 1\r\nQUIT\r\n")
	s.dial().Await("db0:keys=1,expires=0")
	start := time.Now()
	expect.Is(t, s.Close(), nil)
	expect.Equal(t, time.Since(start) < 30*time.Second, true)
}

type countingListener struct {
	net.Listener
	accepted *atomic.Int64
}

func (l countingListener) Accept() (net.Conn, error) {
	defer l.accepted.Add(1)
	return l.Listener.Accept()
}

func TestClientsLeaveFilesForStorage(t *testing.T) {
	const files, forClients = 128, 96
	var accepted atomic.Int64
	restore := limitFiles(t, files)
	s := serveWith(t, engine.New(), server.Config{}, func(l net.Listener) net.Listener {
		return tls.NewListener(countingListener{l, &accepted}, &tls.Config{})
	})
	restore()
	settles := func(want int64) {
		t.Helper()
		for deadline := time.Now().Add(20 * time.Second); accepted.Load() < want && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(50 * time.Millisecond)
		expect.Equal(t, accepted.Load(), want)
	}

	// Those that never start their handshake are not clients, but hold a descriptor.
	first := s.dial()
	for range forClients + 10 {
		s.dial()
	}
	settles(forClients)
	expect.Is(t, first.Close(), nil)
	settles(forClients + 1)
	s.dialInProcess().Await("maxclients:90")
}
