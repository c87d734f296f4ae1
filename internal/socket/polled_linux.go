package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readPause is how long a read waits for input on a socket that is not polled, as
// only one that is closing is.
const readPause = 5 * time.Millisecond

// A Polled is a Socket that Go's runtime does not watch, since that would wake a
// second thread for each request. It belongs to a Poller.
type Polled[T any] struct {
	poller *Poller[T]
	fd     int
	owner  T

	// These change under the poller's lock.
	polled, closed bool
	interrupted    atomic.Bool   // may be read without the lock
	watched        uint32        // the events that epoll reports
	room           chan struct{} // closed for a write that waits

	readableIn uint64 // a round of the poller
	aborted    atomic.Bool

	deadline time.Time
	timer    *time.Timer
}

// Pollable reports whether nc is a plain socket, which a Poller can adopt.
func Pollable(nc net.Conn) bool { return rawOf(nc) != nil }

// Adopt closes nc, which is Pollable, and returns a Polled in its place. If there is
// no descriptor to spare, it leaves nc alone and returns nil.
func (p *Poller[T]) Adopt(nc net.Conn) *Polled[T] {
	fd := -1
	_ = rawOf(nc).Control(func(original uintptr) { fd, _ = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	if fd < 0 {
		return nil
	}
	_ = nc.Close() // the connection lives on in fd
	return &Polled[T]{poller: p, fd: fd}
}

// transfer is a receive or a send. It never waits, so the scheduler need not know of it.
func (s *Polled[T]) transfer(call uintptr, b []byte) (int, error) {
	if s.aborted.Load() {
		return 0, net.ErrClosed
	}
	n, _, errno := unix.RawSyscall6(call, uintptr(s.fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), unix.MSG_NOSIGNAL, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func (s *Polled[T]) Read(b []byte) (int, error) {
	if s.polled && s.readableIn != s.poller.round {
		return 0, os.ErrDeadlineExceeded
	}
	switch n, err := s.transfer(unix.SYS_RECVFROM, b); {
	case n == 0 && err == nil:
		return 0, io.EOF
	case !errors.Is(err, unix.EAGAIN):
		return n, err
	case !s.polled:
		time.Sleep(readPause)
	}
	return 0, os.ErrDeadlineExceeded
}

func (s *Polled[T]) Write(b []byte) (done int, err error) {
	for done < len(b) && err == nil {
		var n int
		if n, err = s.transfer(unix.SYS_SENDTO, b[done:]); errors.Is(err, unix.EAGAIN) {
			err = s.poller.awaitRoom(s)
		}
		done += n
	}
	return done, err
}

// TryWrite is part of Socket.
func (s *Polled[T]) TryWrite(b []byte) int {
	n, _ := s.transfer(unix.SYS_SENDTO, b) // Write will meet the same error
	return n
}

// SetDeadline is part of Socket.
func (s *Polled[T]) SetDeadline(t time.Time) {
	switch s.deadline = t; {
	case t.IsZero() && s.timer == nil:
	case t.IsZero():
		s.timer.Stop()
	case s.timer == nil:
		s.timer = time.AfterFunc(time.Until(t), s.Interrupt)
	default:
		s.timer.Reset(time.Until(t))
	}
}

// Interrupt is part of Socket, but only between Add and Remove.
func (s *Polled[T]) Interrupt() {
	if !s.interrupted.Load() {
		s.unlessClosed(func() { s.poller.interrupt(s) })
	}
}

// Gone is part of Socket. It must not be called after Close.
func (s *Polled[T]) Gone() bool { return s.aborted.Load() || hungUp(uintptr(s.fd)) }

// CloseWrite is part of Socket.
func (s *Polled[T]) CloseWrite() bool { return unix.Shutdown(s.fd, unix.SHUT_WR) == nil }

// Abort is part of Socket.
func (s *Polled[T]) Abort() {
	s.aborted.Store(true)
	s.unlessClosed(func() { _ = unix.Shutdown(s.fd, unix.SHUT_RDWR) }) // it may be broken already
}

// Close is part of Socket. No write may be under way.
func (s *Polled[T]) Close() {
	s.SetDeadline(time.Time{})
	s.aborted.Store(true)
	s.unlessClosed(func() { s.closed = true })
	_ = unix.Close(s.fd)
}

// unlessClosed keeps fn from a descriptor that may have become another file's.
func (s *Polled[T]) unlessClosed(fn func()) {
	s.poller.mu.Lock()
	defer s.poller.mu.Unlock()
	if !s.closed {
		fn()
	}
}
