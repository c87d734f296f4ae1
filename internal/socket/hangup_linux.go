package socket

import "golang.org/x/sys/unix"

// hungUp sees past input that is unread, such as the goodbye of TLS.
func hungUp(fd uintptr) bool {
	fds := [...]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
	n, _ := unix.Poll(fds[:], 0)
	return n > 0
}
