//go:build unix && !linux

package socket

import (
	"errors"
	"syscall"
)

// hungUp cannot see past input that is unread.
func hungUp(fd uintptr) bool {
	n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
	return n == 0 && err == nil || errors.Is(err, syscall.ECONNRESET)
}
