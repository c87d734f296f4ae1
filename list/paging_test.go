package list_test

import (
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/list"
)

// A shelf is a Pager that keeps every page, and counts the requests for them.
type shelf struct {
	last  uint64
	pages []*list.Page
	reads int
	hints [][]list.Run
}

func (s *shelf) Number(count int) uint64 {
	s.last += uint64(count)
	return s.last - uint64(count) + 1
}

func (s *shelf) Add(page *list.Page) {
	from, to := page.Numbers()
	parsed, err := list.ParsePage(from, to, page.Data()) // not a copy: a later write would show
	if err != nil {
		panic(err)
	}
	s.pages = append(s.pages, parsed)
}

func (s *shelf) Page(number uint64) *list.Page {
	s.reads++
	return s.pages[sort.Search(len(s.pages), func(i int) bool {
		_, to := s.pages[i].Numbers()
		return to > number
	})]
}

func (s *shelf) ReadAhead(runs []list.Run, _ list.End) { s.hints = append(s.hints, runs) }

func pagedList(s *shelf, n, size int) *list.List {
	l := new(list.List)
	for i := range n {
		l.Push(list.Back, strconv.Itoa(i)+strings.Repeat(".", size))
	}
	l.PageOut(s)
	return l
}

func requireElements(t *testing.T, l *list.List, want []string) {
	t.Helper()
	var forward, backward []string
	for _, value := range l.Walk(0, list.Back) {
		forward = append(forward, string(value))
	}
	for _, value := range l.Walk(l.Len()-1, list.Front) {
		backward = append(backward, string(value))
	}
	slices.Reverse(backward)
	if l.Len() != len(want) || !slices.Equal(forward, want) || !slices.Equal(backward, want) {
		t.Fatalf("the list of %d differs from the slice of %d", l.Len(), len(want))
	}
	if l.Paged() < 0 || l.Paged() > l.Size() || l.Size() < 2*l.Len() || l.Len() == 0 && l.Size() != 0 {
		t.Fatalf("%d elements have the size %d, of which %d is paged", l.Len(), l.Size(), l.Paged())
	}
}

func TestPagedListMatchesSlice(t *testing.T) {
	for seed := range uint64(40) {
		random, pages := rand.New(rand.NewPCG(seed, 0)), new(shelf)
		value := func() string {
			size := []int{0, 0, 20, 200, 200, 6000}[random.IntN(3+int(seed%4))]
			return strings.Repeat("x", size) + strconv.Itoa(random.IntN(30))
		}
		l, clone := new(list.List), new(list.List)
		var want, cloned []string
		for range 300 {
			end, i := list.End(random.IntN(2)), random.IntN(len(want)+1)
			switch op := random.IntN(14); {
			case op < 2 || i == len(want):
				for range random.IntN(300) {
					v := value()
					l.Push(end, v)
					want = slices.Insert(want, int(end)*len(want), v)
				}
			case op == 2:
				for range min(i, 50) {
					at := int(end) * (len(want) - 1)
					if peeked := string(l.Peek(end)); peeked != want[at] || l.Pop(end) != want[at] {
						t.Fatalf("seed %d: wrong element at end %d", seed, end)
					}
					want = slices.Delete(want, at, at+1)
				}
			case op == 3:
				l.Drop(end, i/3)
				at := int(end) * (len(want) - i/3)
				want = slices.Delete(want, at, at+i/3)
			case op == 4:
				want = slices.Insert(want, i, value())
				l.Insert(i, want[i])
			case op == 5:
				want[i] = value()
				l.Set(i, want[i])
			case op < 8:
				found := slices.Collect(l.Find(want[i], end, len(want)))
				slices.Sort(found)
				target := want[i]
				l.Remove(found...)
				want = slices.DeleteFunc(want, func(v string) bool { return v == target })
			case op == 8:
				indexes := random.Perm(len(want))[:i/2]
				slices.Sort(indexes)
				l.Remove(indexes...)
				for _, at := range slices.Backward(indexes) {
					want = slices.Delete(want, at, at+1)
				}
			case op == 9:
				requireElements(t, clone, cloned)
				clone, cloned = l.Clone(), slices.Clone(want)
			case op == 10:
				runs := l.PageOut(pages)
				l = new(list.List)
				for _, run := range runs {
					if err := l.Append(run, pages); err != nil {
						t.Fatalf("seed %d: %v", seed, err)
					}
				}
			case op == 11:
				if string(l.At(i)) != want[i] {
					t.Fatalf("seed %d: wrong element at %d", seed, i)
				}
				requireElements(t, l, want)
			default:
				if l.PageOut(pages); l.Size()-l.Paged() > 2*list.MaxInline {
					t.Fatalf("seed %d: %d bytes stay in memory", seed, l.Size()-l.Paged())
				}
			}
		}
		requireElements(t, l, want)
	}
}

func TestBacklogIsOneRunAndIsTrimmedUnread(t *testing.T) {
	pages, l := new(shelf), new(list.List)
	for range 20 {
		for range 1000 {
			l.Push(list.Back, strings.Repeat("x", 1100))
		}
		if runs := l.PageOut(pages); len(runs) != 1 {
			t.Fatalf("got %d runs", len(runs))
		}
	}
	l.Drop(list.Front, 7777)
	l.Drop(list.Back, 7777)
	if pages.reads != 0 || l.Size() != 1104*l.Len() {
		t.Errorf("after %d reads, %d elements take %d bytes", pages.reads, l.Len(), l.Size())
	}
}

func TestRemovingFromEveryPageBringsNoneIn(t *testing.T) {
	l := pagedList(new(shelf), 20_000, 1000)
	var indexes []int
	for i := 0; i < l.Len(); i += 10 {
		indexes = append(indexes, i)
	}
	if l.Remove(indexes...); l.Size()-l.Paged() > 2*list.MaxInline || l.Overhead() > 100*len(indexes) {
		t.Errorf("%d bytes of elements and %d of overhead are in memory", l.Size()-l.Paged(), l.Overhead())
	}
}

func TestEachPageHintsAtTheNextOnce(t *testing.T) {
	pages := new(shelf)
	l := pagedList(pages, 1000, 2000)
	for l.Len() > 0 {
		l.Pop(list.Front)
	}
	if len(pages.hints) != len(pages.pages) {
		t.Fatalf("got %d hints for %d pages", len(pages.hints), len(pages.pages))
	}
	for i, runs := range pages.hints {
		if from, _ := pages.pages[i].Numbers(); runs[0].First != from || int(from)+runs[0].Count != 1001 {
			t.Fatalf("hint %d is %+v", i, runs)
		}
	}
}

func FuzzParsePage(f *testing.F) {
	f.Add([]byte("\x01a\x01\x00\x00\x02bc\x02"), 3)
	f.Add([]byte("\x80\x00\x00\x80"), 1)
	f.Fuzz(func(t *testing.T, data []byte, count int) {
		page, err := list.ParsePage(1, 1+uint64(count), data)
		if err != nil {
			return
		}
		var paged, inline list.List
		if err := inline.Append(list.Run{Count: count, Size: len(data), Data: data}, nil); err != nil {
			t.Fatal(err)
		}
		if err := paged.Append(list.Run{First: 1, Count: count, Size: len(data)}, &shelf{pages: []*list.Page{page}}); err != nil {
			t.Fatal(err)
		}
		var want []string
		for inline.Len() > 0 {
			want = append(want, inline.Pop(list.Front))
		}
		requireElements(t, &paged, want)
	})
}

// The room that a large element leaves must not become a segment too long for a page.
func TestSmallElementsAfterALargeOneFitInPages(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	for name, add := range map[string]func(*list.List){
		"pushed":   func(l *list.List) { l.Push(list.Back, large) },
		"inserted": func(l *list.List) { l.Push(list.Back, ""); l.Insert(0, large); l.Pop(list.Back) },
		"split": func(l *list.List) {
			l.Push(list.Back, large)
			l.Push(list.Back, "")
			l.Insert(1, large)
			l.Drop(list.Back, 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, want := new(list.List), slices.Repeat([]string{"a"}, 2*list.MaxPageLen)
			add(l)
			l.Push(list.Back, "a")
			l.Pop(list.Front)
			for _, value := range want[1:] {
				l.Push(list.Back, value)
			}
			l.PageOut(new(shelf))
			requireElements(t, l, want)
		})
	}
}
