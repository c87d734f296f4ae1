package transfer

import (
	"fmt"
	"sync/atomic"
)

// Progress counts what has been moved. It may be read while the work goes on.
type Progress struct{ Keys, Elements atomic.Int64 }

// Omitted is the keys that were left out for one reason.
type Omitted struct {
	Count int
	First string // describes the first of them
}

func (o *Omitted) add(format string, args ...any) {
	if o.Count++; o.Count == 1 {
		o.First = fmt.Sprintf(format, args...)
	}
}

// String names the first key and counts the rest.
func (o Omitted) String() string {
	if o.Count > 1 {
		return fmt.Sprintf("%s and %d more", o.First, o.Count-1)
	}
	return o.First
}
