package keyspace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/dict"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/list"
	"github.com/fastrq/fastrq-embedded/zset"
)

// change applies a random primitive to one of a few keys of any kind.
func change(ks *Keyspace, random *rand.Rand) {
	e, other := ks.Ensure(1, strconv.Itoa(random.IntN(8))), ks.Ensure(1, strconv.Itoa(random.IntN(8)))
	kind, value, adds := e.kind, randomValue(random), random.IntN(4) > 0
	switch op := random.IntN(60); {
	case kind == None:
		kind, adds = List+Kind(random.IntN(int(kindCount-List))), true
	case op == 0:
		ks.Delete(e)
		return
	case op == 1:
		ks.SetDeadline(e, 2+random.Int64N(1000))
		return
	case op < 30 && !other.Exists():
		[]func(from, to *Entry){ks.Rename, ks.Copy}[op%2](e, other)
		return
	}
	switch {
	case kind == List && adds:
		ks.Push(e, list.Back, value)
	case kind == List:
		ks.Pop(e, list.Front)
	case kind == SortedSet && adds:
		ks.Put(e, zset.Item{Value: value, Score: random.Float64()})
	case kind == SortedSet && random.IntN(2) == 0:
		ks.RemoveValue(e, e.SortedSet().At(0).Value)
	case kind == SortedSet:
		ks.RemoveRanks(e, 0, 1)
	case kind == String:
		ks.WriteString(e, random.IntN(6000), value)
	case adds:
		ks.PutField(e, kind, dict.Field{Name: value})
	default:
		ks.RemoveField(e, e.Dict().Fields()[0].Name)
	}
}

func describe(ks *Keyspace) (lines []string) {
	for db := range Databases {
		for _, e := range ks.Live(db) {
			lines = append(lines, fmt.Sprint(db, e.name, e.kind, e.deadline,
				elements(e.List()), slices.Collect(e.SortedSet().Ascend(0)), e.Dict().Fields(), e.Text()))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestCheckpointHasTheMomentThatItBegan(t *testing.T) {
	for seed := range uint64(8) {
		random, stored := rand.New(rand.NewPCG(seed, 0)), new(table)
		ks, err := stored.load()
		expect.Is(t, err, nil)
		step := func() {
			savepoint := ks.Begin()
			churn(ks, random)
			for range 10 {
				change(ks, random)
			}
			if random.IntN(4) == 0 {
				ks.Rollback(savepoint)
			} else {
				ks.Commit()
			}
			ks.Settle()
			ks.sweep()
		}
		for round := range 40 {
			step()
			ks.TakeEffects(nil)
			want, c := describe(ks), ks.Checkpoint()
			for step(); !ks.Capture(4); {
				step()
			}
			c.Write(stored)
			c.Committed()

			loaded, err := stored.load()
			if expect.Is(t, err, nil); !slices.Equal(describe(loaded), want) {
				t.Fatalf("seed %d, round %d: the checkpoint is of another moment", seed, round)
			}
			if expect.Is(t, loaded.Replay(ks.TakeEffects(nil)), nil); !slices.Equal(describe(loaded), describe(ks)) {
				t.Fatalf("seed %d, round %d: the journal does not follow on", seed, round)
			}
		}
	}
}

// BenchmarkCapture reports the longest that a checkpoint keeps the writer in one turn
// of 128 keys, with a checkpoint after each 16 MiB of effects.
func BenchmarkCapture(b *testing.B) {
	value := func(i, size int) string { return fmt.Sprintf("%0*d", size, i) }
	for name, load := range map[string]struct {
		n   int
		add func(ks *Keyspace, i int)
	}{
		"list": {10e6, func(ks *Keyspace, i int) { ks.Push(ks.Ensure(0, "q"), list.Back, value(i, 64)) }},
		"keys": {1e6, func(ks *Keyspace, i int) { ks.Push(ks.Ensure(0, value(i, 16)), list.Back, value(i, 64)) }},
		// These put each member three times, so that the whole value is written afresh.
		"sorted": {9e6, func(ks *Keyspace, i int) {
			ks.Put(ks.Ensure(0, "q"), zset.Item{Value: value(i%3e6, 16), Score: float64(i)})
		}},
		"hash": {3e6, func(ks *Keyspace, i int) { ks.PutField(ks.Ensure(0, "q"), Hash, dict.Field{Name: value(i%1e6, 16)}) }},
	} {
		b.Run(name, func(b *testing.B) {
			var longest time.Duration
			for b.Loop() {
				stored := new(table)
				ks, _ := stored.load()
				for i := range load.n {
					if load.add(ks, i); ks.Unsaved() < 16<<20 {
						continue
					}
					ks.TakeEffects(nil)
					ks.Usage()
					ks.Settle()
					start, c := time.Now(), ks.Checkpoint()
					for complete := false; !complete; start = time.Now() {
						complete = ks.Capture(128)
						ks.Usage()
						longest = max(longest, time.Since(start))
					}
					c.Write(stored)
					c.Committed()
				}
			}
			b.ReportMetric(longest.Seconds()*1000, "longest-turn-ms")
		})
	}
}
