package socket

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxEvents = 128
	// A Poller that expects more input within spinFor looks for it without sleeping.
	// Putting a thread to sleep and waking it takes about as long, and the waking is
	// done at the client's expense.
	spinFor = 30 * time.Microsecond
)

// A Poller tells one goroutine which of many sockets to read. Beside a goroutine
// for each, it saves a read that finds nothing and two switches per request, and
// keeps the work on one thread. Each socket has an owner of type T.
type Poller[T any] struct {
	epoll, bell int // the bell is an eventfd, which ends a sleep
	events      [maxEvents]unix.EpollEvent
	round       uint64
	brisk       bool // the last wait was shorter than spinFor

	mu          sync.Mutex
	sockets     map[int32]*Polled[T]
	interrupted []*Polled[T]
	sleeping    bool
	closed      bool
}

// NewPoller returns a Poller, whose Wait must be called until it returns false.
func NewPoller[T any]() (*Poller[T], error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	p := &Poller[T]{epoll: epoll, sockets: map[int32]*Polled[T]{}}
	if p.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err == nil {
		err = p.control(unix.EPOLL_CTL_ADD, p.bell, unix.EPOLLIN)
	}
	if err != nil {
		p.release()
		return nil, os.NewSyscallError("eventfd", err)
	}
	return p, nil
}

func (p *Poller[T]) control(op, fd int, events uint32) error {
	return unix.EpollCtl(p.epoll, op, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
}

// watch sets the events of s that epoll reports. It needs the lock.
func (p *Poller[T]) watch(s *Polled[T], events uint32) error {
	op := unix.EPOLL_CTL_MOD
	if s.watched == 0 {
		op = unix.EPOLL_CTL_ADD
	} else if events == 0 {
		op = unix.EPOLL_CTL_DEL
	}
	if err := p.control(op, s.fd, events); err != nil {
		return os.NewSyscallError("epoll_ctl", err)
	}
	if s.watched, p.sockets[int32(s.fd)] = events, s; events == 0 {
		delete(p.sockets, int32(s.fd))
	}
	return nil
}

// awaitRoom returns when s can be written, or is broken, even after Remove.
func (p *Poller[T]) awaitRoom(s *Polled[T]) error {
	room := make(chan struct{})
	p.mu.Lock()
	s.room = room
	err := p.watch(s, s.watched|unix.EPOLLOUT)
	p.mu.Unlock()
	if err == nil {
		<-room
	}
	return err
}

func (p *Poller[T]) release() { _, _ = unix.Close(p.epoll), unix.Close(p.bell) }

// Add has Wait report s at once, and whenever it has input, its deadline passes or
// it is interrupted. Until Remove, its reads do not wait.
func (p *Poller[T]) Add(s *Polled[T], owner T) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.watch(s, s.watched|unix.EPOLLIN); err != nil {
		return err
	}
	s.owner, s.polled = owner, true
	p.interrupt(s)
	return nil
}

// Remove undoes Add. It is for the goroutine that calls Wait.
func (p *Poller[T]) Remove(s *Polled[T]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.watch(s, s.watched&^unix.EPOLLIN) // it is open, and was added
	s.polled = false
}

// interrupt needs the lock.
func (p *Poller[T]) interrupt(s *Polled[T]) {
	if s.polled && !s.interrupted.Swap(true) {
		p.interrupted = append(p.interrupted, s)
		p.ring()
	}
}

func (p *Poller[T]) ring() {
	if p.sleeping {
		p.sleeping = false
		_, _ = unix.Write(p.bell, []byte{1, 0, 0, 0, 0, 0, 0, 1}) // not zero in either byte order
	}
}

// Close has Wait return false. Every socket must have been closed.
func (p *Poller[T]) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.ring()
}

// Wait returns the owners of the sockets that need attention, at least one, in place
// of those in ready. After Close it returns false, and must not be called again.
func (p *Poller[T]) Wait(ready []T) (_ []T, open bool) {
	clear(ready)
	ready = ready[:0]
	p.round++
	var began time.Time
	for sleep := false; ; {
		timeout := 0
		if sleep {
			timeout = -1
		}
		n, err := unix.EpollWait(p.epoll, p.events[:], timeout)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if !sleep && n <= 0 {
			if began.IsZero() {
				began = time.Now()
			}
			if sleep = !p.brisk || time.Since(began) > spinFor; !sleep {
				_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // a local client may be waiting for this core
			}
		}
		p.mu.Lock()
		ready = p.collect(ready, p.events[:max(n, 0)])
		p.sleeping, open = sleep && len(ready) == 0 && !p.closed, !p.closed
		p.mu.Unlock()
		if !open {
			p.release()
			return nil, false
		}
		if len(ready) > 0 {
			p.brisk = began.IsZero() || time.Since(began) < 2*spinFor
			return ready, true
		}
	}
}

func (p *Poller[T]) collect(ready []T, events []unix.EpollEvent) []T {
	for _, event := range events {
		s := p.sockets[event.Fd]
		if s == nil {
			_, _ = unix.Read(p.bell, make([]byte, 8))
			continue
		}
		// A hang-up or an error concerns both the writer and the reader.
		if s.watched&unix.EPOLLOUT != 0 && event.Events != unix.EPOLLIN {
			_ = p.watch(s, s.watched&^unix.EPOLLOUT) // it is open, and was added
			close(s.room)
		}
		if s.polled && event.Events != unix.EPOLLOUT {
			s.readableIn, ready = p.round, append(ready, s.owner)
		}
	}
	for _, s := range p.interrupted {
		if s.interrupted.Store(false); s.polled && s.readableIn != p.round {
			ready = append(ready, s.owner)
		}
	}
	clear(p.interrupted)
	p.interrupted = p.interrupted[:0]
	return ready
}
