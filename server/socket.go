package server

import (
	"crypto/tls"
	"net"
	"syscall"
)

// A socket is a net.Conn, with the two things that a server needs of one and that
// only some can do: a write that does not wait, and a look at whether the peer has left.
type socket struct {
	net.Conn
	transport net.Conn        // under TLS, if any
	raw       syscall.RawConn // of the transport, or nil

	// For tryWrite, which would otherwise allocate a closure each time.
	writeOnce func(fd uintptr) bool
	data      []byte
	written   int
}

func newSocket(nc net.Conn) socket {
	s := socket{Conn: nc, transport: nc}
	if secure, ok := nc.(*tls.Conn); ok {
		s.transport = secure.NetConn()
	}
	// A wrapper that embeds a socket must not be written around.
	switch transport := s.transport.(type) {
	case *net.TCPConn:
		s.raw, _ = transport.SyscallConn()
	case *net.UnixConn:
		s.raw, _ = transport.SyscallConn()
	}
	return s
}

// close does not wait to say goodbye in TLS.
func (s *socket) close() { _ = s.transport.Close() }

// tryWrite writes as much of data as can be written at once, which may be nothing.
func (s *socket) tryWrite(data []byte) int {
	if p, ok := s.Conn.(*pipeEnd); ok {
		return p.tryWrite(data)
	}
	if s.raw == nil || s.Conn != s.transport {
		return 0
	}
	if s.writeOnce == nil {
		s.writeOnce = func(fd uintptr) bool {
			s.written = writeNow(fd, s.data)
			return true
		}
	}
	s.data, s.written = data, 0
	_ = s.raw.Write(s.writeOnce) // an ordinary write will meet the same error
	s.data = nil
	return s.written
}

// gone reports whether the peer is known to have closed its end.
func (s *socket) gone() (gone bool) {
	if p, ok := s.transport.(*pipeEnd); ok {
		return p.peerClosed()
	}
	if s.raw == nil {
		return false
	}
	err := s.raw.Control(func(fd uintptr) { gone = hungUp(fd) })
	return gone || err != nil
}
