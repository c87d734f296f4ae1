package zset_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/fastrq/fastrq-embedded/zset"
)

// A pair is a set and a sorted slice that must stay equal.
type pair struct {
	*testing.T
	random *rand.Rand
	set    *zset.Set
	want   []zset.Item
}

func (p *pair) same(what string, got, want any) {
	if got != want {
		p.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func (p *pair) sameItems(what string, got, want []zset.Item) {
	if !slices.Equal(got, want) {
		p.Fatalf("%s yields %d items, want %d:\n%v\n%v", what, len(got), len(want), got, want)
	}
}

// score has many ties.
func (p *pair) score() float64 {
	if n := p.random.IntN(50); n > 1 {
		return float64(n-25) / 4
	}
	return math.Inf(p.random.IntN(2) - 1)
}

// step looks a value up and makes one random change.
func (p *pair) step(growing bool) {
	value := strconv.Itoa(p.random.IntN(3000))
	i := slices.IndexFunc(p.want, func(item zset.Item) bool { return item.Value == value })
	var old zset.Item
	if i >= 0 {
		old = p.want[i]
	}
	p.same("Rank", fmt.Sprint(p.set.Rank(value)), fmt.Sprint(max(i, 0), i >= 0))
	p.same("Score", fmt.Sprint(p.set.Score(value)), fmt.Sprint(old.Score, i >= 0))

	switch choice, n := p.random.IntN(10), len(p.want); {
	case n == 0 || choice < 1 || growing && choice < 8:
		item := zset.Item{Value: value, Score: p.score()}
		p.same("Put", fmt.Sprint(p.set.Put(item)), fmt.Sprint(old.Score, i >= 0))
		p.remove(i)
		at, _ := slices.BinarySearchFunc(p.want, item, func(a, b zset.Item) int {
			return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Value, b.Value))
		})
		p.want = slices.Insert(p.want, at, item)
	case choice < 9:
		rank := []int{0, n - 1, p.random.IntN(n)}[p.random.IntN(3)]
		p.same("At", p.set.At(rank), p.want[rank])
		p.same("RemoveAt", p.set.RemoveAt(rank), p.want[rank])
		p.remove(rank)
	default:
		p.same("Remove", fmt.Sprint(p.set.Remove(value)), fmt.Sprint(old, i >= 0))
		p.remove(i)
	}
}

func (p *pair) remove(i int) {
	if i >= 0 {
		p.want = slices.Delete(p.want, i, i+1)
	}
}

func (p *pair) compare() {
	size, below, bound := 0, 0, p.score()
	for _, item := range p.want {
		if size += len(item.Value); item.Score < bound {
			below++
		}
	}
	p.same("Len", p.set.Len(), len(p.want))
	p.same("Size", p.set.Size(), size)
	p.same("Below", p.set.Below(zset.Item{Score: bound}), below)
	p.sameItems("Ascend", slices.Collect(p.set.Ascend(below)), p.want[below:])
	lower := slices.Collect(p.set.Descend(below - 1))
	slices.Reverse(lower)
	p.sameItems("Descend", lower, p.want[:below])
}

func TestSetIsASortedSlice(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := &pair{T: t, random: rand.New(rand.NewPCG(seed, 0)), set: new(zset.Set)}
			for round := range 100 {
				clone := &pair{t, p.random, p.set.Clone(), slices.Clone(p.want)}
				snapshot, before := p.set.Snapshot(), slices.Clone(p.want)
				read := make(chan []zset.Item, 1)
				go func() { read <- slices.Collect(snapshot) }()
				for range 100 {
					p.step(round%50 < 30)
					clone.step(false)
				}
				p.compare()
				clone.compare()
				p.sameItems("Snapshot", <-read, before)
			}
		})
	}
}

// Sets of this size have several levels of branches, and an index in shards.
func TestLargeSetsGrowAndDrain(t *testing.T) {
	const n = 60_000
	random := rand.New(rand.NewPCG(1, 2))
	item := func(i int) zset.Item { return zset.Item{Value: fmt.Sprintf("%06d", i), Score: float64(i / 100)} }
	rising := make([]int, n)
	for i := range rising {
		rising[i] = i
	}
	falling := slices.Clone(rising)
	slices.Reverse(falling)
	orders := [][]int{rising, falling, random.Perm(n)}

	p := &pair{T: t, random: random, set: new(zset.Set)}
	present := make([]bool, n)
	apply := func(order []int, put bool) {
		snapshot, before := p.set.Snapshot(), p.want
		for _, i := range order {
			if present[i] = put; put {
				p.set.Put(item(i))
			} else if removed, _ := p.set.Remove(item(i).Value); removed != item(i) {
				t.Fatalf("Remove returns %v, want %v", removed, item(i))
			}
		}
		p.want = nil
		for i, in := range present {
			if in {
				p.want = append(p.want, item(i))
			}
		}
		p.sameItems("Snapshot", slices.Collect(snapshot), before)
		p.compare()
		for rank := 0; rank < len(p.want); rank += 7 {
			got, _ := p.set.Rank(p.want[rank].Value)
			p.same("Rank", got, rank)
			p.same("At", p.set.At(rank), p.want[rank])
		}
	}
	for i, fill := range orders {
		drain := orders[(i+1)%len(orders)]
		apply(fill, true)
		apply(drain[:n-2000], false)
		apply(fill, true) // between bounds that the removals left behind
		apply(drain, false)
	}
}

// A scan must hold while the index grows into shards, and shrinks out of them.
func TestScanVisitsWhatStaysOnce(t *testing.T) {
	const stay, pass = 3000, 60_000
	var s zset.Set
	for i := range stay {
		s.Put(zset.Item{Value: strconv.Itoa(i)})
	}
	visits, calls := map[string]int{}, 0
	for cursor := uint64(0); cursor != 0 || calls == 0; calls++ {
		cursor = s.Scan(cursor, s.Len()/30, func(item zset.Item) { visits[item.Value]++ })
		for i := range pass / 5 {
			if value := strconv.Itoa(stay + calls%5*pass/5 + i); calls/5%2 == 0 {
				s.Put(zset.Item{Value: value, Score: 1})
			} else {
				s.Remove(value)
			}
		}
	}
	for i := range stay {
		if n := visits[strconv.Itoa(i)]; n != 1 || calls < 20 {
			t.Fatalf("%d calls visited %d %d times", calls, i, n)
		}
	}
}
