package engine_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A scannable is one of the things that have a scan.
type scannable struct {
	add    func(tx *engine.Tx, name string) (int, error)
	remove func(tx *engine.Tx, name string) (int, error)
	scan   func(tx *engine.Tx, cursor uint64) ([]string, uint64, error)
}

func namesOf[T any](name func(T) string) func([]T, uint64, error) ([]string, uint64, error) {
	return func(elements []T, next uint64, err error) (names []string, _ uint64, _ error) {
		for _, element := range elements {
			names = append(names, name(element))
		}
		return names, next, err
	}
}

func TestScansMeetAllThatStays(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for kind, s := range map[string]scannable{
		"keys": {
			func(tx *engine.Tx, name string) (int, error) { return tx.RPush(name, "x") },
			func(tx *engine.Tx, name string) (int, error) { return tx.Del(name) },
			func(tx *engine.Tx, cursor uint64) ([]string, uint64, error) {
				return namesOf(func(k engine.KeyInfo) string { return k.Name })(tx.Scan(cursor, 10))
			},
		},
		"set": {
			func(tx *engine.Tx, name string) (int, error) { return tx.SAdd("k", name) },
			func(tx *engine.Tx, name string) (int, error) { return tx.SRem("k", name) },
			func(tx *engine.Tx, cursor uint64) ([]string, uint64, error) { return tx.SScan("k", cursor, 10) },
		},
		"sorted set": {
			func(tx *engine.Tx, name string) (int, error) {
				return tx.ZAdd("k", queue.Item{Value: name, Score: rng.Float64()})
			},
			func(tx *engine.Tx, name string) (int, error) { return tx.ZRem("k", name) },
			func(tx *engine.Tx, cursor uint64) ([]string, uint64, error) {
				return namesOf(func(item queue.Item) string { return item.Value })(tx.ZScan("k", cursor, 10))
			},
		},
	} {
		t.Run(kind, func(t *testing.T) {
			db := engine.New()
			defer db.Close()
			// Even names stay throughout, and odd ones come and go.
			const n = 2000
			each := func(op func(*engine.Tx, string) (int, error), names []int, outcome error) {
				expect.Is(t, db.Update(t.Context(), func(tx *engine.Tx) error {
					for _, name := range names {
						expect.OK(t)(op(tx, strconv.Itoa(name)))
					}
					return outcome
				}), outcome)
			}
			each(s.add, rng.Perm(n), nil)
			met, calls := map[string]bool{}, 0
			for cursor := uint64(0); cursor != 0 || calls == 0; calls++ {
				expect.Is(t, db.Update(t.Context(), func(tx *engine.Tx) (err error) {
					var names []string
					names, cursor, err = s.scan(tx, cursor)
					for _, name := range names {
						met[name] = true
					}
					return err
				}), nil)
				each(s.add, rng.Perm(n)[:20], nil)
				each(s.remove, slices.DeleteFunc(rng.Perm(n)[:40], func(i int) bool { return i%2 == 0 }), nil)
				each(s.remove, rng.Perm(n)[:20], errors.New("rolled back"))
			}
			for i := 0; i < n; i += 2 {
				if !met[strconv.Itoa(i)] || calls < 2 {
					t.Fatalf("%d calls met %d names: is %d among them?", calls, len(met), i)
				}
			}
		})
	}
}

func TestRandomPicks(t *testing.T) {
	db := engine.New()
	defer db.Close()
	expect.Is(t, db.Update(t.Context(), func(tx *engine.Tx) error {
		members := []string{"a", "b", "c", "d", "e"}
		expect.OK(t)(tx.SAdd("s", members...))
		picks := map[string]int{}
		for range 2000 {
			picked, err := tx.SRandMember("s", 3)
			expect.Value(t, 3)(len(slices.Compact(slices.Sorted(slices.Values(picked)))), err)
			picks[picked[2]]++
		}
		for _, member := range members {
			if picks[member] < 250 { // eight standard deviations under the mean
				t.Errorf("uneven picks: %v", picks)
			}
		}
		popped, err := tx.SPop("s", 9)
		expect.Value(t, members)(slices.Sorted(slices.Values(popped)), err)
		return nil
	}), nil)
}
