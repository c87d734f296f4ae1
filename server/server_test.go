package server_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/internal/resp"
	"github.com/fastrq/fastrq-embedded/internal/session"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/server"
)

var megabyte = strings.Repeat("x", 1<<20)

// elsewhere is a listener on loopback that claims to be on every interface.
type elsewhere struct{ net.Listener }

func (elsewhere) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestBeyondLoopbackNeedsPassword(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Is(t, err, nil)
	expect.Is(t, serve(t).Serve(elsewhere{listener}), server.ErrNoPassword)

	s := serveWith(t, engine.New(), server.Config{Password: password}, func(l net.Listener) net.Listener { return elsewhere{l} })
	replies(t, s.dial().Do("AUTH", password), "+OK")
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(http.NotFoundHandler())
	defer certified.Close()
	s := serveWith(t, engine.New(), server.Config{}, func(l net.Listener) net.Listener { return tls.NewListener(l, certified.TLS) })
	conn, err := tls.Dial("tcp", s.addr, certified.Client().Transport.(*http.Transport).TLSClientConfig)
	expect.Is(t, err, nil)
	c := redistest.NewClient(t, conn)

	replies(t, c.Do("BLPOP", "q", "0.01"), "*-1")
	replies(t, c.Do("RPUSH", "q", megabyte), ":1")
	expect.Equal(t, c.Do("LPOP", "q").Text, megabyte)

	plain := s.dial()
	plain.Send("RPUSH q x\r\n")
	expect.Equal(t, nextReply(plain), "closed")
	replies(t, c.Do("LLEN", "q"), ":0")
}

func TestUnixSocket(t *testing.T) {
	dir, err := os.MkdirTemp("", "") //nolint:usetesting // t.TempDir is too long for a socket on macOS
	expect.Is(t, err, nil)
	defer os.RemoveAll(dir)
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	expect.Is(t, err, nil)
	s := serve(t)
	go func() { _ = s.Serve(listener) }()
	conn, err := net.Dial("unix", listener.Addr().String())
	expect.Is(t, err, nil)
	c := redistest.NewClient(t, conn)
	c.Await("tcp_port:0")
	replies(t, c.Do("PING"), "+PONG")
}

func TestSharesQueuesWithTheProgram(t *testing.T) {
	s := serve(t)
	c, q := s.dial(), queue.New(s.db, "q")
	c.Send("BLPOP q 0\r\n")
	s.dial().Await("blocked_clients:1")
	expect.OK(t)(q.Push(t.Context(), "from Go"))
	replies(t, c.Receive(), `*["q" "from Go"]`)

	popped := expect.Go(func() (string, error) { return q.PopWait(t.Context()) })
	replies(t, c.Do("RPUSH", "q", "from RESP"), ":1")
	expect.Value(t, "from RESP")(popped.Result())
}

func TestPushRightAfterWaiterHangsUp(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a close to reach the peer before it returns")
	}
	s := serve(t)
	pusher := s.dial()
	for i := range 200 {
		waiter := []func() *redistest.Client{s.dial, s.dialInProcess}[i%2]()
		waiter.Send("BLPOP q 0\r\n")
		pusher.Await("blocked_clients:1")
		if i%4 >= 2 {
			waiter.Send("QUIT\r\n") // which hides the hang-up from a peek
		}
		expect.Is(t, waiter.Close(), nil)
		expect.OK(t)(queue.New(s.db, "q").Push(t.Context(), "x"))
		replies(t, pusher.Do("LPOP", "q"), `"x"`)
	}
}

func TestRotationOfExpiringKey(t *testing.T) {
	s := serve(t)
	waiter, pusher := s.dial(), s.dial()
	for range 100 {
		waiter.Send("BRPOPLPUSH q q 0.005\r\n")
		pusher.Send("MULTI\r\nRPUSH q x\r\nPEXPIRE q 1\r\nEXEC\r\n")
		if got := waiter.Receive().String(); got != `"x"` && got != "*-1" {
			t.Fatal(got)
		}
		for range 4 {
			pusher.Receive()
		}
	}
}

func TestUnblockAndKill(t *testing.T) {
	s := serve(t)
	waiter, admin := s.dial(), s.dial()
	id := waiter.Do("CLIENT", "ID").Text
	block := func() {
		waiter.Send("BLPOP q 0\r\n")
		admin.Await("blocked_clients:1")
	}
	replies(t, admin.Do("CLIENT", "UNBLOCK", id), ":0")
	block()
	if line := admin.Do("CLIENT", "LIST", "ID", id).Text; !strings.Contains(line, " flags=b ") || !strings.Contains(line, " cmd=blpop ") {
		t.Error(line)
	}
	replies(t, admin.Do("CLIENT", "UNBLOCK", id), ":1")
	replies(t, waiter.Receive(), "*-1")
	block()
	replies(t, admin.Do("CLIENT", "UNBLOCK", id, "ERROR"), ":1")
	replies(t, waiter.Receive(), "-UNBLOCKED client unblocked via CLIENT UNBLOCK")
	block()
	admin.Send("CLIENT KILL ID " + id + "\r\nRPUSH q x\r\nLLEN q\r\n")
	for range 3 {
		replies(t, admin.Receive(), ":1")
	}
	expect.Equal(t, nextReply(waiter), "closed")
}

func TestTooManyClients(t *testing.T) {
	s := serveWith(t, engine.New(), server.Config{MaxClients: 1}, nil)
	first := s.dial()
	replies(t, first.Do("PING"), "+PONG")
	second := s.dial()
	replies(t, second.Do("PING"), "-ERR max number of clients reached")
	expect.Equal(t, nextReply(second), "closed")
	expect.Value(t, server.Stats{Clients: 1, Accepted: 1, Rejected: 1, Commands: 1})(s.Stats())
}

// Many clients write a whole pipeline before they read any of it.
func TestClientThatDoesNotRead(t *testing.T) {
	const n = 2 * server.MaxUnread >> 20
	s := serve(t)
	slow, other := s.dial(), s.dial()
	replies(t, other.Do("SET", "big", megabyte), "+OK")
	slow.Send(strings.Repeat("GET big\r\nINCR done\r\n", n) + strings.Repeat(redistest.Encode("SET", "big", megabyte), 16))
	expect.Is(t, slow.Conn.(*net.TCPConn).CloseWrite(), nil)

	if done, _ := strconv.Atoi(other.Do("GET", "done").Text); done == n {
		t.Fatal("the server holds every reply")
	}
	for i := range n {
		expect.Equal(t, len(slow.Receive().Text), len(megabyte))
		replies(t, slow.Receive(), ":"+strconv.Itoa(i+1))
	}
	for range 16 {
		replies(t, slow.Receive(), "+OK")
	}
	expect.Equal(t, nextReply(slow), "closed")
}

func TestSlowSubscriberIsDropped(t *testing.T) {
	s := serve(t)
	slow, publisher := s.dialInProcess(), s.dial()
	slow.Do("SUBSCRIBE", "c")
	for sent := 0; publisher.Do("PUBLISH", "c", megabyte).Text == "1"; sent++ {
		if sent > 4*session.MaxUnreadMessages>>20 {
			t.Fatal("still subscribed")
		}
	}
	publisher.Await("client_output_buffer_limit_disconnections:1")
}

func TestLongReplyIsNotUnreadMessages(t *testing.T) {
	s := serve(t)
	c, other := s.dialInProcess(), s.dial()
	c.Do("HELLO", "3")
	replies(t, c.Do("CLIENT", "TRACKING", "ON"), "+OK")
	replies(t, c.Do("GET", "k"), "_")
	long := strings.Repeat(megabyte, session.MaxUnreadMessages>>20+1)
	replies(t, other.Do("RPUSH", "q", long), ":1")
	c.Send("LPOP q\r\n")
	for other.Do("EXISTS", "q").Text == "1" {
		time.Sleep(time.Millisecond)
	}
	replies(t, other.Do("SET", "k", "v"), "+OK")
	expect.Equal(t, len(c.Receive().Text), len(long))
	replies(t, c.Receive(), `>["invalidate" *["k"]]`)
}

func TestLimitOfTransaction(t *testing.T) {
	c := serve(t).dialInProcess()
	c.Send("MULTI\r\n" + strings.Repeat("INCR n\r\n", session.MaxQueuedCommands+1) + "EXEC\r\nEXISTS n\r\nQUIT\r\n")
	all, err := io.ReadAll(c.Conn)
	expect.Is(t, err, nil)
	_, end, _ := strings.Cut(string(all), "-")
	expect.Equal(t, end, "ERR a transaction may hold 1048576 commands and 536870912 bytes\r\n-EXECABORT Transaction discarded because of previous errors.\r\n:0\r\n+OK\r\n")
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryFollowsTheBytes(t *testing.T) {
	s := serve(t)
	c, before := s.dial(), heapInUse()
	for range 20 {
		liar := s.dial()
		liar.Send("PING\r\n*" + strconv.Itoa(resp.MaxArgs) + "\r\n$" + strconv.Itoa(resp.MaxBulk) + "\r\nx")
		replies(t, liar.Receive(), "+PONG")
	}
	expect.Equal(t, len(c.Do("ECHO", strings.Repeat(megabyte, 8)).Text), 8<<20)
	replies(t, c.Do("ZADD", "z", "1", "member"), ":1")
	c.Send("BLPOP q 0\r\n") // neither may keep its words, and so the buffer
	for deadline := time.Now().Add(30 * time.Second); heapInUse() > before+1<<20; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("idle connections hold %d bytes", heapInUse()-before)
		}
	}
}

func TestClosedConnectionsLeaveNothing(t *testing.T) {
	s := serve(t)
	admin := s.dial()
	admin.Await("connected_clients:1")
	goroutines := runtime.NumGoroutine()
	for i := range 100 {
		c := []func() *redistest.Client{s.dial, s.dialInProcess}[i%2]()
		c.Send("HELLO 3\r\nCLIENT TRACKING ON\r\nGET k\r\nWATCH w\r\nSUBSCRIBE c\r\nPSUBSCRIBE p\r\nBLPOP q 0\r\n")
		c.Receive()
		expect.Is(t, c.Close(), nil)
	}
	for _, line := range []string{"connected_clients:1", "tracking_total_keys:0", "pubsub_channels:0", "pubsub_patterns:0", "blocked_clients:0"} {
		admin.Await(line)
	}
	for deadline := time.Now().Add(30 * time.Second); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-goroutines)
		}
	}
}

func TestShutdownAnswersWhatIsInFlight(t *testing.T) {
	s := serve(t)
	waiter, idle := s.dial(), s.dial()
	waiter.Send("BLPOP q 0\r\nRPUSH q x\r\n")
	idle.Await("blocked_clients:1")
	expect.Is(t, s.Shutdown(t.Context()), nil)

	replies(t, waiter.Receive(), "*-1")
	replies(t, waiter.Receive(), ":1")
	expect.Equal(t, nextReply(waiter), "closed")
	expect.Equal(t, nextReply(idle), "closed")
	expect.Error(t, server.ErrClosed)(s.Dial(t.Context(), "", ""))
}

func TestShutdownGivesUpWithItsContext(t *testing.T) {
	s := serve(t)
	s.dialInProcess().Send(redistest.Encode("ECHO", megabyte) + "SET done 1\r\n")
	s.dial().Await("db0:keys=1,expires=0")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	expect.Is(t, s.Shutdown(ctx), context.DeadlineExceeded)
}

func TestClosedEngine(t *testing.T) {
	s := serve(t)
	waiter, idle := s.dial(), s.dial()
	waiter.Send("BLPOP q 0\r\n")
	idle.Await("blocked_clients:1")
	expect.Is(t, s.db.Close(), nil)
	const closed = "-ERR engine is closed"
	replies(t, waiter.Receive(), closed)
	replies(t, idle.Do("PING"), closed)
	replies(t, s.dial().Do("PING"), closed)
}

func TestOutOfMemory(t *testing.T) {
	c := serveWith(t, engine.New(engine.MaxMemory(4<<20)), server.Config{}, nil).dial()
	reply := c.Do("RPUSH", "q", megabyte)
	for i := 0; i < 8 && !reply.IsError(); i++ {
		reply = c.Do("RPUSH", "q", megabyte)
	}
	replies(t, reply, "-OOM command not allowed when used memory > 'maxmemory'.")
	expect.Equal(t, len(c.Do("LPOP", "q", "2").Elements), 2)
	expect.Equal(t, c.Do("RPUSH", "q", "x").IsError(), false)
}

func TestOutOfMemoryAbortsTransaction(t *testing.T) {
	s := serveWith(t, engine.New(engine.MaxMemory(1<<20)), server.Config{}, nil)
	c, subscriber := s.dial(), s.dial()
	subscriber.Do("SUBSCRIBE", "c")
	replies(t, c.Do("RPUSH", "replaced", "old"), ":1")
	replies(t, c.Do("RPUSH", "working", "job", megabyte), ":2")
	for _, command := range []string{"MULTI", "PUBLISH c moved", "RPUSH done job", "LREM working 1 job", "SELECT 1"} {
		c.Do(strings.Fields(command)...)
	}
	replies(t, c.Do("EXEC"), "-EXECABORT Transaction discarded because of: OOM command not allowed when used memory > 'maxmemory'.")
	replies(t, c.Do("LLEN", "working"), ":2")
	replies(t, subscriber.Do("PING"), `*["pong" ""]`)

	// One that has begun to write goes on to its end.
	for _, command := range []string{"MULTI", "DEL replaced", "RPUSH replaced new"} {
		c.Do(strings.Fields(command)...)
	}
	replies(t, c.Do("EXEC"), "*[:1 :1]")
}

// Among many keys, those of a pipeline are looked at ahead of their commands.
func TestPipelineOverManyKeys(t *testing.T) {
	const keys = 3000
	c := serve(t).dial()
	kinds := []struct{ write, kind string }{
		{"RPUSH $ a", "list"}, {"ZADD $ 1 a", "zset"}, {"HSET $ a b", "hash"}, {"SADD $ a", "set"},
		{"APPEND $ ", "string"}, {"DEL $", "none"},
	}
	for range 2 {
		var pipeline strings.Builder
		for i := range keys {
			key := strconv.Itoa(i)
			pipeline.WriteString(redistest.Encode(strings.Split(strings.Replace(kinds[i%len(kinds)].write, "$", key, 1), " ")...))
			pipeline.WriteString(redistest.Encode("TYPE", key))
		}
		c.Send(pipeline.String())
		for i := range keys {
			expect.Equal(t, c.Receive().Kind, ':')
			replies(t, c.Receive(), "+"+kinds[i%len(kinds)].kind)
		}
	}
}
