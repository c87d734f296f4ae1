package engine_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

const million = 1_000_000

var payload = strings.Repeat("x", 64)

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // a sync.Pool keeps its contents through one collection
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// fillQueue pushes a million 64-byte values to "q".
func fillQueue(t testing.TB, db *engine.DB) {
	ctx, q := t.Context(), queue.New(db, "q")
	for range million {
		expect.Is(t, errorOf(q.Push(ctx, payload)), nil)
	}
}

func member(i int) string { return fmt.Sprintf("%064d", i) }

// fillPriority pushes n 64-byte values to "p", with scores between 0 and 1.
func fillPriority(t testing.TB, db *engine.DB, n int) {
	ctx, p, random := t.Context(), queue.NewPriority(db, "p"), rand.New(rand.NewPCG(1, 2))
	for i := range n {
		expect.Is(t, errorOf(p.Push(ctx, queue.Item{Value: member(i), Score: random.Float64()})), nil)
	}
}

// bytesPerElement returns the live heap that fill adds for each of a million elements.
func bytesPerElement(t testing.TB, fill func(testing.TB, *engine.DB)) float64 {
	before, db := liveHeap(), engine.New()
	defer db.Close()
	fill(t, db)
	return float64(liveHeap()-before) / million
}

func BenchmarkFootprint(b *testing.B) {
	measure := func(fill func(testing.TB, *engine.DB)) func(*testing.B) {
		return func(b *testing.B) {
			var bytes float64
			for b.Loop() {
				bytes = bytesPerElement(b, fill)
			}
			b.ReportMetric(bytes, "B/element")
			b.ReportMetric(0, "ns/op")
		}
	}
	b.Run("queue", measure(fillQueue))
	b.Run("priority", measure(func(t testing.TB, db *engine.DB) { fillPriority(t, db, million) }))
}

// An op is a pop and a push on a priority queue of a million. The popped value
// goes back a random way behind the front, so that pushes land all over the tree.
func BenchmarkPriorityOfAMillion(b *testing.B) {
	db := inMemory(b)
	fillPriority(b, db, million)
	ctx, p, random := b.Context(), queue.NewPriority(db, "p"), rand.New(rand.NewPCG(3, 4))
	b.ReportAllocs()
	for b.Loop() {
		item, err := p.Pop(ctx)
		expect.Is(b, err, nil)
		item.Score += random.Float64()
		expect.Is(b, errorOf(p.Push(ctx, item)), nil)
	}
}
