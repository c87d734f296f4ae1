package server

import (
	"sync"
	"sync/atomic"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/resp"
	"github.com/fastrq/fastrq-embedded/internal/socket"
)

// An outbox carries replies from the engine's writer, which must never wait, to a
// socket. It writes none before the disk has what it tells.
type outbox struct {
	socket   socket.Socket
	caughtUp func() // called when a paused connection has nothing unread

	unread atomic.Int64
	paused atomic.Bool

	mu       sync.Mutex
	queued   []byte
	ticket   engine.Ticket // for all of queued
	spare    []byte
	largest  int       // the capacity of the largest buffer since releaseBuffers
	flushing bool      // a goroutine is writing, and will write queued too
	drained  sync.Cond // signals the end of flushing
	ended    bool      // nothing more will be written
}

// Send is part of session.Link.
func (o *outbox) Send(out *resp.Writer, t engine.Ticket) {
	if len(out.Buf) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.largest = max(o.largest, cap(out.Buf))
	if !o.ended {
		o.unread.Add(int64(len(out.Buf)))
		if o.ticket = t; len(o.queued) == 0 {
			o.queued, out.Buf = out.Buf, o.queued
		} else {
			o.queued = append(o.queued, out.Buf...)
		}
	}
	out.Buf = out.Buf[:0]
}

// Unread is part of session.Link.
func (o *outbox) Unread() int { return int(o.unread.Load()) }

// wakeUnder reports whether more than limit is unread. If so, caughtUp will be called.
func (o *outbox) wakeUnder(limit int) bool {
	if o.Unread() <= limit {
		return false
	}
	o.paused.Store(true)
	return o.Unread() > limit // it may have drained before it could see the flag
}

// Flush has another goroutine write what is queued.
func (o *outbox) Flush() {
	if data, t, ok := o.claim(); ok {
		go o.drain(data, t, 0)
	}
}

// flush is Flush for the connection's own goroutine, which waits for the disk, so
// that a client cannot outrun it, and then writes what the socket will take at
// once. It reports whether the connection goes on.
func (o *outbox) flush() bool {
	data, t, claimed := o.claim()
	err := t.Wait()
	if !claimed {
		return err == nil
	}
	written := 0
	if err == nil {
		written = o.socket.TryWrite(data)
		o.unread.Add(-int64(written))
	}
	if written == len(data) {
		written = 0
		if data, t = o.next(data); data == nil {
			return true
		}
	}
	go o.drain(data, t, written)
	return err == nil
}

// claim makes the caller the one to write, if there is a need and nobody else is.
func (o *outbox) claim() (data []byte, t engine.Ticket, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.flushing || len(o.queued) == 0 {
		return nil, o.ticket, false
	}
	o.flushing = true
	data, o.queued, o.spare = o.queued, o.spare, nil
	return data, o.ticket, true
}

// next takes back a buffer that is written, and returns more to write, or nil.
func (o *outbox) next(written []byte) (data []byte, t engine.Ticket) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queued) > 0 {
		data, o.queued = o.queued, written[:0]
		return data, o.ticket
	}
	o.spare, o.flushing = written[:0], false
	o.drained.Broadcast()
	if o.paused.Swap(false) {
		o.caughtUp()
	}
	return nil, t
}

// drain writes data from an offset on, and whatever is sent meanwhile.
func (o *outbox) drain(data []byte, t engine.Ticket, from int) {
	for ; data != nil; data, t = o.next(data) {
		err := t.Wait()
		if err != nil {
			_, _ = o.socket.Write(errorReply(err)) // in place of replies that the disk does not back
		}
		// In pieces, so that Unread follows the client's progress.
		for rest := data[from:]; len(rest) > 0 && err == nil; {
			var n int
			n, err = o.socket.Write(rest[:min(len(rest), 1<<20)])
			o.unread.Add(-int64(n))
			rest = rest[n:]
		}
		if from = 0; err != nil {
			o.end()
		}
	}
}

func (o *outbox) end() {
	o.socket.Abort()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended, o.queued = true, nil
}

// fail sends a last reply that no turn has made.
func (o *outbox) fail(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queued = append(o.queued, errorReply(err)...)
}

func errorReply(err error) []byte {
	var out resp.Writer
	out.Error(command.ErrorText(err))
	return out.Buf
}

// awaitDrained returns when nobody is writing, and reports whether the socket still works.
func (o *outbox) awaitDrained() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.flushing {
		o.drained.Wait()
	}
	return !o.ended
}

// bufferSize returns about how much memory releaseBuffers would give up.
func (o *outbox) bufferSize() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.largest
}

func (o *outbox) releaseBuffers() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.flushing && len(o.queued) == 0 {
		o.queued, o.spare, o.largest = nil, nil, 0
	}
}
