//go:build unix

package socket

import (
	"errors"
	"syscall"
)

// Go's sockets never block, so neither do these.

func writeNow(fd uintptr, data []byte) int {
	n, _ := syscall.Write(int(fd), data)
	return max(n, 0)
}

func hungUp(fd uintptr) bool {
	n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
	return n == 0 && err == nil || errors.Is(err, syscall.ECONNRESET)
}
