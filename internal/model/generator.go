package model

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// Keys are few, so that operations meet. Now and then one is used for the other kind.
var (
	listKeys   = []string{"a", "b", "", "\x00\xff"}
	sortedKeys = []string{"y", "z"}
)

// Config says what a Generator may do.
type Config struct {
	// Sleep moves on the clock of the model and the backend, which must otherwise
	// stand still. If it is nil, deadlines are either past or days away.
	Sleep func(time.Duration)
	// Updates adds transactions, for which the backend must be an *engine.DB.
	Updates bool
	// Small keeps values and batches to a few bytes and elements.
	Small bool
	// Blocking allows waiting forms that the model would not serve at once.
	Blocking bool
}

// A Generator makes a stream of operations that depends only on its seed and on
// the models that it is shown.
type Generator struct {
	config Config
	rand   *rand.Rand
	m      *Model
}

// NewGenerator returns a Generator.
func NewGenerator(seed uint64, config Config) *Generator {
	return &Generator{config: config, rand: rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // it has to repeat
}

// Next returns an operation that suits m, which it leaves as it is. It may
// Sleep first.
func (g *Generator) Next(m *Model) Op {
	if g.config.Sleep != nil && g.oneIn(20) {
		g.config.Sleep(g.millis(100))
	}
	g.m = m.Clone()
	if g.config.Updates && g.oneIn(4) {
		return g.update()
	}
	for {
		op := g.handleOp()
		if !op.waits || g.config.Blocking {
			return op
		}
		if err := op.Apply(m.Clone()).Err; !errors.Is(err, queue.ErrEmpty) && !errors.Is(err, queue.ErrFull) {
			return op
		}
	}
}

func (g *Generator) update() Op {
	var steps []Op
	for n := 1 + g.rand.IntN(8); len(steps) < n; {
		if step := pick(g, g.handleOp, g.txOp)(); step.tx != nil {
			step.Apply(g.m)
			steps = append(steps, step)
		}
	}
	return updateOp(steps, pick(g, commits, commits, commits, fails, panics))
}

func (g *Generator) handleOp() Op {
	h := g.handle(g.oneIn(3))
	sorted := h.Type == Priority
	switch n := g.rand.IntN(100); {
	case n < 28:
		return pushOp(h, queue.Always, g.items(h))
	case n < 38:
		return pushOp(h, pick(g, queue.Absent, queue.Absent, queue.KeyExists, queue.KeyMissing), g.items(h))
	case n < 41:
		return pushWaitOp(h, g.items(h))
	case n < 53:
		return pick(g, popOp, popOp, popWaitOp, peekOp)(h)
	case n < 55:
		return popAnyOp(h, g.handle(sorted), g.handle(sorted))
	case n < 61:
		return popNOp(h, g.count())
	case n < 70:
		return moveOp(h, g.handle(sorted), g.oneIn(4))
	case n < 72:
		return lenOp(h)
	case n < 76:
		return indexOfOp(h, g.values(h.Key, g.rand.IntN(8)))
	case n < 81 && sorted && g.oneIn(2):
		return rangeByScoreOp(h, g.score(), g.score())
	case n < 81:
		return rangeOp(h, g.index(h.Key), g.index(h.Key))
	case n < 82:
		return trimOp(h, g.index(h.Key), g.index(h.Key))
	case n < 84:
		return trimOp(h, g.count(), -1-g.count())
	case n < 92 && sorted:
		return sortedRemoveOp(h, g.values(h.Key, g.rand.IntN(4)))
	case n < 92:
		return listRemoveOp(h, g.value(h.Key), g.rand.IntN(5)-2)
	case n < 93:
		return deleteOp(h)
	case n < 94:
		return expireOp(h, g.ttl())
	case n < 95:
		return expireAtOp(h, time.UnixMilli(g.m.now()).Add(g.ttl()))
	case n < 97:
		return persistOp(h)
	}
	return ttlOp(h, g.config.Sleep != nil)
}

func (g *Generator) txOp() Op {
	list, sorted := g.key(false), g.handle(true)
	switch n := g.rand.IntN(20); {
	case n < 5:
		return insertOp(list, g.end(), g.value(list), g.value(list))
	case n < 9:
		return swapOp(list, g.index(list), g.value(list))
	case n < 11:
		how := engine.Search{From: g.end(), Skip: g.rand.IntN(2), Count: g.rand.IntN(3), MaxLen: g.count()}
		return posOp(list, g.value(list), how)
	case n < 12:
		kind := g.oneIn(3)
		from, to := g.key(kind), g.key(kind)
		return pick(g, renameOp(from, to), copyOp(from, to, true), copyOp(from, to, false))
	case n < 15:
		when := pick(g, 0, engine.IfMissing, engine.IfPresent, engine.IfGreater, engine.IfLess, engine.IfPresent|engine.IfLess)
		return addIfOp(sorted.Key, when, g.items(sorted))
	case n < 16:
		return incrOp(sorted.Key, queue.Item{Value: g.value(sorted.Key), Score: g.score()})
	case n < 17:
		return txPopNOp(queue.Source{Key: sorted.Key, End: queue.Back}, engine.SortedSet, g.count())
	}
	return g.spanOp(sorted.Key)
}

func (g *Generator) spanOp(key string) Op {
	start, stop, low, high := g.index(key), g.index(key), g.score(), g.score()
	byScore, reverse, limited := g.oneIn(2), g.oneIn(2), g.oneIn(2)
	offset, count := g.count(), g.count()-1

	span := engine.Ranks(start, stop)
	if byScore {
		span = engine.Scores(low, high)
	}
	if reverse {
		span = span.Reverse()
	}
	if limited {
		span = span.Limit(offset, count)
	}
	return spanOp(key, span, func(items []queue.Item) []queue.Item {
		if reverse {
			items = reversed(items)
		}
		if byScore {
			items = scored(items, low, high)
		} else {
			items = between(items, start, stop)
		}
		if limited {
			if _, items = cut(items, queue.Front, offset); count >= 0 {
				items, _ = cut(items, queue.Front, count)
			}
		}
		return items
	}, g.oneIn(2))
}

func pick[T any](g *Generator, choices ...T) T { return choices[g.rand.IntN(len(choices))] }

func (g *Generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }
func (g *Generator) end() queue.End   { return pick(g, queue.Front, queue.Back) }

func (g *Generator) millis(n int) time.Duration {
	return time.Duration(g.rand.IntN(n)) * time.Millisecond
}

func (g *Generator) ttl() time.Duration {
	switch {
	case g.oneIn(8):
		return -time.Hour
	case g.config.Sleep == nil || g.oneIn(4):
		return 72 * time.Hour
	}
	return g.millis(200)
}

func (g *Generator) key(sorted bool) string {
	if sorted != g.oneIn(100) {
		return pick(g, sortedKeys...)
	}
	return pick(g, listKeys...)
}

// handle has a limit near the length of its key, where limits matter.
func (g *Generator) handle(sorted bool) Handle {
	h := Handle{Type: Priority, Key: g.key(sorted)}
	if !sorted {
		h.Type = pick(g, Queue, Stack, DequeFront, DequeBack)
	}
	n := max(len(g.m.keys[h.Key].items)+g.rand.IntN(8)-3, 1)
	switch {
	case g.oneIn(5):
		h.Limit = queue.Cap(n)
	case g.oneIn(4) && h.Type != Stack:
		h.Limit = queue.Overflow(n)
	}
	return h
}

// count is mostly a few, and sometimes enough to fill segments.
func (g *Generator) count() int {
	switch {
	case g.config.Small || !g.oneIn(8):
		return pick(g, 0, 1, 1, 1, 1, 2, 3, 5)
	case g.oneIn(6):
		return g.rand.IntN(800)
	}
	return g.rand.IntN(100)
}

func (g *Generator) index(key string) int {
	n := len(g.m.keys[key].items)
	if g.oneIn(3) {
		return pick(g, 0, 0, -1, -1, n-1, n, -n, -n-1, math.MaxInt, math.MinInt)
	}
	return g.rand.IntN(2*n+3) - n - 1
}

func (g *Generator) score() float64 {
	if g.oneIn(10) {
		return pick(g, math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0.1, math.MaxFloat64, math.SmallestNonzeroFloat64)
	}
	return float64(g.rand.IntN(20) - 5)
}

// value is often one that the key holds already. Other sizes lie around those
// at which the encoding of an element changes, or it gets a segment of its own.
func (g *Generator) value(key string) string {
	if items := g.m.keys[key].items; len(items) > 0 && g.oneIn(2) {
		if value := pick(g, items...).Value; len(value) < 1<<10 || g.oneIn(4) {
			return value
		}
	}
	var size int
	switch n := g.rand.IntN(1000); {
	case g.config.Small || n < 200:
		return pick(g, "", "a", "b", "B", "10", "9", "é", "x y", "\x00", "\xff\r\n")
	case n < 800:
		size = 4 + g.rand.IntN(100)
	case n < 930:
		size = 126 + g.rand.IntN(4)
	case n < 985:
		size = g.rand.IntN(2000)
	case n < 997:
		size = pick(g, 4<<10, 4<<10, 8<<10, 16<<10) - 6 + g.rand.IntN(8)
	default:
		size = 64<<10 - 8 + g.rand.IntN(16)
	}
	word := strconv.FormatUint(g.rand.Uint64(), 36)
	return strings.Repeat(word, size/len(word)+1)[:size]
}

func (g *Generator) values(key string, n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = g.value(key)
	}
	return values
}

func (g *Generator) items(h Handle) []queue.Item {
	items := Items(g.values(h.Key, g.count())...)
	if h.Type == Priority {
		for i := range items {
			items[i].Score = g.score()
		}
	}
	return items
}
