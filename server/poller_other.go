//go:build !linux

package server

import "net"

// Only Linux has pollers. Elsewhere each connection has a goroutine.
type pollers struct{}

func (*pollers) adopt(*conn, net.Conn) bool { return false }
func (*pollers) close()                     {}
