//go:build !unix

package socket

func writeNow(uintptr, []byte) int { return 0 }
func hungUp(uintptr) bool          { return false }
