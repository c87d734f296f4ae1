// Package rounds compares two pieces of work on a noisy machine, for benchmarks.
package rounds

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// A Round does some work and returns the time that one operation took.
type Round func() float64

// Compare alternates rounds of subject and yardstick. It reports the median time
// of each, and the median of the subject's rate as a multiple of the yardstick's
// in the round beside it.
func Compare(b *testing.B, subject, yardstick Round) {
	b.Helper()
	var ours, theirs, ratios []float64
	for b.Loop() {
		for range 5 {
			y, s := yardstick(), subject()
			ours, theirs, ratios = append(ours, s), append(theirs, y), append(ratios, y/s)
		}
	}
	b.ReportMetric(median(ours), "ns/op")
	b.ReportMetric(median(theirs), "yardstick-ns/op")
	b.ReportMetric(median(ratios), "x-yardstick")
}

func median(xs []float64) float64 {
	slices.Sort(xs)
	return xs[len(xs)/2]
}

// Parallel runs work on that many goroutines at once, and returns the nanoseconds
// taken for each of the ops operations that they do in all.
func Parallel(goroutines, ops int, work func()) float64 {
	var wg sync.WaitGroup
	start := time.Now()
	for range goroutines {
		wg.Go(work)
	}
	wg.Wait()
	return float64(time.Since(start).Nanoseconds()) / float64(ops)
}
