//go:build !unix

package server

func writeNow(uintptr, []byte) int { return 0 }
func hungUp(uintptr) bool          { return false }
