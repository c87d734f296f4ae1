package command

import (
	"cmp"
	"math"
	"strings"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/number"
)

// A rangeBy is what the bounds of a range are.
type rangeBy uint8

const (
	byRank rangeBy = iota
	byScore
	byLex
)

var emptySpan = engine.Ranks(1, 0)

func (c *Call) span(by rangeBy, low, high string) engine.Span {
	switch by {
	case byScore:
		from, okLow := c.scoreBound(low, math.Inf(1))
		to, okHigh := c.scoreBound(high, math.Inf(-1))
		if !okLow || !okHigh {
			return emptySpan
		}
		return engine.Scores(from, to)
	case byLex:
		from, to := c.lexBound(low, '('), c.lexBound(high, '[')
		switch {
		case low == "+" || high == "-":
			return emptySpan
		case high == "+":
			return engine.ValuesFrom(from)
		}
		return engine.Values(from, to)
	}
	bounds := Args{Words: []string{low, high}}
	span := engine.Ranks(bounds.Int(), bounds.Int())
	c.Require(bounds.Err == nil, ErrNotInteger)
	return span
}

// scoreBound returns the outermost score that a bound lets in, if there is one.
func (c *Call) scoreBound(word string, inward float64) (score float64, exists bool) {
	word, exclusive := strings.CutPrefix(word, "(")
	score, ok := number.ParseBound(word)
	c.Require(ok, Error("ERR min or max is not a float"))
	if exclusive {
		return math.Nextafter(score, inward), score != inward
	}
	return score, true
}

// lexBound returns the value of a bound, or the next one up if it starts with above.
func (c *Call) lexBound(word string, above byte) string {
	switch {
	case word == "-" || word == "+":
		return ""
	case word == "" || word[0] != '(' && word[0] != '[':
		c.Fail(Error("ERR min or max not valid string range item"))
		return ""
	case word[0] == above:
		return word[1:] + "\x00"
	}
	return word[1:]
}

// spanned is a command that takes a key and two bounds, and replies with a count.
func spanned(by rangeBy, op func(*engine.Tx, string, engine.Span) (int, error)) func(*Call) error {
	return func(c *Call) error {
		key, span := c.Next(), c.span(by, c.Next(), c.Next())
		if c.Err != nil {
			return c.Err
		}
		return c.integer(op(c.Tx, key, span))
	}
}

// A ranger is ZRANGE, or one of its older forms, which fix some of its options.
type ranger struct {
	by      rangeBy
	reverse bool
	open    bool // options may set the two above
	store   bool
}

func (r ranger) run(c *Call) error {
	var destination string
	if r.store {
		destination = c.Next()
	}
	key, low, high := c.Next(), c.Next(), c.Next()
	offset, count, withScores := 0, -1, false
	for c.More() {
		switch {
		case !r.store && c.Flag("withscores"):
			withScores = true
		case c.Option("limit", 2):
			offset, count = c.Int(), c.Int()
		case r.open && !r.reverse && c.Flag("rev"):
			r.reverse = true
		case r.open && r.by == byRank && c.Flag("byscore"):
			r.by = byScore
		case r.open && r.by == byRank && c.Flag("bylex"):
			r.by = byLex
		default:
			c.Fail(ErrSyntax)
		}
	}
	c.Require(count == -1 || r.by != byRank, Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"))
	c.Require(!withScores || r.by != byLex, Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX"))
	if r.reverse && r.by != byRank {
		low, high = high, low
	}
	span := c.span(r.by, low, high)
	if c.Err != nil {
		return c.Err
	}
	if r.reverse {
		span = span.Reverse()
	}
	if r.by != byRank {
		span = span.Limit(offset, count)
	}
	items, err := c.Tx.ZRange(key, span)
	if r.store && err == nil {
		return c.integer(c.Tx.ZStore(destination, items))
	}
	return cmp.Or(err, c.items(items, withScores))
}
