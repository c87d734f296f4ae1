package command

import (
	"math"

	"github.com/fastrq/fastrq-embedded/internal/number"
)

// Args reads the words of a command from left to right. The first mistake is kept
// in Err, and later reads return zeros, so a command need only check once. It
// must read in Redis's order to report the mistake that Redis would.
//
// The words may be overwritten after the call. Copy any that outlives it.
type Args struct {
	Words []string // all of them, the name included
	Err   error
	at    int
}

// Fail notes a mistake, unless there was one before.
func (a *Args) Fail(err error) {
	if a.Err == nil {
		a.Err = err
	}
}

// Require notes a mistake unless ok.
func (a *Args) Require(ok bool, err error) {
	if !ok {
		a.Fail(err)
	}
}

// Left returns how many words there are to read.
func (a *Args) Left() int { return len(a.Words) - a.at }

// More reports whether there is a word to read, and no mistake so far.
func (a *Args) More() bool { return a.Err == nil && a.at < len(a.Words) }

// Done returns the first mistake, which a word left over is.
func (a *Args) Done() error {
	a.Require(a.Left() == 0, ErrSyntax)
	return a.Err
}

// Next reads a word.
func (a *Args) Next() string {
	if a.at == len(a.Words) {
		a.Fail(ErrSyntax)
		return ""
	}
	a.at++
	return a.Words[a.at-1]
}

// Take reads n words.
func (a *Args) Take(n int) []string {
	if n < 0 || n > a.Left() {
		a.Fail(ErrSyntax)
		return nil
	}
	a.at += n
	return a.Words[a.at-n : a.at]
}

// Rest reads all the words that are left.
func (a *Args) Rest() []string { return a.Take(a.Left()) }

// Flag reads the next word if it is keyword, which is in lower case, in any case.
func (a *Args) Flag(keyword string) bool { return a.Option(keyword, 0) }

// Option is Flag for a keyword that needs n words after it.
func (a *Args) Option(keyword string, n int) bool {
	if a.Left() <= n || !equalFold(a.Words[a.at], keyword) {
		return false
	}
	a.at++
	return true
}

// OneOf reads a word that must be one of the keywords, and returns its index.
func (a *Args) OneOf(keywords ...string) int {
	for i, keyword := range keywords {
		if a.Flag(keyword) {
			return i
		}
	}
	a.Fail(ErrSyntax)
	return 0
}

// Int64 reads an integer.
func (a *Args) Int64() int64 {
	n, ok := number.ParseInt(a.Next())
	a.Require(ok, ErrNotInteger)
	return n
}

// Int reads an index or a count.
func (a *Args) Int() int { return saturate(a.Int64()) }

// AtLeast reads an integer of least or more. Anything else is the given mistake.
func (a *Args) AtLeast(least int, mistake error) int {
	n, ok := number.ParseInt(a.Next())
	a.Require(ok && n >= int64(least), mistake)
	return saturate(n)
}

// Between reads an integer from low to high.
func (a *Args) Between(low, high int64) int {
	n := a.Int64()
	if n < low || n > high {
		a.Fail(Errorf("ERR value is out of range, value must between %d and %d", low, high))
	}
	return saturate(n)
}

// signed reads an integer that can be negated.
func (a *Args) signed() int { return a.Between(-math.MaxInt64, math.MaxInt64) }

// Float reads a number. Anything else is the given mistake.
func (a *Args) Float(mistake error) float64 {
	f, ok := number.ParseFloat(a.Next())
	a.Require(ok, mistake)
	return f
}

func saturate(n int64) int { return int(max(min(n, math.MaxInt), -math.MaxInt)) }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		c += 'a' - 'A'
	}
	return c
}

// equalFold is for ASCII alone: to strings.EqualFold, the Kelvin sign is a k.
func equalFold(word, keyword string) bool {
	if len(word) != len(keyword) {
		return false
	}
	for i := range len(word) {
		if lower(word[i]) != keyword[i] {
			return false
		}
	}
	return true
}
