package engine

import (
	"slices"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/list"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/zset"
)

// This file has fastrq's rules for a push, which are the same for both kinds of
// key: test the key, test the cap, insert one by one, then evict.

// target returns the entry that a push to to would write.
func (tx *Tx) target(to *queue.Target, kind keyspace.Kind) (*keyspace.Entry, error) {
	if err := to.End.Validate(); err != nil {
		return nil, err
	}
	if err := to.Limit.Validate(); err != nil {
		return nil, err
	}
	return tx.write(to.Key, kind)
}

// source returns the entry that has an element to pop, or queue.ErrEmpty.
func (tx *Tx) source(from queue.Source, kind keyspace.Kind) (*keyspace.Entry, error) {
	if err := from.End.Validate(); err != nil {
		return nil, err
	}
	e, err := tx.read(from.Key, kind)
	if err == nil && !e.Exists() {
		err = queue.ErrEmpty
	}
	return e, err
}

// sourceOf is source for up to n elements. It returns how many there are to pop.
func (tx *Tx) sourceOf(n int, from queue.Source, kind keyspace.Kind) (*keyspace.Entry, int, error) {
	if err := queue.ValidateCount(n); err != nil {
		return nil, 0, err
	}
	e, err := tx.source(from, kind)
	if err == queue.ErrEmpty { //nolint:errorlint // source returns it bare
		err = nil
	}
	return e, min(n, e.Len()), err
}

// excess returns how many elements of e an overflow must evict.
func excess(e *keyspace.Entry, limit queue.Limit) int {
	if limit.Policy != queue.Evict {
		return 0
	}
	return max(e.Len()-limit.Len, 0)
}

// Push adds values to a list under a condition and a limit, as
// [queue.Queue.PushIf] does.
func (tx *Tx) Push(to queue.Target, cond queue.Cond, values ...string) (queue.Pushed[string], error) {
	p := queue.Push[string]{To: to, Cond: cond, Values: values}
	err := tx.push(&p)
	return p.Pushed, err
}

func (tx *Tx) push(p *queue.Push[string]) error {
	values := p.Values
	if err := queue.ValidateValues(values...); err != nil {
		return err
	}
	e, err := tx.target(&p.To, keyspace.List)
	if err != nil {
		return err
	}
	p.Len = e.List().Len()
	if ok, err := p.Cond.Admits(p.Len, len(values), p.To.Limit); !ok {
		return err
	}
	if p.Cond == queue.Absent {
		if values, err = tx.absent(e.List(), values); err != nil {
			return err
		}
	}
	if err := tx.grow(p.To.Key, sizeOf(values...)); err != nil && len(values) > 0 {
		return err
	}
	for _, value := range values {
		tx.keys.Push(e, list.End(p.To.End), value)
	}
	p.Len, p.Accepted = p.Len+len(values), len(values) > 0
	if p.To.Limit.Policy == queue.Evict {
		p.Evicted, err = checked(tx, tx.evict(e, p.To), nil)
		p.Len -= len(p.Evicted)
	}
	return err
}

// pushOne is push without the steps that most pushes have no use for.
func (tx *Tx) pushOne(to *queue.Target, value string) (length int, err error) {
	if err := queue.ValidateValues(value); err != nil {
		return 0, err
	}
	e, err := tx.target(to, keyspace.List)
	if err != nil {
		return 0, err
	}
	length = e.List().Len()
	if err := to.Limit.Fits(length, 1); err != nil {
		return length, err
	}
	if err := tx.grow(to.Key, len(value)); err != nil {
		return length, err
	}
	tx.keys.Push(e, list.End(to.End), value)
	return length + 1, nil
}

// absent returns the values that are not in l, each once.
func (tx *Tx) absent(l *list.List, values []string) (missing []string, err error) {
	indexes, err := tx.indexOf(l, values)
	seen := map[string]bool{}
	for j, i := range indexes {
		if i < 0 && !seen[values[j]] {
			seen[values[j]] = true
			missing = append(missing, values[j])
		}
	}
	return missing, err
}

func (tx *Tx) evict(e *keyspace.Entry, to queue.Target) []string {
	if n := excess(e, to.Limit); n > 0 {
		return tx.take(e, to.End.Opposite(), n)
	}
	return nil
}

// ZPush adds items to a sorted set under a condition and a limit, as
// [queue.Priority.PushIf] does.
func (tx *Tx) ZPush(to queue.Target, cond queue.Cond, items ...queue.Item) (queue.Pushed[queue.Item], error) {
	p := queue.Push[queue.Item]{To: to, Cond: cond, Values: items}
	err := tx.zpush(&p)
	return p.Pushed, err
}

func (tx *Tx) zpush(p *queue.Push[queue.Item]) error {
	if err := queue.ValidateItems(p.Values...); err != nil {
		return err
	}
	e, err := tx.target(&p.To, keyspace.SortedSet)
	if err != nil {
		return err
	}
	p.Len = e.Len()
	if ok, err := p.Cond.Admits(p.Len, len(p.Values), p.To.Limit); !ok {
		return err
	}
	if err := tx.growSorted(e, p.Values...); err != nil {
		return err
	}
	if p.Cond == queue.Absent {
		p.Pushed = tx.zpushAbsent(e, p.To, p.Values)
		return nil
	}
	for _, item := range p.Values {
		tx.put(e, item)
	}
	p.Evicted = tx.zevict(e, p.To)
	p.Len, p.Accepted = e.Len(), len(p.Values) > 0
	return nil
}

func (tx *Tx) zpushAbsent(e *keyspace.Entry, to queue.Target, items []queue.Item) queue.Pushed[queue.Item] {
	isNew := map[string]bool{} // has every value offered
	accepted := 0
	for _, item := range items {
		_, inside := e.SortedSet().Score(item.Value)
		if !inside {
			tx.put(e, item)
			accepted++
		}
		isNew[item.Value] = isNew[item.Value] || !inside
	}
	evicted := slices.DeleteFunc(tx.zevict(e, to), func(item queue.Item) bool {
		wasNew, offered := isNew[item.Value]
		if wasNew {
			accepted--
		}
		return offered
	})
	return queue.Pushed[queue.Item]{Len: e.Len(), Accepted: accepted > 0, Evicted: evicted}
}

func (tx *Tx) zevict(e *keyspace.Entry, to queue.Target) []queue.Item {
	n := excess(e, to.Limit)
	if n == 0 {
		return nil
	}
	evicted := collect(e.SortedSet().Ascend(to.Limit.Len), n)
	tx.keys.RemoveRanks(e, to.Limit.Len, n)
	return evicted
}

func (tx *Tx) put(e *keyspace.Entry, item queue.Item) (added bool) {
	if item.Score == 0 {
		item.Score = 0 // -0 equals 0, and must not be told apart
	}
	return tx.keys.Put(e, zset.Item(item))
}

// route returns the two entries of a move that can go ahead.
func (tx *Tx) route(from queue.Source, to queue.Target, kind keyspace.Kind) (src, dst *keyspace.Entry, err error) {
	if src, err = tx.source(from, kind); err != nil {
		return nil, nil, err
	}
	if dst, err = tx.target(&to, kind); err != nil {
		return nil, nil, err
	}
	length := dst.Len()
	if src == dst {
		length--
	}
	return src, dst, to.Limit.Fits(length, 1)
}

// Move pops an element from one list and pushes it to another, or the same, as
// [queue.Queue.Move] does.
func (tx *Tx) Move(from queue.Source, to queue.Target) (queue.Moved[string], error) {
	src, dst, err := tx.route(from, to, keyspace.List)
	if err != nil {
		return queue.Moved[string]{}, err
	}
	// Pushing first keeps a list of one alive, with its deadline, as it rotates.
	value := string(src.List().Peek(list.End(from.End)))
	tx.keys.Push(dst, list.End(to.End), value)
	tx.keys.Drop(src, list.End(from.End), 1)
	return checked(tx, queue.Moved[string]{Value: value, Evicted: tx.evict(dst, to)}, nil)
}

// ZMove pops an item from one sorted set and pushes it to another, as
// [queue.Priority.Move] does.
func (tx *Tx) ZMove(from queue.Source, to queue.Target) (queue.Moved[queue.Item], error) {
	src, dst, err := tx.route(from, to, keyspace.SortedSet)
	if err != nil {
		return queue.Moved[queue.Item]{}, err
	}
	rank := int(from.End) * (src.Len() - 1)
	item := queue.Item(src.SortedSet().At(rank))
	if src != dst {
		tx.put(dst, item)
		tx.keys.RemoveRanks(src, rank, 1)
	}
	return queue.Moved[queue.Item]{Value: item, Evicted: tx.zevict(dst, to)}, nil
}
