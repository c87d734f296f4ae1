package keyspace

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/btree"

	"github.com/fastrq/fastrq-embedded/internal/dict"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/list"
	"github.com/fastrq/fastrq-embedded/zset"
)

// A table is a Source and a Sink.
type table struct {
	mu      sync.Mutex
	values  btree.Map[string, []byte]
	deleted [][2]string
}

func (t *table) between(from, to string) (keys []string, values [][]byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.values.Ascend(from, func(key string, value []byte) bool {
		if key < to {
			keys, values = append(keys, key), append(values, value)
		}
		return key < to
	})
	return keys, values
}

func (t *table) Seek(from, to []byte, visit func(key, value []byte) error) error {
	keys, values := t.between(string(from), string(to))
	if len(keys) == 0 {
		return nil
	}
	lent := bytes.Clone(values[0])
	defer clear(lent)
	return visit([]byte(keys[0]), lent)
}

func (t *table) Scan(prefix []byte, visit func(key, value []byte) error) error {
	keys, values := t.between(string(prefix), string(prefix)+"\xff")
	for i, key := range keys {
		if err := visit([]byte(key), values[i]); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) Set(key, value []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.values.Set(string(key), bytes.Clone(value))
}

func (t *table) Delete(key []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.values.Delete(string(key))
}

func (t *table) DeleteRange(from, to []byte) {
	t.deleted = append(t.deleted, [2]string{string(from), string(to)})
	keys, _ := t.between(string(from), string(to))
	for _, key := range keys {
		t.Delete([]byte(key))
	}
}

func (t *table) Split() {}

func (t *table) load() (*Keyspace, error) {
	ks := New(func() int64 { return 1 })
	return ks, ks.Load(t, 20_000)
}

func (t *table) save(ks *Keyspace) {
	ks.TakeEffects(nil)
	c := ks.Checkpoint()
	ks.Capture(math.MaxInt)
	c.Write(t)
	c.Committed()
}

func elements(l *list.List) (values []string) {
	for _, value := range l.Walk(0, list.Back) {
		values = append(values, string(value))
	}
	return values
}

func randomValue(random *rand.Rand) string {
	return strconv.Itoa(random.IntN(40)) + strings.Repeat(".", 300)
}

// churn makes a random change to one of a few lists.
func churn(ks *Keyspace, random *rand.Rand) {
	e, other := ks.Ensure(0, strconv.Itoa(random.IntN(3))), ks.Ensure(0, strconv.Itoa(random.IntN(3)))
	end, i := list.End(random.IntN(2)), random.IntN(max(e.Len(), 1))
	switch op := random.IntN(12); {
	case op < 4 || !e.Exists():
		for range random.IntN(200) {
			ks.Push(e, end, randomValue(random))
		}
	case op < 7:
		ks.Drop(e, end, 1+i/2)
	case op == 7:
		ks.Set(e, i, randomValue(random))
	case op == 8:
		indexes := random.Perm(e.Len())[:1+i/2]
		slices.Sort(indexes)
		ks.Remove(e, indexes)
	case other.Exists():
		ks.Delete(other)
	case op == 9:
		ks.Rename(e, other)
	default:
		ks.Copy(e, other)
	}
}

func TestStorageHoldsJustWhatIsInUse(t *testing.T) {
	for seed := range uint64(10) {
		random, stored := rand.New(rand.NewPCG(seed, 0)), new(table)
		ks, err := stored.load()
		expect.Is(t, err, nil)
		for range 60 {
			for range 3 {
				savepoint := ks.Begin()
				churn(ks, random)
				if ks.Usage(); random.IntN(4) == 0 {
					ks.Rollback(savepoint)
				} else {
					ks.Commit()
				}
				ks.Settle()
				var usage Usage
				for _, e := range ks.Live(0) {
					usage.add(ks.weigh(e), +1)
				}
				expect.Equal(t, ks.Usage(), usage)
			}
			stored.save(ks)

			loaded, err := stored.load()
			expect.Is(t, err, nil)
			used := map[string]bool{}
			for _, e := range ks.Live(0) {
				if !slices.Equal(elements(loaded.Find(0, e.name).List()), elements(e.List())) {
					t.Fatalf("seed %d: %q is stored wrong", seed, e.name)
				}
				for _, run := range e.List().Runs() {
					for rest := spanOf(run); run.First != 0 && rest.from < rest.to; {
						page := ks.pager.Page(rest.from)
						used[string(pageKey(page))], rest = true, rest.beyond(numbers(page), list.Back)
					}
				}
			}
			pages, _ := stored.between("p", "q")
			expect.Is(t, errors.Join(ks.Err(), loaded.Err()), nil)
			expect.Equal(t, len(pages), len(used))
		}

		slices.SortFunc(stored.deleted, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
		for i := 1; i < len(stored.deleted); i++ {
			if stored.deleted[i][0] < stored.deleted[i-1][1] {
				t.Fatalf("seed %d: deletions overlap: %q", seed, stored.deleted[i-1:i+1])
			}
		}
	}
}

func TestSearchHoldsWhileTheListChanges(t *testing.T) {
	random, stored := rand.New(rand.NewPCG(1, 0)), new(table)
	ks, err := stored.load()
	expect.Is(t, err, nil)
	trips := 0
	for range 300 {
		q := Query{From: list.End(random.IntN(2)), Limit: random.IntN(1000), Each: random.IntN(4)}
		for range 1 + random.IntN(3) {
			q.Values = append(q.Values, randomValue(random))
		}
		search := ks.NewSearch(q)
		got, ok := search.Try(ks.Find(0, "0").List(), 0)
		for ; !ok; trips++ {
			var learning sync.WaitGroup
			learning.Go(func() { search.Learn(context.Background()) })
			churn(ks, random)
			stored.save(ks)
			learning.Wait()
			got, ok = search.Try(ks.Find(0, "0").List(), 0)
		}

		var want []Match
		counts, values := map[string]int{}, elements(ks.Find(0, "0").List())
		for i, value := range inOrder(values, q.From) {
			near := q.From == list.Front && i < q.Limit || q.From == list.Back && i >= len(values)-q.Limit
			if counts[value]++; near && slices.Contains(q.Values, value) && (q.Each == 0 || counts[value] <= q.Each) {
				want = append(want, Match{i, value})
			}
		}
		expect.Equal(t, got, want)
		if churn(ks, random); random.IntN(2) == 0 {
			stored.save(ks)
		}
	}
	if trips < 50 || ks.Err() != nil {
		t.Errorf("after %d trips the error is %v", trips, ks.Err())
	}
}

// everyEffect makes each kind of change, with values long enough for parts and pages.
func everyEffect(ks *Keyspace) {
	for _, size := range []int{3, 5000} {
		key := func(name string) *Entry { return ks.Ensure(1, name+strconv.Itoa(size)) }
		for i := range 4 {
			value := strconv.Itoa(i) + strings.Repeat("x", size)
			ks.Push(key("l"), list.End(i%2), value)
			ks.Push(key("l"), list.End(i%2), "short")
			ks.Put(key("z"), zset.Item{Value: value, Score: float64(i)})
			ks.PutField(key("h"), Hash, dict.Field{Name: strconv.Itoa(i), Value: value})
			ks.PutField(key("s"), Set, dict.Field{Name: value})
			ks.SetString(key("t"), value)
		}
		ks.Pop(key("l"), list.Front)
		ks.Drop(key("l"), list.Back, 1)
		ks.Insert(key("l"), 1, "inserted")
		ks.Set(key("l"), 2, "set")
		ks.Remove(key("l"), []int{0, 2})
		ks.RemoveValue(key("z"), "0xxx")
		ks.RemoveRanks(key("z"), 1, 1)
		ks.RemoveField(key("h"), "1")
		ks.WriteString(key("t"), 2, "written")
		ks.SetDeadline(key("t"), 99)
		ks.Copy(key("l"), key("copy"))
		ks.Rename(key("copy"), key("renamed"))
		ks.Delete(key("renamed"))
	}
}

// fuzzTable returns a table with every kind of value, and the effects that made it.
func fuzzTable(t testing.TB) (*table, []byte) {
	stored := new(table)
	ks, err := stored.load()
	expect.Is(t, err, nil)
	everyEffect(ks)
	effects := ks.TakeEffects(nil)
	stored.save(ks)
	return stored, effects
}

// requireSound requires what a decoder has accepted to be read, stored and loaded
// again, unless it refers to pages that are not there.
func requireSound(t *testing.T, ks *Keyspace, stored *table, err error) {
	for db := range Databases {
		for _, e := range ks.Live(db) {
			for range e.List().Walk(0, list.Back) {
				if err != nil || ks.Err() != nil {
					break
				}
			}
			ks.touch(e)
		}
	}
	if err = errors.Join(err, ks.Err()); err != nil {
		expect.Is(t, err, ErrMalformed)
		return
	}
	stored.save(ks)
	loaded, err := stored.load()
	expect.Is(t, err, nil)
	for db := range Databases {
		expect.Equal(t, len(loaded.Live(db)), len(ks.Live(db)))
		for _, e := range ks.Live(db) {
			expect.Equal(t, loaded.entry(db, e.name).Len(), e.Len())
		}
	}
}

func FuzzReplay(f *testing.F) {
	original, effects := fuzzTable(f)
	f.Add(effects[:bytes.Index(effects, []byte("l5000"))-3])
	f.Add([]byte("\x01\x01\x05l5000\x0b\x01\x01x\x08\x01"))
	f.Fuzz(func(t *testing.T, record []byte) {
		stored := &table{values: *original.values.Copy()}
		ks, err := stored.load()
		expect.Is(t, err, nil)
		requireSound(t, ks, stored, ks.Replay(record))
	})
}

func FuzzHeader(f *testing.F) {
	original, _ := fuzzTable(f)
	_, headers := original.between("h", "i")
	for _, header := range headers {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header []byte) {
		stored := &table{values: *original.values.Copy()}
		stored.Set(headerKey(nil, 0, "fuzzed"), header)
		ks, err := stored.load()
		requireSound(t, ks, stored, err)
	})
}
