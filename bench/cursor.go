package bench

import (
	"math/rand/v2"
	"strconv"
	"sync/atomic"

	"github.com/fastrq/fastrq-embedded/queue"
)

const (
	tagLen   = 8  // the bytes at the start of an element that tell it from the others
	rangeLen = 10 // the elements from $from to $to
	block    = 16 // the cycles that a client claims at a time
)

// data names the keys and elements of a case. Every side has the same.
type data struct {
	Load
	prefix string
	value  string
	keys   []string
}

func newData(load Load, prefix string) *data {
	// Random letters, so that no side gains by compressing one.
	value, random := make([]byte, load.Value), rand.NewPCG(1, 1)
	for i := range value {
		value[i] = letters[random.Uint64()%uint64(len(letters))]
	}
	d := &data{Load: load, prefix: prefix, value: string(value), keys: make([]string, load.Keys)}
	for k := range d.keys {
		d.keys[k] = string(d.appendKey(nil, 'k', k))
	}
	return d
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEF"

func appendTag(buf []byte, n int) []byte {
	for range tagLen {
		buf, n = append(buf, letters[n&31]), n>>5
	}
	return buf
}

func (d *data) appendKey(buf []byte, role byte, n int) []byte {
	return appendTag(append(append(buf, d.prefix...), role), n)
}

func (d *data) appendElement(buf []byte, n int) []byte {
	return append(appendTag(buf, n), d.value[tagLen:]...)
}

// A sequence numbers the cycles that its clients run.
type sequence struct {
	claimed atomic.Int64
	limit   int
	inOrder bool // visit each element of each key, not ones at random
}

// A cursor is one client's place in its work.
type cursor struct {
	*data
	sequence *sequence
	steps    int // in a cycle
	left     int // of this one
	stopping bool
	random   rand.PCG
	scratch  []byte

	id   int // the client
	n    int // the cycle
	k, i int // its key and element

	got     string // the last string that go-redis returned
	handles *handles
	job     queue.Job
}

func newCursor(d *data, s *sequence, id, steps int) *cursor {
	return &cursor{data: d, sequence: s, steps: steps, id: id, n: -1, random: *rand.NewPCG(2, uint64(id))}
}

// next returns the index of the step to take. It stops only between cycles.
func (c *cursor) next() (step int, ok bool) {
	if c.left == 0 && (c.stopping || !c.startCycle()) {
		return 0, false
	}
	c.left--
	return c.steps - c.left - 1, true
}

func (c *cursor) startCycle() bool {
	if c.n++; c.n%block == 0 {
		c.n = int(c.sequence.claimed.Add(block)) - block
	}
	if c.n >= c.sequence.limit {
		return false
	}
	if c.sequence.inOrder {
		c.id, c.k, c.i = c.n, c.n/c.Size, c.n%c.Size
	} else {
		r := c.random.Uint64()
		c.k, c.i = int((r>>32)*uint64(c.Keys)>>32), int(uint64(uint32(r))*uint64(c.Size)>>32)
	}
	c.left = c.steps
	return true
}

// A hole appends a word of a command that depends on the load or the cycle.
type hole func(c *cursor, buf []byte) []byte

var holes = map[string]hole{
	"$key":   func(c *cursor, buf []byte) []byte { return c.appendKey(buf, 'k', c.k) },
	"$other": func(c *cursor, buf []byte) []byte { return c.appendKey(buf, 'o', c.k) },
	"$own":   func(c *cursor, buf []byte) []byte { return c.appendKey(buf, 'c', c.id) }, // no other client's
	"$spare": func(c *cursor, buf []byte) []byte { return c.appendKey(buf, 's', c.id) }, // likewise
	"$value": func(c *cursor, buf []byte) []byte { return append(buf, c.value...) },
	"$old":   func(c *cursor, buf []byte) []byte { return c.appendElement(buf, c.i) },        // one of those filled in
	"$new":   func(c *cursor, buf []byte) []byte { return c.appendElement(buf, c.Size+c.n) }, // one never seen
	"$got":   func(c *cursor, buf []byte) []byte { return append(buf, c.got...) },
	"$size":  number(func(c *cursor) int { return c.Size }),
	"$i":     number(func(c *cursor) int { return c.i }), // the index, and first score, of $old
	"$from":  number((*cursor).from),
	"$to":    number((*cursor).to),
	"$score": number((*cursor).score),
}

func number(of func(*cursor) int) hole {
	return func(c *cursor, buf []byte) []byte { return strconv.AppendInt(buf, int64(of(c)), 10) }
}

// constant reports whether a hole is the same in every cycle of c.
func (c *cursor) constant(word string) bool {
	return word == "$value" || word == "$size" || word == "$key" && c.Keys == 1 && !c.sequence.inOrder
}

func (c *cursor) from() int { return max(min(c.i, c.Size-rangeLen), 0) }
func (c *cursor) to() int   { return c.from() + rangeLen - 1 }

// score rises with time, as a deadline does. With scores that are merely random, a
// priority queue fills with high ones and each newcomer is the next to leave.
func (c *cursor) score() int { return c.n + 2*c.i }

func (c *cursor) key() string { return c.keys[c.k] }
func (c *cursor) old() string { return c.element(c.i) }
func (c *cursor) new() string { return c.element(c.Size + c.n) }

func (c *cursor) item() queue.Item { return queue.Item{Value: c.new(), Score: float64(c.score())} }

func (c *cursor) element(n int) string {
	c.scratch = c.appendElement(c.scratch[:0], n)
	return string(c.scratch)
}

func (c *cursor) word(h hole) string {
	c.scratch = h(c, c.scratch[:0])
	return string(c.scratch)
}
