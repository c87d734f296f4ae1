package engine

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/zset"
)

// A SetOp is a way to combine sets.
type SetOp uint8

// The ways. A Difference has the members of the first set that no other has.
const (
	Union SetOp = iota
	Intersection
	Difference
)

// An Aggregate makes one score of those that a value has in several sets.
type Aggregate uint8

// The aggregates. Count is Sum with every score taken to be 1.
const (
	Sum Aggregate = iota
	Min
	Max
	Count
)

// A Combination describes a union, intersection or difference of sorted sets. A
// plain set among them has scores of 1.
type Combination struct {
	Op        SetOp
	Keys      []string
	Weights   []float64 // if any, one for each key, to multiply its scores by
	Aggregate Aggregate
}

// ZCombine returns the items of a combination, lowest first.
func (tx *Tx) ZCombine(c Combination) ([]queue.Item, error) {
	combined, err := tx.combine(c, true)
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(combined, func(a, b queue.Item) int {
		if a.Score != b.Score {
			return cmp.Compare(a.Score, b.Score)
		}
		return strings.Compare(a.Value, b.Value)
	}), nil
}

// SCombine returns the members of a union, intersection or difference of sets,
// in no order.
func (tx *Tx) SCombine(op SetOp, keys ...string) (members []string, err error) {
	combined, err := tx.combine(Combination{Op: op, Keys: keys}, false)
	if err != nil {
		return nil, err
	}
	for item := range combined {
		members = append(members, item.Value)
	}
	return members, nil
}

// ZInterCard counts the intersection of sorted sets, up to limit if that is positive.
func (tx *Tx) ZInterCard(limit int, keys ...string) (int, error) {
	return tx.interCard(limit, keys, true)
}

// SInterCard is ZInterCard for sets.
func (tx *Tx) SInterCard(limit int, keys ...string) (int, error) {
	return tx.interCard(limit, keys, false)
}

func (tx *Tx) interCard(limit int, keys []string, sorted bool) (n int, err error) {
	combined, err := tx.combine(Combination{Op: Intersection, Keys: keys}, sorted)
	if err != nil {
		return 0, err
	}
	for range combined {
		if n++; n == limit {
			break
		}
	}
	return n, nil
}

// ZStore replaces a key, whatever it was, with a sorted set of items, and returns
// its length. With ZCombine or ZRange, it does what ZUNIONSTORE and its kin do.
func (tx *Tx) ZStore(key string, items []queue.Item) (int, error) {
	return tx.store(key, sizeOfItems(items), queue.ValidateItems(items...), func(e *keyspace.Entry) {
		for _, item := range items {
			tx.put(e, item)
		}
	})
}

// SStore is ZStore for a set.
func (tx *Tx) SStore(key string, members []string) (int, error) {
	return tx.store(key, sizeOf(members...), queue.ValidateValues(members...), func(e *keyspace.Entry) { tx.addMembers(e, members...) })
}

func (tx *Tx) store(key string, size int, refusal error, fill func(*keyspace.Entry)) (int, error) {
	if refusal != nil {
		return 0, refusal
	}
	e, err := tx.overwrite(key)
	if err == nil && size > 0 {
		err = tx.grow(key, size)
	}
	if err != nil {
		return 0, err
	}
	if e.Exists() {
		tx.keys.Delete(e)
	}
	fill(e)
	return e.Len(), nil
}

// An operand is a set or a sorted set, or a key that does not exist.
type operand struct {
	*keyspace.Entry
	weight float64
}

func (o operand) all(yield func(zset.Item) bool) {
	if o.Kind() == keyspace.SortedSet {
		o.SortedSet().Ascend(0)(yield)
	}
	for _, f := range o.Dict().Fields() {
		if !yield(zset.Item{Value: f.Name, Score: 1}) {
			return
		}
	}
}

func (o operand) score(value string) (float64, bool) {
	if o.Kind() == keyspace.SortedSet {
		return o.SortedSet().Score(value)
	}
	return 1, o.Dict().Find(value) >= 0
}

// combine returns the items of c in no order. Sorted sets are among its operands
// only if sorted is set.
func (tx *Tx) combine(c Combination, sorted bool) (iter.Seq[queue.Item], error) {
	switch {
	case len(c.Keys) == 0 || len(c.Weights) > 0 && len(c.Weights) != len(c.Keys):
		return nil, invalid("%d keys with %d weights", len(c.Keys), len(c.Weights))
	case c.Op > Difference || c.Aggregate > Count:
		return nil, invalid("unknown operation or aggregate")
	case slices.ContainsFunc(c.Weights, math.IsNaN):
		return nil, queue.ErrNaN
	}
	operands := make([]operand, len(c.Keys))
	for i, key := range c.Keys {
		e, err := tx.find(key)
		if err != nil {
			return nil, err
		}
		if e.Exists() && e.Kind() != keyspace.Set && (!sorted || e.Kind() != keyspace.SortedSet) {
			return nil, wrongType(e, keyspace.Set)
		}
		if operands[i] = (operand{e, 1}); len(c.Weights) > 0 {
			operands[i].weight = c.Weights[i]
		}
	}
	if c.Op == Difference {
		return difference(operands), nil
	}
	// The smallest goes first. That is quickest, and rounds sums as Redis does.
	slices.SortStableFunc(operands, func(a, b operand) int { return cmp.Compare(a.Len(), b.Len()) })
	if c.Op == Union {
		return union(operands, c.Aggregate), nil
	}
	return intersection(operands, c.Aggregate), nil
}

func union(operands []operand, how Aggregate) iter.Seq[queue.Item] {
	largest := operands[len(operands)-1].Len()
	items, at := make([]queue.Item, 0, largest), make(map[string]int, largest)
	for _, o := range operands {
		for item := range o.all {
			score := zeroIfNaN(how.weigh(item.Score, o.weight))
			if i, ok := at[item.Value]; ok {
				items[i].Score = how.merge(items[i].Score, score)
			} else {
				at[item.Value], items = len(items), append(items, queue.Item{Value: item.Value, Score: score})
			}
		}
	}
	return slices.Values(items)
}

func intersection(operands []operand, how Aggregate) iter.Seq[queue.Item] {
	return func(yield func(queue.Item) bool) {
	candidates:
		for item := range operands[0].all {
			item.Score = zeroIfNaN(how.weigh(item.Score, operands[0].weight))
			for _, o := range operands[1:] {
				score, ok := o.score(item.Value)
				if !ok {
					continue candidates
				}
				item.Score = how.merge(item.Score, how.weigh(score, o.weight))
			}
			if !yield(queue.Item(item)) {
				return
			}
		}
	}
}

func difference(operands []operand) iter.Seq[queue.Item] {
	return func(yield func(queue.Item) bool) {
		for item := range operands[0].all {
			elsewhere := slices.ContainsFunc(operands[1:], func(o operand) bool {
				_, ok := o.score(item.Value)
				return ok
			})
			if !elsewhere && !yield(queue.Item(item)) {
				return
			}
		}
	}
}

func (a Aggregate) weigh(score, weight float64) float64 {
	if a == Count {
		return weight
	}
	return float64(score * weight) // the conversion rules out a fused multiply-add
}

func (a Aggregate) merge(sofar, next float64) float64 {
	switch {
	case a == Sum || a == Count:
		return zeroIfNaN(sofar + next)
	case a == Min && next < sofar, a == Max && next > sofar:
		return next
	}
	return sofar
}

// zeroIfNaN is Redis's answer to 0 × ∞ and ∞ − ∞.
func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}
