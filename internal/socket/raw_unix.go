//go:build unix

package socket

import (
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

// writeNow does not wait, as Go's sockets never block.
func writeNow(fd uintptr, data []byte) int {
	n, _ := syscall.Write(int(fd), data)
	return max(n, 0)
}
