package layout

import (
	"math"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// Stores and other programs hold these, so they must not change by accident.
func TestFormat(t *testing.T) {
	job := queue.Job{ID: 7, Priority: -2, Attempt: 1, MaxAttempts: 5, Since: time.UnixMilli(99), Key: "k", LastError: "no", Body: "a b"}
	expect.Equal(t, Encode(&job), "7 -2 1 5 99 1 2 knoa b")
	expect.Value(t, job)(Decode(Encode(&job)))
	expect.Equal(t, []string{Member(0), Member(10)}, []string{"0000000000000000", "0000000000000010"})
	expect.Equal(t, For("mail").Ready("-2"), "jobs:{mail}:ready:-2")
	expect.Equal(t, Queues([]string{"jobs:{a}:id", "jobs:{}:id", "jobs:{a}b}:id", "jobs:a", "{a}:id"}), []string{"a"})
}

func TestMillisRoundUp(t *testing.T) {
	for d, want := range map[time.Duration]int64{-1: 0, 0: 0, 1: 1, 1e6: 1, 1e6 + 1: 2, math.MaxInt64: 9223372036855} {
		expect.Equal(t, Millis(d), want)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("7 -2 1 5 99 1 2 knoa b")
	f.Add("1 0 0 0 0 9223372036854775807 9223372036854775807 x")
	f.Add("1 0 0 0 0 -1 1 x")
	f.Fuzz(func(t *testing.T, record string) {
		if job, err := Decode(record); err != nil {
			expect.Is(t, err, queue.ErrWrongType)
		} else {
			expect.Value(t, job)(Decode(Encode(&job)))
		}
	})
}
