package list_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/list"
)

// A pair is a list and a slice that must stay equal.
type pair struct {
	*testing.T
	random *rand.Rand
	sizes  []int // the greatest sizes of new values
	list   *list.List
	want   []string
}

func (p *pair) value() string {
	if len(p.want) > 0 && p.random.IntN(4) == 0 {
		return p.want[p.random.IntN(len(p.want))]
	}
	size := max(p.sizes[p.random.IntN(len(p.sizes))]-p.random.IntN(8), 0)
	word := strconv.FormatUint(p.random.Uint64(), 36)
	return strings.Repeat(word, size/len(word)+1)[:size]
}

func (p *pair) same(what, got, want string) {
	if got != want {
		p.Fatalf("%s is %.20q (%d bytes), want %.20q (%d bytes)", what, got, len(got), want, len(want))
	}
}

// step makes one random change. A growing list is pushed to more than it is popped.
func (p *pair) step(growing bool) {
	end, n := list.End(p.random.IntN(2)), len(p.want)
	choice, i := p.random.IntN(20), p.random.IntN(max(n, 1))
	switch {
	case n == 0 || choice < 3 || growing && choice < 10:
		for range 1 + p.random.IntN(8) {
			value := p.value()
			p.list.Push(end, value)
			p.want = slices.Insert(p.want, int(end)*len(p.want), value)
		}
	case choice < 11:
		i = int(end) * (n - 1)
		p.same("Peek", string(p.list.Peek(end)), p.want[i])
		p.same("Pop", p.list.Pop(end), p.want[i])
		p.want = slices.Delete(p.want, i, i+1)
	case choice < 14:
		i, value := p.random.IntN(n+1), p.value()
		p.list.Insert(i, value)
		p.want = slices.Insert(p.want, i, value)
	case choice < 16:
		p.same("At", string(p.list.At(i)), p.want[i])
		p.want[i] = p.value()
		p.list.Set(i, p.want[i])
	case choice < 18:
		var indexes []int
		for stride := 1 + p.random.IntN(20); i < n && len(indexes) < p.most(growing); i += 1 + p.random.IntN(stride) {
			indexes = append(indexes, i)
		}
		p.list.Remove(indexes...)
		for _, i := range slices.Backward(indexes) {
			p.want = slices.Delete(p.want, i, i+1)
		}
	default:
		count := p.random.IntN(min(n, p.most(growing)) + 1)
		p.list.Drop(end, count)
		p.want = slices.Delete(p.want, int(end)*(n-count), int(end)*(n-count)+count)
	}
}

func (p *pair) most(growing bool) int {
	if growing {
		return 3
	}
	return 100
}

func (p *pair) compare() {
	n := len(p.want)
	if p.list.Len() != n {
		p.Fatalf("Len is %d, want %d", p.list.Len(), n)
	}
	// The same elements take the same bytes, however they got there.
	var fresh list.List
	for _, value := range p.want {
		fresh.Push(list.Back, value)
	}
	if p.list.Size() != fresh.Size() {
		p.Fatalf("Size is %d, want %d", p.list.Size(), fresh.Size())
	}

	start := p.random.IntN(max(n, 1))
	for toward, stride := range map[list.End]int{list.Back: 1, list.Front: -1} {
		next := start
		for i, value := range p.list.Walk(start, toward) {
			if i != next || string(value) != p.want[i] {
				p.Fatalf("Walk yields %.20q at %d, want %.20q at %d", value, i, p.want[next], next)
			}
			next += stride
		}
		if n > 0 && next != -1 && next != n {
			p.Fatalf("Walk of %d elements stops before %d", n, next)
		}
	}
	p.compareFind(list.Front)
	p.compareFind(list.Back)
}

func (p *pair) compareFind(from list.End) {
	value, limit := p.value(), p.random.IntN(2*len(p.want)+1)
	var want []int
	for i := range min(limit, len(p.want)) {
		if from == list.Back {
			i = len(p.want) - 1 - i
		}
		if p.want[i] == value {
			want = append(want, i)
		}
	}
	if got := slices.Collect(p.list.Find(value, from, limit)); !slices.Equal(got, want) {
		p.Fatalf("Find yields %v, want %v", got, want)
	}
}

func TestListIsASlice(t *testing.T) {
	for name, sizes := range map[string][]int{
		"tiny":    {2},
		"typical": {64, 100, 131},
		"mixed":   {2, 64, 64, 131, 131, 1000, 4 << 10, 4<<10 + 4},
		"large":   {2, 2, 64, 64, 2 << 10, 4 << 10, 8 << 10, 16<<10 + 4, 64 << 10, 64<<10 + 8},
	} {
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
				p := &pair{T: t, random: rand.New(rand.NewPCG(seed, 0)), sizes: sizes, list: new(list.List)}
				other := *p
				other.list = new(list.List)
				for round := range 40 {
					// Clones share segments, so each must be blind to what the other does.
					if round%3 == 2 {
						other.list, other.want = p.list.Clone(), slices.Clone(p.want)
					}
					for range 100 {
						p.step(round%20 < 12)
						other.step(false)
					}
					p.compare()
					other.compare()
				}
			})
		}
	}
}

func TestEditsInTheMiddleDoNotShredAList(t *testing.T) {
	var l list.List
	random, large := rand.New(rand.NewPCG(1, 0)), strings.Repeat("x", 5<<10)
	for i := range 20_000 {
		l.Push(list.Back, strconv.Itoa(i))
	}
	for range 5000 {
		i := random.IntN(l.Len())
		l.Insert(i, large)
		l.Remove(i)
	}
	if mean := l.Size() / l.Segments(); mean < 2<<10 {
		t.Errorf("%d segments hold %d bytes each", l.Segments(), mean)
	}
}

func TestIndexOutOfRangePanics(t *testing.T) {
	for name, call := range map[string]func(*list.List){
		"At":     func(l *list.List) { l.At(1) },
		"Set":    func(l *list.List) { l.Set(-1, "") },
		"Insert": func(l *list.List) { l.Insert(2, "") },
		"Remove": func(l *list.List) { l.Remove(1) },
		"Drop":   func(l *list.List) { l.Drop(list.Front, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			var l list.List
			l.Push(list.Back, "only")
			defer func() {
				if recover() == nil || l.Len() != 1 {
					t.Errorf("want a panic and no change; the length is %d", l.Len())
				}
			}()
			call(&l)
		})
	}
}

func TestLargeElementsReuseBuffersIntact(t *testing.T) {
	var l list.List
	for i := range 200 {
		large := strings.Repeat(string(rune('a'+i%26)), 200_000-i%7*5000)
		l.Push(list.End(i%2), large)
		l.Push(list.End(i%2), "small")
		if l.Pop(list.End(1-i%2)) != large || l.Pop(list.Front) != "small" || l.Len() != 0 {
			t.Fatalf("round %d returned something else", i)
		}
	}
}
