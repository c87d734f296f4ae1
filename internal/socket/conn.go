package socket

import (
	"crypto/tls"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

// A conn is a Socket on any net.Conn.
type conn struct {
	net.Conn
	transport net.Conn        // under TLS, if any
	raw       syscall.RawConn // of the transport, or nil

	deadline    time.Time
	armed       bool // Conn may have a read deadline
	interrupted atomic.Bool

	// For TryWrite, which would otherwise allocate a closure each time.
	writeOnce func(fd uintptr) bool
	data      []byte
	written   int
}

// New returns a Socket whose reads wait.
func New(nc net.Conn) Socket {
	c := &conn{Conn: nc, transport: nc}
	if secure, ok := nc.(*tls.Conn); ok {
		c.transport = secure.NetConn()
	}
	c.raw = rawOf(c.transport)
	return c
}

// rawOf returns the descriptor of a plain socket, or nil. A wrapper that embeds a
// socket must not be bypassed.
func rawOf(nc net.Conn) (raw syscall.RawConn) {
	switch nc := nc.(type) {
	case *net.TCPConn:
		raw, _ = nc.SyscallConn()
	case *net.UnixConn:
		raw, _ = nc.SyscallConn()
	}
	return raw
}

func (c *conn) SetDeadline(t time.Time) { c.deadline = t }

func (c *conn) Read(b []byte) (n int, err error) {
	if c.armed || !c.deadline.IsZero() {
		c.armed = !c.deadline.IsZero()
		_ = c.SetReadDeadline(c.deadline) // a closed socket fails the read
	}
	if err = os.ErrDeadlineExceeded; !c.interrupted.Load() {
		n, err = c.Conn.Read(b)
	}
	if err != nil {
		c.armed = true
		c.interrupted.Store(false)
	}
	return n, err
}

func (c *conn) Interrupt() {
	c.interrupted.Store(true)
	_ = c.SetReadDeadline(time.Unix(1, 0))
}

func (c *conn) TryWrite(data []byte) int {
	if p, ok := c.Conn.(*pipeEnd); ok {
		return p.tryWrite(data)
	}
	if c.raw == nil || c.Conn != c.transport {
		return 0
	}
	if c.writeOnce == nil {
		c.writeOnce = func(fd uintptr) bool {
			c.written = writeNow(fd, c.data)
			return true
		}
	}
	c.data, c.written = data, 0
	_ = c.raw.Write(c.writeOnce) // an ordinary write will meet the same error
	c.data = nil
	return c.written
}

func (c *conn) Gone() (gone bool) {
	if p, ok := c.transport.(*pipeEnd); ok {
		return p.peerClosed()
	}
	if c.raw == nil {
		return false
	}
	err := c.raw.Control(func(fd uintptr) { gone = hungUp(fd) })
	return gone || err != nil
}

func (c *conn) CloseWrite() bool {
	half, ok := c.Conn.(interface{ CloseWrite() error })
	return ok && half.CloseWrite() == nil
}

// Abort leaves Close to another goroutine, since it can wait for a read to return.
func (c *conn) Abort() { go c.Close() }

// Close does not wait to say goodbye in TLS.
func (c *conn) Close() { _ = c.transport.Close() }
