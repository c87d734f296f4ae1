package engine_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

// These are the forms of Tx's calls that the model does not generate.

func TestSpansOfValues(t *testing.T) {
	update(t, inMemory(t), func(tx *engine.Tx) {
		expect.Value(t, 5)(tx.ZAdd("z", model.Items("", "a", "aa", "b", "c")...))
		for span, want := range map[engine.Span][]string{
			engine.Values("a", "b"):                        {"a", "aa"},
			engine.Values("a\x00", "b\x00"):                {"aa", "b"},
			engine.Values("b", "a"):                        {},
			engine.ValuesFrom("b"):                         {"b", "c"},
			engine.ValuesFrom("").Reverse().Limit(1, 2):    {"b", "aa"},
			engine.Values("", "b").Limit(1, math.MaxInt):   {"a", "aa"},
			engine.ValuesFrom("").Limit(-1, 1):             {},
			engine.ValuesFrom("").Limit(math.MaxInt, -1):   {},
			engine.Values("a", "c").Reverse().Limit(1, -1): {"aa", "a"},
		} {
			expect.Slice(t, model.Items(want...)...)(tx.ZRange("z", span))
		}
	})
}

func TestConditionalDeadlines(t *testing.T) {
	// Whether each passes with no deadline, an earlier one, the same and a later one.
	for when, want := range map[engine.When][4]bool{
		engine.IfMissing:                 {true, false, false, false},
		engine.IfPresent:                 {false, true, true, true},
		engine.IfGreater:                 {false, true, false, false},
		engine.IfLess:                    {true, false, false, true},
		engine.IfPresent | engine.IfLess: {false, false, false, true},
	} {
		for i, old := range []time.Duration{queue.NoExpiry, time.Second, time.Minute, time.Hour} {
			update(t, inMemory(t), func(tx *engine.Tx) {
				expect.OK(t)(tx.RPush("q", "x"))
				if old != queue.NoExpiry {
					expect.OK(t)(tx.Expire("q", old))
				}
				expect.Value(t, want[i])(tx.ExpireAtIf("q", when, tx.Now().Add(time.Minute)))
				if want[i] {
					old = time.Minute
				}
				expect.Value(t, old)(tx.TTL("q"))
			})
		}
	}
}

func TestDeadlinesRoundUpAndDoNotWrapAround(t *testing.T) {
	update(t, inMemory(t), func(tx *engine.Tx) {
		expect.OK(t)(tx.RPush("q", "x"))
		expect.OK(t)(tx.Expire("q", time.Nanosecond))
		expect.Value(t, time.Millisecond)(tx.TTL("q"))
		expect.OK(t)(tx.ExpireAt("q", time.Unix(1<<60, 0)))
		expect.Value[time.Duration](t, math.MaxInt64)(tx.TTL("q"))
		expect.OK(t)(tx.ExpireAt("q", time.Unix(-1<<60, 0)))
		expect.Value(t, false)(tx.Exists("q"))
	})
}

func TestRefusedCallsChangeNothing(t *testing.T) {
	db, huge := inMemory(t), string(make([]byte, queue.MaxValueSize+1))
	update(t, db, func(tx *engine.Tx) {
		expect.OK(t)(tx.RPush("q", "x"))
		expect.OK(t)(tx.ZAdd("z", queue.Item{Value: "x", Score: math.Inf(1)}))
	})
	before, err := model.Read(t.Context(), db, time.Now)
	expect.Is(t, err, nil)

	update(t, db, func(tx *engine.Tx) {
		const middle = queue.End(2)
		invalid, tooLarge, nan := expect.Error(t, queue.ErrInvalid), expect.Error(t, queue.ErrTooLarge), expect.Error(t, queue.ErrNaN)
		invalid(tx.Pop(queue.Source{Key: "q", End: middle}))
		invalid(tx.ZPopN(queue.Source{Key: "z", End: middle}, 1))
		invalid(tx.Move(queue.Source{Key: "q"}, queue.Target{Key: "to", End: middle}))
		invalid(tx.Push(queue.Target{Key: "q", Limit: queue.Overflow(0)}, queue.Always, "y"))
		invalid(tx.LInsert("q", middle, "x", "y"))
		invalid(tx.LPos("q", "x", engine.Search{Skip: -1}))
		invalid(tx.CopyTo("q", engine.Databases, "q", true))
		invalid(nil, tx.Select(-1))
		tooLarge(tx.LInsert("q", queue.Back, "x", huge))
		tooLarge(nil, tx.LSet("q", 0, huge))
		tooLarge(nil, tx.Rename("q", huge[:queue.MaxKeySize+1]))
		nan(tx.ZAdd("z", queue.Item{Value: "y"}, queue.Item{Score: math.NaN()}))
		nan(tx.ZIncrBy("z", "x", math.Inf(-1)))
		nan(tx.ZRemRange("z", engine.Scores(0, math.NaN())))
	})
	expect.Is(t, before.Compare(t.Context(), db), nil)
}

func TestScanMeetsEveryKeyThatStays(t *testing.T) {
	db, met := inMemory(t), map[string]bool{}
	const keys = 300
	for i := range keys {
		filled(t, db, fmt.Sprint("stays ", i), "x")
		filled(t, db, fmt.Sprint("goes ", i), "x")
	}
	for round, cursor := 0, uint64(0); round == 0 || cursor != 0; round++ {
		update(t, db, func(tx *engine.Tx) {
			page, next, err := tx.Scan(cursor, 7)
			expect.Is(t, err, nil)
			for _, key := range page {
				met[key.Name] = true
			}
			cursor = next
			expect.OK(t)(tx.Del(fmt.Sprint("goes ", 3*round), fmt.Sprint("goes ", keys-1-round)))
			expect.OK(t)(tx.RPush(fmt.Sprint("comes ", round), "x"))
		})
	}
	for i := range keys {
		if key := fmt.Sprint("stays ", i); !met[key] {
			t.Fatalf("the scan missed %q", key)
		}
	}
}

func TestScanMeetsAKeyWhoseDeletionWasRolledBack(t *testing.T) {
	db := inMemory(t)
	for _, key := range []string{"a", "b", "c"} {
		filled(t, db, key, "x")
	}
	met := map[string]bool{}
	for first, cursor := true, uint64(0); first || cursor != 0; first = false {
		update(t, db, func(tx *engine.Tx) {
			page, next, err := tx.Scan(cursor, 1)
			expect.Is(t, err, nil)
			met[page[0].Name], cursor = true, next
		})
		expect.Is(t, db.Update(t.Context(), func(tx *engine.Tx) error {
			expect.Value(t, 1)(tx.Del("a"))
			return errBroken
		}), errBroken)
	}
	expect.Equal(t, met, map[string]bool{"a": true, "b": true, "c": true})
}
