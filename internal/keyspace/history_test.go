package keyspace

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/zset"
)

func TestLongHistorySurvivesRollbacksAndCopies(t *testing.T) {
	random, stored := rand.New(rand.NewPCG(1, 2)), new(table)
	ks, err := stored.load()
	expect.Is(t, err, nil)
	keys := []string{"original"}
	for round := range 40 {
		savepoint := ks.Begin()
		for range 500 {
			value := string(rune('a'+random.IntN(1000))) + randomValue(random)
			ks.Put(ks.Ensure(0, keys[random.IntN(len(keys))]), zset.Item{Value: value, Score: random.Float64()})
		}
		if round%3 == 1 {
			ks.Rollback(savepoint)
		} else {
			ks.Commit()
		}
		switch round {
		case 10:
			keys = append(keys, "copy")
			ks.Copy(ks.Find(0, keys[0]), ks.Ensure(0, keys[1]))
		case 20, 39:
			stored.save(ks)
		}
	}
	loaded, err := stored.load()
	expect.Is(t, err, nil)
	for _, key := range keys {
		items := func(ks *Keyspace) []zset.Item { return slices.Collect(ks.Find(0, key).SortedSet().Ascend(0)) }
		if got, want := items(loaded), items(ks); len(want) < 5000 || !slices.Equal(got, want) {
			t.Errorf("%s has %d items, which differ from the %d that were saved", key, len(got), len(want))
		}
	}
}
