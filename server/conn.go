package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/resp"
	"github.com/fastrq/fastrq-embedded/internal/session"
	"github.com/fastrq/fastrq-embedded/internal/socket"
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

// A conn is a client's connection, and its session's Link. Its life is a loop of read,
// turn and reply, which its own goroutine runs, or else a poller.
type conn struct {
	server     *Server
	addr       string
	joinPoller func() error // nil unless the socket is a polled one
	in         resp.Reader
	session    *session.Session
	outbox

	// What the latest turn found.
	more, closing bool
	stalled       bool            // commands wait for the client to read
	deadline      time.Time       // of a blocked command
	scouted       <-chan struct{} // of a command that waits for the disk

	refusal    error     // of input, for the next turn to report
	refused    error     // why the client is being dropped, for the log
	inputEnded bool      // the client has closed its end, or only half of it
	idleAt     time.Time // when to release memory, or zero
	idle       bool      // the next turn should release the session's
	guestUntil time.Time // zero unless the client has yet to give the password
}

func newConn(server *Server, nc net.Conn) *conn {
	c := &conn{server: server, addr: nc.RemoteAddr().String()}
	c.caughtUp, c.drained.L = c.Wake, &c.mu
	if !server.pollers.adopt(c, nc) {
		c.socket = socket.New(nc)
	}
	return c
}

func (c *conn) serve(nc net.Conn) {
	if c.open(nc) {
		if c.joinPoller == nil {
			for turn, open := c.turn, true; open; {
				open = c.reply(c.server.db.Turn(turn)) && c.read()
			}
		} else if err := c.joinPoller(); err != nil {
			c.refused = err
		} else {
			return // the poller has c now, and will call finish
		}
	}
	c.finish()
}

func (c *conn) open(nc net.Conn) bool {
	if secure, ok := nc.(*tls.Conn); ok {
		ctx, cancel := context.WithTimeout(context.Background(), guestTime)
		defer cancel()
		if err := secure.HandshakeContext(ctx); err != nil {
			c.server.config.Logger.Info("TLS handshake failed", "addr", c.addr, "error", err)
			return false
		}
	}
	var refused error
	laddr := nc.LocalAddr().String()
	err := c.server.db.Turn(func(t *engine.Turn) { c.session, refused = c.server.host.Open(t, c, c.addr, laddr) })
	if err = errors.Join(err, refused); err != nil {
		c.fail(err)
	}
	return err == nil
}

// read takes input, or learns of another reason to take a turn. It reports whether
// the connection goes on.
func (c *conn) read() bool {
	if c.more {
		return true
	}
	switch err := c.in.Fill(c.socket); {
	case err == nil:
	case errors.Is(err, os.ErrDeadlineExceeded):
		if c.idle = !c.idleAt.IsZero() && !time.Now().Before(c.idleAt); c.idle {
			c.in.Release()
			c.releaseBuffers()
		}
	case errors.As(err, new(resp.ProtocolError)):
		c.refusal = err
	default:
		c.inputEnded = errors.Is(err, io.EOF)
		return false
	}
	return true
}

// turn runs as the engine's writer, perhaps on another goroutine.
func (c *conn) turn(t *engine.Turn) {
	s, stopping := c.session, c.server.stopping.Load()
	s.Begin(t)
	c.more = false
	for n, warmed := 0, 0; ; n++ {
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
		if n == warmed {
			warmed += t.Warm(c.in.Upcoming)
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
	c.closing, c.deadline, c.scouted, c.idle = c.closing || s.Closing(), s.Deadline(), s.Scouted(), false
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

// reply sends the replies of a turn, or else err, the reason that there was none. It
// reports whether the connection goes on.
func (c *conn) reply(err error) bool {
	switch {
	case err != nil:
		c.fail(err)
		return false
	case c.more:
		// Turns share a sync, unless there is enough to keep the socket busy.
		return c.Unread() < repliesPerTurn || c.flush()
	}
	return c.flush() && !c.closing && c.setDeadline()
}

// setDeadline has the next read end when there is something to do without input. It
// reports false if a guest's time is up.
func (c *conn) setDeadline() bool {
	switch {
	case !c.in.Guest:
		c.guestUntil = time.Time{}
	case c.guestUntil.IsZero():
		c.guestUntil = time.Now().Add(guestTime)
	case !time.Now().Before(c.guestUntil):
		return false
	}
	if c.idleAt = (time.Time{}); c.in.Buffered() == 0 && c.in.Size()+c.bufferSize() > idleBuffers {
		c.idleAt = time.Now().Add(idleAfter)
	}
	c.socket.SetDeadline(earliest(c.idleAt, earliest(c.deadline, c.guestUntil)))
	return true
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// finish ends the connection, once the client has had its last replies.
func (c *conn) finish() {
	db := c.server.db
	for open := c.inputEnded; open && c.awaitOwed(); {
		open = c.reply(db.Turn(c.turn))
	}
	if c.session != nil {
		_ = db.Turn(c.session.Close) // an engine that has stopped holds nothing
	}
	if c.refused != nil {
		c.server.config.Logger.Warn("dropping a client", "addr", c.addr, "reason", c.refused)
	}
	if c.deliver() && !c.inputEnded && c.socket.CloseWrite() {
		c.linger()
	}
	c.socket.Close()
	c.server.forget(c)
}

// awaitOwed reports whether a client that has closed its own half is owed another
// turn, once that is due.
func (c *conn) awaitOwed() bool {
	if c.scouted != nil {
		<-c.scouted
		return true
	}
	return c.more || c.stalled && c.deliver()
}

// deliver writes all that is unread to a client that will send no more, and
// reports whether it could.
func (c *conn) deliver() bool {
	defer time.AfterFunc(lastWrites, c.Abort).Stop()
	c.outbox.Flush()
	return c.awaitDrained()
}

// linger discards input until the client closes, or for lastReads.
func (c *conn) linger() {
	deadline, discard := time.Now().Add(lastReads), make([]byte, 4<<10)
	for c.socket.SetDeadline(deadline); time.Now().Before(deadline); {
		if _, err := c.socket.Read(discard); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
}

// Flush is part of session.Link. A poller has it done without another goroutine.
func (c *conn) Flush() {
	if c.joinPoller != nil {
		c.Wake()
	} else {
		c.outbox.Flush()
	}
}

// Wake is part of session.Link.
func (c *conn) Wake() { c.socket.Interrupt() }

// Gone is part of session.Link.
func (c *conn) Gone() bool { return c.socket.Gone() }

// Abort is part of session.Link.
func (c *conn) Abort() { c.socket.Abort() }
