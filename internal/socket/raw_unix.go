//go:build unix

package socket

import (
	"errors"
	"math"
	"syscall"
)

// MaxFiles returns how many descriptors the process may have open.
func MaxFiles() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// Go's sockets never block, so neither do these.

func writeNow(fd uintptr, data []byte) int {
	n, _ := syscall.Write(int(fd), data)
	return max(n, 0)
}

func hungUp(fd uintptr) bool {
	n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
	return n == 0 && err == nil || errors.Is(err, syscall.ECONNRESET)
}
