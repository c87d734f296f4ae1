// Package server serves an engine to Redis's clients.
//
//	srv := server.New(db, server.Config{})
//	listener, err := net.Listen("tcp", "127.0.0.1:6379")
//	...
//	go srv.Serve(listener)
//	defer srv.Shutdown(ctx)
//
// The program goes on using db, and shares its keys with the clients, on their
// database 0. For TLS, wrap the listener with tls.NewListener. A client in the
// same process needs no listener: see [Server.Dial].
//
// # How a connection runs
//
// It reads what has arrived, takes one turn as the engine's writer to run all the
// commands in it, waits for one sync, and writes all the replies. On Linux, a few
// goroutines do that for all plain TCP and Unix sockets, which the server takes
// over from their net.Conn. Any other connection has a goroutine of its own, and so
// does the writing to a client that is slow to read.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/script"
	"github.com/fastrq/fastrq-embedded/internal/session"
	"github.com/fastrq/fastrq-embedded/internal/socket"
)

const (
	// storageFiles is the most descriptors that clients leave free. An engine that
	// cannot open its next file fails.
	storageFiles = 1280
	// crowdedPause is how often a server with no descriptor to spare looks again.
	crowdedPause = 10 * time.Millisecond
)

var (
	// ErrClosed is what Serve and Dial return after Shutdown or Close.
	ErrClosed = errors.New("server is closed")
	// ErrNoPassword is what Serve returns for a listener that other machines can
	// reach, unless there is a password.
	ErrNoPassword = errors.New("listening beyond loopback needs a password")
)

// Config tunes a server. The zero value is the default.
type Config struct {
	// Password, if set, is what every client must give with AUTH or HELLO.
	Password string
	// MaxClients is the most connections at a time. The default is 10,000. It is
	// lowered if the process may not open that many files and leave some for storage.
	MaxClients int
	// Logger is told of clients that are dropped, and why. The default discards.
	Logger *slog.Logger
}

// CheckAddr returns ErrNoPassword if Serve would refuse a listener at addr.
func (c Config) CheckAddr(addr net.Addr) error {
	if tcp, ok := addr.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && c.Password == "" {
		return fmt.Errorf("%s: %w", addr, ErrNoPassword)
	}
	return nil
}

// A Server serves one engine on any number of listeners. It is safe for
// concurrent use.
type Server struct {
	db      *engine.DB
	config  Config
	host    *session.Host
	backups *backups
	// maxConns bounds clients together with the connections that are in their TLS
	// handshake, being refused or closing.
	maxConns int

	mu        sync.Mutex
	stopping  atomic.Bool // set under mu
	listeners map[*net.Listener]struct{}
	conns     map[*conn]struct{}
	pollers   pollers
	running   sync.WaitGroup // the connections
}

// New returns a server for db. Closing db, after the server, is left to the caller.
func New(db *engine.DB, config Config) *Server {
	config.MaxClients = cmp.Or(max(config.MaxClients, 0), 10_000)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	files := socket.MaxFiles()
	maxConns := files - min(files/4, storageFiles)
	if fit := maxConns - maxConns/16; fit < config.MaxClients {
		config.Logger.Warn("the limit on open files allows fewer clients", "files", files, "clients", fit)
		config.MaxClients = fit
	}
	table, backups := command.NewTable(), newBackups(db)
	table.Add(script.Commands(config.Logger), backups.commands())
	return &Server{
		db: db, config: config, host: session.NewHost(table, session.Config(config)), backups: backups, maxConns: maxConns,
		listeners: map[*net.Listener]struct{}{}, conns: map[*conn]struct{}{},
	}
}

// Serve accepts clients until Shutdown or Close, when it returns ErrClosed, or
// until the listener fails. It closes the listener.
func (s *Server) Serve(listener net.Listener) error {
	defer listener.Close()
	if err := s.config.CheckAddr(listener.Addr()); err != nil {
		return err
	}
	if !s.unlessStopping(func() { s.listeners[&listener] = struct{}{} }) {
		return ErrClosed
	}
	defer s.locked(func() { delete(s.listeners, &listener) })

	for pause := time.Duration(0); ; {
		for s.crowded() {
			time.Sleep(crowdedPause)
		}
		nc, err := listener.Accept()
		var temporary interface{ Temporary() bool }
		switch {
		case err == nil:
			pause = 0
			s.start(nc)
		case s.stopping.Load():
			return ErrClosed
		case errors.As(err, &temporary) && temporary.Temporary(): // out of descriptors, most likely
			pause = min(2*pause+5*time.Millisecond, time.Second)
			s.config.Logger.Warn("cannot accept a client", "error", err, "pause", pause)
			time.Sleep(pause)
		default:
			return err
		}
	}
}

func (s *Server) crowded() (crowded bool) {
	s.unlessStopping(func() { crowded = len(s.conns) >= s.maxConns })
	return crowded
}

// Dial returns a connection to the server that uses no socket. It ignores network
// and addr, which make it fit the Dialer option of go-redis.
func (s *Server) Dial(ctx context.Context, network, addr string) (net.Conn, error) { //nolint:revive // the names document it
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	client, server := socket.Pipe()
	if !s.start(server) {
		return nil, ErrClosed
	}
	return client, nil
}

func (s *Server) start(nc net.Conn) bool {
	started := s.unlessStopping(func() {
		c := newConn(s, nc)
		s.conns[c] = struct{}{}
		s.running.Add(1)
		go c.serve(nc)
	})
	if !started {
		socket.New(nc).Close()
	}
	return started
}

// forget is the last thing that a connection does.
func (s *Server) forget(c *conn) {
	s.locked(func() { delete(s.conns, c) })
	s.running.Done()
}

// await returns when a server that is stopping has stopped.
func (s *Server) await() {
	s.running.Wait()
	s.locked(s.pollers.close)
}

func (s *Server) locked(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

func (s *Server) unlessStopping(fn func()) (ran bool) {
	s.locked(func() {
		if ran = !s.stopping.Load(); ran {
			fn()
		}
	})
	return ran
}

// Shutdown stops accepting clients, answers the commands that have been read, with
// those that wait timing out at once, and closes the connections. If ctx ends
// before every client has taken its replies, it does as Close and returns ctx's error.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stop((*conn).Wake)
	cancel := context.AfterFunc(ctx, func() { s.stop((*conn).Abort) })
	if s.await(); !cancel() {
		return ctx.Err()
	}
	return nil
}

// Close closes the listeners and the connections at once. A client may miss the
// reply to a command that has run.
func (s *Server) Close() error {
	s.stop((*conn).Abort)
	s.await()
	return nil
}

func (s *Server) stop(end func(*conn)) {
	s.locked(func() {
		s.stopping.Store(true)
		s.backups.close()
		for listener := range s.listeners {
			_ = (*listener).Close() // Serve has nothing to learn from a failure
		}
		for c := range s.conns {
			end(c)
		}
	})
}

// Stats is the state of a server's clients.
type Stats struct {
	// Clients counts the connections, and the others those in each state.
	Clients, Blocked, Subscribed, Tracking, Watching int
	// Since the start: connections accepted, refused for their number, and dropped
	// for not reading their messages, and commands run.
	Accepted, Rejected, Dropped, Commands int64
}

// Stats counts the clients. It fails if the engine has stopped.
func (s *Server) Stats() (stats Stats, err error) {
	err = s.db.Turn(func(t *engine.Turn) { stats = Stats(s.host.Stats(t)) })
	return stats, err
}
