// Package socket is a client's connection as a server needs it, in two forms: one
// that waits on a goroutine of its own, and on Linux one that shares a Poller.
package socket

import (
	"io"
	"time"
)

// A Socket is read and closed by one goroutine at a time, and written by one. Any
// may call Interrupt, Gone and Abort, which never wait.
type Socket interface {
	// Read returns os.ErrDeadlineExceeded by the deadline, and after Interrupt.
	io.ReadWriter
	// SetDeadline sets that of reads. Zero is none.
	SetDeadline(time.Time)
	// Interrupt ends the current read, or else the next.
	Interrupt()
	// TryWrite writes as much as can be written at once, which may be nothing.
	TryWrite(data []byte) int
	// Gone reports whether the peer is known to have closed its end.
	Gone() bool
	// CloseWrite tells the peer that nothing more is coming, and reports whether it could.
	CloseWrite() bool
	// Abort fails all reads and writes, those under way too.
	Abort()
	Close()
}
