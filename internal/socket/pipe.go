package socket

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// pipeBuffer is how many bytes one direction of a pipe holds before writes wait.
const pipeBuffer = 256 << 10

// A pipeEnd is an end of a connection within the process. Unlike net.Pipe it has
// buffers, so a write does not wait for the other side to be scheduled.
type pipeEnd struct{ in, out *stream }

// A stream is one direction of a pipe.
type stream struct {
	mu             sync.Mutex
	data           bytes.Buffer
	reader, writer side
}

// A side is the state of a stream's reader or writer.
type side struct {
	changed  sync.Cond
	closed   bool
	deadline time.Time
	timer    *time.Timer
	timerAt  time.Time // zero if the timer is not set
}

// Pipe returns the ends of a connection within the process.
func Pipe() (a, b net.Conn) {
	var streams [2]stream
	for i := range streams {
		s := &streams[i]
		s.reader.changed.L, s.writer.changed.L = &s.mu, &s.mu
	}
	return &pipeEnd{&streams[0], &streams[1]}, &pipeEnd{&streams[1], &streams[0]}
}

// check returns why the side cannot go on, if it cannot.
func (s *side) check() error {
	switch {
	case s.closed:
		return net.ErrClosed
	case !s.deadline.IsZero() && time.Until(s.deadline) <= 0:
		return os.ErrDeadlineExceeded
	}
	return nil
}

// wait returns after a change, or by the deadline. Clients push their deadline back
// before each command, so the timer is left alone unless it would be late.
func (s *side) wait() {
	if !s.deadline.IsZero() && (s.timerAt.IsZero() || s.deadline.Before(s.timerAt)) {
		s.stopTimer()
		s.timerAt, s.timer = s.deadline, time.AfterFunc(time.Until(s.deadline), func() {
			s.change(func() { s.timerAt = time.Time{} })
		})
	}
	s.changed.Wait()
}

func (s *side) stopTimer() {
	if s.timer != nil {
		s.timer.Stop()
	}
}

func (s *side) change(fn func()) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	fn()
	s.changed.Broadcast()
}

func (p *pipeEnd) Read(b []byte) (int, error) {
	s := p.in
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ; s.reader.wait() {
		if err := s.reader.check(); err != nil || len(b) == 0 {
			return 0, err
		}
		if s.data.Len() > 0 || s.writer.closed {
			s.writer.changed.Broadcast()
			return s.data.Read(b)
		}
	}
}

func (p *pipeEnd) Write(b []byte) (n int, err error) {
	s := p.out
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ; s.writer.wait() {
		if err := s.writer.check(); err != nil {
			return n, err
		}
		if s.reader.closed {
			return n, io.ErrClosedPipe
		}
		if n += s.put(b[n:]); n == len(b) {
			return n, nil
		}
	}
}

func (p *pipeEnd) tryWrite(b []byte) int {
	s := p.out
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reader.closed || s.writer.closed {
		return 0
	}
	return s.put(b)
}

func (s *stream) put(b []byte) int {
	n, _ := s.data.Write(b[:min(len(b), pipeBuffer-s.data.Len())])
	s.reader.changed.Broadcast()
	return n
}

func (p *pipeEnd) peerClosed() bool {
	p.in.mu.Lock()
	defer p.in.mu.Unlock()
	return p.in.writer.closed
}

func (p *pipeEnd) Close() error {
	closeSide(&p.out.writer, &p.out.reader)
	closeSide(&p.in.reader, &p.in.writer)
	return nil
}

func closeSide(own, other *side) {
	own.change(func() {
		own.closed = true
		own.stopTimer()
		other.changed.Broadcast()
	})
}

func (s *side) setDeadline(t time.Time) error {
	s.change(func() { s.deadline = t })
	return nil
}

func (p *pipeEnd) SetReadDeadline(t time.Time) error  { return p.in.reader.setDeadline(t) }
func (p *pipeEnd) SetWriteDeadline(t time.Time) error { return p.out.writer.setDeadline(t) }

func (p *pipeEnd) SetDeadline(t time.Time) error {
	_ = p.SetReadDeadline(t) // never fails
	return p.SetWriteDeadline(t)
}

func (*pipeEnd) LocalAddr() net.Addr  { return pipeAddr{} }
func (*pipeEnd) RemoteAddr() net.Addr { return pipeAddr{} }

type pipeAddr struct{}

func (pipeAddr) Network() string { return "pipe" }
func (pipeAddr) String() string  { return "in-process:0" }
