//go:build !unix

package socket

import "math"

// MaxFiles returns how many descriptors the process may have open.
func MaxFiles() int { return math.MaxInt32 }

func writeNow(uintptr, []byte) int { return 0 }
func hungUp(uintptr) bool          { return false }
