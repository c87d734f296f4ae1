package engine

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/fastrq/fastrq-embedded/internal/dict"
	"github.com/fastrq/fastrq-embedded/internal/glob"
	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/zset"
)

const (
	// MaxRepeats is the most elements that a random pick with repeats returns.
	MaxRepeats = 1 << 20
	// scannedWhole is the length up to which a scan returns a value in one call, as
	// Redis does.
	scannedWhole = 128
)

// Scan describes about count keys, in no order, and returns the cursor for the
// next call. Start with 0, and stop when it returns 0. Even over several
// transactions, a scan meets every key that exists throughout, though it may meet
// one twice if others are deleted meanwhile.
func (tx *Tx) Scan(cursor uint64, count int) (keys []KeyInfo, next uint64, err error) {
	if err := cmp.Or(tx.check(), checkScan(count)); err != nil {
		return nil, 0, err
	}
	entries, next := page(tx.keys.Live(tx.index), cursor, count)
	keys = make([]KeyInfo, 0, len(entries))
	for _, e := range entries {
		if !tx.keys.Expired(e) {
			keys = append(keys, describe(e.Name(), e))
		}
	}
	return keys, next, nil
}

// Keys returns the keys that match a pattern of Redis's, such as "mail:*", in no order.
func (tx *Tx) Keys(pattern string) (keys []string, err error) {
	if err := tx.check(); err != nil {
		return nil, err
	}
	for _, e := range tx.keys.Live(tx.index) {
		if glob.Match(pattern, e.Name()) && !tx.keys.Expired(e) {
			keys = append(keys, e.Name())
		}
	}
	return keys, nil
}

// RandomKey returns any key, or ErrNoKey.
func (tx *Tx) RandomKey() (string, error) {
	if err := tx.check(); err != nil {
		return "", err
	}
	for live := tx.keys.Live(tx.index); len(live) > 0; live = tx.keys.Live(tx.index) {
		if e := tx.keys.Find(tx.index, live[rand.N(len(live))].Name()); e.Exists() {
			return e.Name(), nil
		}
	}
	return "", ErrNoKey
}

func checkScan(count int) error {
	if count < 1 {
		return invalid("a scan's count must be at least 1, not %d", count)
	}
	return nil
}

// page takes count elements off the back of those that a scan has yet to meet.
// The cursor is how many those are.
func page[T any](all []T, cursor uint64, count int) (elements []T, next uint64) {
	if cursor != 0 && cursor < uint64(len(all)) {
		all = all[:cursor]
	}
	rest := max(len(all)-count, 0)
	return all[rest:], uint64(rest)
}

func scanFields[T any](tx *Tx, key string, kind keyspace.Kind, cursor uint64, count int, as func(dict.Field) T) ([]T, uint64, error) {
	e, err := tx.read(key, kind)
	if err := cmp.Or(err, checkScan(count)); err != nil {
		return nil, 0, err
	}
	if e.Len() <= scannedWhole {
		cursor, count = 0, scannedWhole
	}
	fields, next := page(e.Dict().Fields(), cursor, count)
	return convert(fields, as), next, nil
}

func convert[From, To any](from []From, as func(From) To) []To {
	converted := make([]To, len(from))
	for i, element := range from {
		converted[i] = as(element)
	}
	return converted
}

// ZScan is Scan for the items of a sorted set.
func (tx *Tx) ZScan(key string, cursor uint64, count int) (items []queue.Item, next uint64, err error) {
	e, err := tx.read(key, keyspace.SortedSet)
	if err := cmp.Or(err, checkScan(count)); err != nil {
		return nil, 0, err
	}
	if e.Len() <= scannedWhole {
		return itemsOf(e.SortedSet(), 0, e.Len(), false), 0, nil
	}
	items = make([]queue.Item, 0, min(count, e.Len())+4)
	next = e.SortedSet().Scan(cursor, count, func(item zset.Item) { items = append(items, queue.Item(item)) })
	return items, next, nil
}

// ZRandMember returns n items of a sorted set, picked as by SRandMember.
func (tx *Tx) ZRandMember(key string, n int) ([]queue.Item, error) {
	e, err := tx.read(key, keyspace.SortedSet)
	if err != nil {
		return nil, err
	}
	return sample(e.Len(), n, func(rank int) queue.Item { return queue.Item(e.SortedSet().At(rank)) })
}

// sample picks n of length elements as SRandMember says.
func sample[T any](length, n int, at func(int) T) (picked []T, err error) {
	switch {
	case length == 0:
	case n < -MaxRepeats:
		return nil, fmt.Errorf("a count of %d is %w: the limit is %d", n, queue.ErrTooLarge, -MaxRepeats)
	case n < 0 || n == 1:
		picked = make([]T, max(n, -n))
		for i := range picked {
			picked[i] = at(rand.N(length))
		}
	default:
		// The first n steps of a shuffle, noting only the positions that it disturbs.
		moved := map[int]int{}
		picked = slices.Grow(picked, min(n, length))
		for i := range min(n, length) {
			j := i + rand.N(length-i)
			picked = append(picked, at(j+moved[j]))
			moved[j] = i + moved[i] - j
		}
	}
	return picked, nil
}
