package engine

import (
	"math"

	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/zset"
)

// A Span picks consecutive items of a sorted set. Make one with Ranks, Scores,
// Values or ValuesFrom.
type Span struct {
	by          spanBy
	start, stop int
	low, high   float64
	from, to    string

	reverse       bool
	limited       bool
	offset, count int
}

type spanBy uint8

const (
	byRank spanBy = iota
	byScore
	byValue
	byValueFrom
)

// Ranks spans the ranks from start to stop, both included. A negative rank
// counts from the far end.
func Ranks(start, stop int) Span { return Span{by: byRank, start: start, stop: stop} }

// Scores spans the scores from low to high, both included. To leave a bound out,
// step inside it with math.Nextafter.
func Scores(low, high float64) Span { return Span{by: byScore, low: low, high: high} }

// Values spans the values from from, included, up to to, left out, in a set whose
// scores are all equal. The value just above v is v + "\x00".
func Values(from, to string) Span { return Span{by: byValue, from: from, to: to} }

// ValuesFrom is Values with no upper bound.
func ValuesFrom(from string) Span { return Span{by: byValueFrom, from: from} }

// Reverse returns the span taken from the highest item down, which is also where
// its ranks and its Limit count from.
func (s Span) Reverse() Span {
	s.reverse = true
	return s
}

// Limit returns at most count items of the span, after its first offset. A
// negative count is no limit.
func (s Span) Limit(offset, count int) Span {
	s.limited, s.offset, s.count = true, offset, count
	return s
}

func (s Span) check() error {
	if math.IsNaN(s.low) || math.IsNaN(s.high) {
		return queue.ErrNaN
	}
	return nil
}

// resolve returns the lowest rank in the span, and the number of items.
func (s Span) resolve(set *zset.Set) (lowest, n int) {
	end := set.Len()
	switch s.by {
	case byRank:
		if lowest, n = clamp(s.start, s.stop, end); s.reverse {
			lowest = end - lowest - n
		}
		end = lowest + n
	case byScore:
		if lowest = set.Below(zset.Item{Score: s.low}); !math.IsInf(s.high, +1) {
			end = set.Below(zset.Item{Score: math.Nextafter(s.high, math.Inf(+1))})
		}
	case byValue:
		end = valuesBelow(set, s.to)
		fallthrough
	case byValueFrom:
		lowest = valuesBelow(set, s.from)
	}
	n = max(end-lowest, 0)
	if !s.limited {
		return lowest, n
	}
	if s.offset < 0 || s.offset >= n {
		return 0, 0
	}
	if n -= s.offset; s.count >= 0 {
		n = min(n, s.count)
	}
	if s.reverse {
		return end - s.offset - n, n
	}
	return lowest + s.offset, n
}

// valuesBelow counts the values below value, in a set whose scores are all equal.
func valuesBelow(set *zset.Set, value string) int {
	if set.Len() == 0 {
		return 0
	}
	return set.Below(zset.Item{Value: value, Score: set.At(0).Score})
}
