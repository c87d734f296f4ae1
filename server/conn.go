package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/resp"
	"github.com/fastrq/fastrq-embedded/internal/session"
)

const (
	// A turn ends after this many commands or bytes of replies, so that one long
	// pipeline does not keep other clients waiting.
	commandsPerTurn = 1024
	repliesPerTurn  = 256 << 10
	// A client with more unread replies than this has no more commands run until it
	// catches up.
	maxUnread      = 32 << 20
	maxGuestUnread = 16 << 10
	// A connection that is quiet for idleAfter gives up buffers over idleBuffers.
	idleBuffers = 64 << 10
	idleAfter   = time.Second
	// guestTime is how long a client has for the TLS handshake, and to give the password.
	guestTime = 30 * time.Second
	// A connection that is closing has lastWrites to deliver its replies. Then it
	// reads for lastReads, since a close with input unread would destroy them.
	lastWrites = time.Minute
	lastReads  = 100 * time.Millisecond
)

// A conn is a client's connection, and its session's Link.
type conn struct {
	server  *Server
	socket  socket
	in      resp.Reader
	session *session.Session
	outbox
	woken atomic.Bool

	// What the latest turn found.
	more, closing bool
	stalled       bool      // commands wait for the client to read
	deadline      time.Time // of a blocked command

	refusal    error     // of input, for the next turn to report
	refused    error     // why the client is being dropped, for the log
	idle       bool      // the next turn should release memory
	guestUntil time.Time // zero unless the client has yet to give the password
	armed      bool      // the socket may have a read deadline
}

func newConn(server *Server, nc net.Conn) *conn {
	c := &conn{server: server, socket: newSocket(nc)}
	c.outbox.socket, c.caughtUp, c.drained.L = &c.socket, c.Wake, &c.mu
	return c
}

func (c *conn) serve() {
	defer c.socket.close()
	if !c.open() {
		return
	}
	for turn, alive := c.turn, true; alive; {
		alive = c.run(turn) && c.read()
	}
	_ = c.server.db.Turn(c.session.Close) // an engine that has stopped holds nothing
	c.linger()
}

func (c *conn) open() bool {
	if secure, ok := c.socket.Conn.(*tls.Conn); ok {
		ctx, cancel := context.WithTimeout(context.Background(), guestTime)
		defer cancel()
		if err := secure.HandshakeContext(ctx); err != nil {
			c.server.config.Logger.Info("TLS handshake failed", "addr", c.socket.RemoteAddr().String(), "error", err)
			return false
		}
	}
	var refused error
	addr, laddr := c.socket.RemoteAddr().String(), c.socket.LocalAddr().String()
	err := c.server.db.Turn(func(t *engine.Turn) { c.session, refused = c.server.host.Open(t, c, addr, laddr) })
	if err = errors.Join(err, refused); err != nil {
		c.fail(err)
		c.linger()
	}
	return err == nil
}

// run runs the commands that have arrived and sends their replies. It reports
// whether the connection goes on.
func (c *conn) run(turn func(*engine.Turn)) bool {
	for c.more = true; c.more; {
		if err := c.server.db.Turn(turn); err != nil {
			c.fail(err)
			return false
		}
		// Turns share a sync, unless there is enough to keep the socket busy.
		if (!c.more || c.Unread() >= repliesPerTurn) && !c.flush() {
			return false
		}
	}
	return !c.closing
}

// turn runs as the engine's writer, perhaps on another goroutine.
func (c *conn) turn(t *engine.Turn) {
	s, stopping := c.session, c.server.stopping.Load()
	s.Begin(t)
	c.more = false
	for n := 0; ; n++ {
		if stopping {
			s.TimeOut()
		}
		c.in.Guest = s.Guest()
		if c.stalled = s.Ready() && c.behind(); c.stalled || !s.Ready() {
			break
		}
		if c.more = n == commandsPerTurn || s.Replied() >= repliesPerTurn; c.more {
			break
		}
		words, err := c.in.Next()
		if words == nil {
			c.closing = stopping
			c.refuse(err)
			break
		}
		s.Run(words)
	}
	c.refuse(c.refusal)
	if s.End(); c.idle {
		s.Release()
	}
	c.closing, c.deadline, c.idle = c.closing || s.Closing(), s.Deadline(), false
}

// behind reports whether the client must read before more of its commands run.
// Input is still taken meanwhile: many clients write a whole pipeline first.
func (c *conn) behind() bool {
	if c.in.Guest {
		return c.wakeUnder(maxGuestUnread)
	}
	return c.wakeUnder(maxUnread)
}

// refuse ends the session for its input, unless err is nil.
func (c *conn) refuse(err error) {
	if err == nil {
		return
	}
	if c.closing, c.more = true, false; !errors.Is(err, resp.ErrHTTP) {
		c.session.Fail(err)
	}
	c.refusal, c.refused = nil, err
}

// read waits for input, or for another reason to take a turn. It reports whether
// the connection goes on.
func (c *conn) read() bool {
	switch {
	case !c.in.Guest:
		c.guestUntil = time.Time{}
	case c.guestUntil.IsZero():
		c.guestUntil = time.Now().Add(guestTime)
	case time.Now().After(c.guestUntil):
		return false
	}
	deadline := earliest(c.deadline, c.guestUntil)
	var idleAt time.Time
	if c.in.Buffered() == 0 && c.in.Size()+c.bufferSize() > idleBuffers {
		idleAt = time.Now().Add(idleAfter)
		deadline = earliest(deadline, idleAt)
	}
	if c.armed || !deadline.IsZero() {
		c.armed = !deadline.IsZero()
		_ = c.socket.SetReadDeadline(deadline) // a closed socket fails the read
	}

	err := os.ErrDeadlineExceeded
	if !c.woken.Load() {
		err = c.in.Fill(&c.socket)
	}
	switch {
	case err == nil:
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.woken.Store(false)
		if c.armed, c.idle = true, !idleAt.IsZero() && !time.Now().Before(idleAt); c.idle {
			c.in.Release()
			c.releaseBuffers()
		}
	case errors.As(err, new(resp.ProtocolError)):
		c.refusal = err
	default:
		return errors.Is(err, io.EOF) && c.stalled && c.deliver() // it may have closed only its own half
	}
	return true
}

// deliver writes all that is unread to a client that will send no more, and
// reports whether it could.
func (c *conn) deliver() bool {
	_ = c.socket.SetWriteDeadline(time.Now().Add(lastWrites))
	c.Flush()
	return c.awaitDrained()
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// linger delivers the last replies.
func (c *conn) linger() {
	if c.refused != nil {
		c.server.config.Logger.Warn("dropping a client", "addr", c.socket.RemoteAddr().String(), "reason", c.refused)
	}
	c.deliver()
	if half, ok := c.socket.Conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_ = c.socket.SetReadDeadline(time.Now().Add(lastReads))
		_, _ = io.Copy(io.Discard, c.socket.Conn) // until the client closes, or the deadline
	}
}

// Wake interrupts the connection's read, or has it skip the next.
func (c *conn) Wake() {
	c.woken.Store(true)
	_ = c.socket.SetReadDeadline(time.Unix(1, 0))
}

// Gone reports whether the client has hung up.
func (c *conn) Gone() bool { return c.socket.gone() }

// Abort closes the socket. That can wait for a read to return, so the writer must
// not do it itself.
func (c *conn) Abort() { go c.socket.close() }
