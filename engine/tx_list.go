package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/list"
	"github.com/fastrq/fastrq-embedded/queue"
)

// LPush adds the values one by one at the front of a list, and returns its length.
func (tx *Tx) LPush(key string, values ...string) (int, error) {
	pushed, err := tx.Push(queue.Target{Key: key, End: queue.Front}, queue.Always, values...)
	return pushed.Len, err
}

// RPush adds the values at the back of a list, and returns its length.
func (tx *Tx) RPush(key string, values ...string) (int, error) {
	pushed, err := tx.Push(queue.Target{Key: key, End: queue.Back}, queue.Always, values...)
	return pushed.Len, err
}

// LPop removes and returns the first element of a list, or returns queue.ErrEmpty.
func (tx *Tx) LPop(key string) (string, error) {
	return tx.Pop(queue.Source{Key: key, End: queue.Front})
}

// RPop removes and returns the last element of a list, or returns queue.ErrEmpty.
func (tx *Tx) RPop(key string) (string, error) {
	return tx.Pop(queue.Source{Key: key, End: queue.Back})
}

// Pop removes and returns the element at an end of a list, or returns
// queue.ErrEmpty.
func (tx *Tx) Pop(from queue.Source) (string, error) {
	e, err := tx.source(from, keyspace.List)
	if err != nil {
		return "", err
	}
	return checked(tx, tx.keys.Pop(e, list.End(from.End)), nil)
}

// PopN pops up to n elements from an end of a list.
func (tx *Tx) PopN(from queue.Source, n int) ([]string, error) {
	e, n, err := tx.sourceOf(n, from, keyspace.List)
	if n == 0 {
		return nil, err
	}
	return checked(tx, tx.take(e, from.End, n), nil)
}

// PopView is PopN without the copying. It shows the elements to use, and removes
// them unless that fails. It returns queue.ErrEmpty if the key does not exist.
func (tx *Tx) PopView(from queue.Source, n int, use func(View) error) error {
	e, err := tx.source(from, keyspace.List)
	if err := cmp.Or(queue.ValidateCount(n), err); err != nil {
		return err
	}
	n = min(n, e.Len())
	if err := tx.verified(use(outermost(e, from.End, n))); err != nil || n == 0 {
		return err
	}
	tx.keys.Drop(e, list.End(from.End), n)
	return nil
}

// take pops n elements, at least one, that the list of e is known to have.
func (tx *Tx) take(e *keyspace.Entry, end queue.End, n int) []string {
	values := outermost(e, end, n).strings()
	tx.keys.Drop(e, list.End(end), n)
	return values
}

// A View is a run of a list's elements, read in place. It is valid until the next
// call on its Tx.
type View struct {
	list     *list.List
	first, n int
	toward   queue.End
}

func outermost(e *keyspace.Entry, end queue.End, n int) View {
	return View{e.List(), int(end) * (e.Len() - 1), n, end.Opposite()}
}

// Len returns the number of elements.
func (v View) Len() int { return v.n }

// All yields the elements. Their bytes must be neither changed nor kept.
func (v View) All(yield func([]byte) bool) {
	if v.n == 0 {
		return
	}
	left := v.n
	for _, value := range v.list.Walk(v.first, list.End(v.toward)) {
		if left--; !yield(value) || left == 0 {
			return
		}
	}
}

func (v View) strings() []string {
	if v.n == 0 {
		return nil
	}
	values := make([]string, 0, v.n)
	for value := range v.All {
		values = append(values, string(value))
	}
	return values
}

// LLen returns the length of a list.
func (tx *Tx) LLen(key string) (int, error) {
	e, err := tx.read(key, keyspace.List)
	return e.Len(), err
}

// LRange returns the elements of a list from index start to stop, both
// included. A negative index counts from the back.
func (tx *Tx) LRange(key string, start, stop int) ([]string, error) {
	view, err := tx.LView(key, start, stop)
	return checked(tx, view.strings(), err)
}

// LView is LRange without the copying.
func (tx *Tx) LView(key string, start, stop int) (View, error) {
	e, err := tx.read(key, keyspace.List)
	first, n := clamp(start, stop, e.Len())
	return View{e.List(), first, n, queue.Back}, err
}

// LTrim keeps only the elements that LRange would return.
func (tx *Tx) LTrim(key string, start, stop int) error {
	e, err := tx.read(key, keyspace.List)
	first, n := clamp(start, stop, e.Len())
	if after := e.Len() - first - n; after > 0 {
		tx.keys.Drop(e, list.Back, after)
	}
	if first > 0 {
		tx.keys.Drop(e, list.Front, first)
	}
	return err
}

// LIndex returns the element at index i of a list, or ErrNoKey or ErrOutOfRange.
func (tx *Tx) LIndex(key string, i int) (string, error) {
	e, i, err := tx.element(key, i)
	if err != nil {
		return "", err
	}
	return checked(tx, string(e.List().At(i)), nil)
}

// LSet replaces the element at index i of a list, or returns ErrNoKey or
// ErrOutOfRange.
func (tx *Tx) LSet(key string, i int, value string) error {
	e, i, err := tx.element(key, i)
	if err == nil {
		err = queue.ValidateValues(value)
	}
	if err == nil {
		err = tx.grow(key, len(value))
	}
	if err == nil {
		tx.keys.Set(e, i, value)
	}
	return tx.verified(err)
}

// element resolves an index, negative from the back, that must exist.
func (tx *Tx) element(key string, i int) (*keyspace.Entry, int, error) {
	e, err := tx.read(key, keyspace.List)
	if i < 0 {
		i += e.Len()
	}
	switch {
	case err != nil:
		return nil, 0, err
	case !e.Exists():
		return nil, 0, ErrNoKey
	case i < 0 || i >= e.Len():
		return nil, 0, ErrOutOfRange
	}
	return e, i, nil
}

// LInsert puts value beside the first element that equals pivot: before it if
// side is queue.Front, and after it if queue.Back. It returns the length of the
// list, which is 0 if the key does not exist, or -1 if pivot is not in it.
func (tx *Tx) LInsert(key string, side queue.End, pivot, value string) (int, error) {
	if err := cmp.Or(side.Validate(), queue.ValidateValues(value)); err != nil {
		return 0, err
	}
	e, err := tx.read(key, keyspace.List)
	if !e.Exists() {
		return 0, err
	}
	if err := tx.grow(key, len(value)); err != nil {
		return 0, err
	}
	found, err := tx.search(e.List(), pivot, Search{Count: 1})
	if len(found) == 0 {
		return -1, err
	}
	tx.keys.Insert(e, found[0]+int(side), value)
	return checked(tx, e.Len(), nil)
}

// LRem removes elements that equal value from a list, and returns how many: the
// first count of them, the last -count if count is negative, or all if it is 0.
func (tx *Tx) LRem(key, value string, count int) (int, error) {
	e, err := tx.read(key, keyspace.List)
	if !e.Exists() {
		return 0, err
	}
	how := Search{Count: count}
	if count < 0 {
		how = Search{From: queue.Back, Count: -max(count, -e.Len())}
	}
	found, err := tx.search(e.List(), value, how)
	if len(found) > 0 {
		if count < 0 {
			slices.Reverse(found)
		}
		tx.keys.Remove(e, found)
	}
	return checked(tx, len(found), err)
}

// A Search says which matches LPos returns. The zero value asks for all of them.
type Search struct {
	From   queue.End // where to start
	Skip   int       // how many matches to pass over
	Count  int       // the most matches to return, if positive
	MaxLen int       // the most elements to look at, if positive
}

// LPos returns the indexes of the elements of a list that equal value.
func (tx *Tx) LPos(key, value string, how Search) ([]int, error) {
	if err := cmp.Or(how.From.Validate(), queue.ValidateCount(min(how.Skip, how.Count, how.MaxLen))); err != nil {
		return nil, err
	}
	e, err := tx.read(key, keyspace.List)
	if err != nil {
		return nil, err
	}
	return tx.search(e.List(), value, how)
}

func (tx *Tx) search(l *list.List, value string, how Search) (found []int, err error) {
	limit := cmp.Or(how.MaxLen, math.MaxInt)
	if tx.scouts(l) {
		q := keyspace.Query{Values: []string{value}, From: list.End(how.From), Limit: limit}
		if how.Count > 0 {
			q.Each = max(how.Skip+how.Count, 0) // all, if it overflows
		}
		matches, err := tx.matches(l, q)
		return convert(matches[min(how.Skip, len(matches)):], func(m keyspace.Match) int { return m.Index }), err
	}
	for i := range l.Find(value, list.End(how.From), limit) {
		if how.Skip > 0 {
			how.Skip--
		} else if found = append(found, i); len(found) == how.Count {
			break
		}
	}
	return checked(tx, found, nil)
}

// IndexOf returns the lowest index of each value in a list, or -1 where it is absent.
func (tx *Tx) IndexOf(key string, values ...string) ([]int, error) {
	e, err := tx.read(key, keyspace.List)
	if err != nil {
		return nil, err
	}
	return tx.indexOf(e.List(), values)
}

func (tx *Tx) indexOf(l *list.List, values []string) ([]int, error) {
	if !tx.scouts(l) || len(values) == 0 {
		return checked(tx, indexOf(l, values), nil)
	}
	matches, err := tx.matches(l, keyspace.Query{Values: values, Limit: math.MaxInt, Each: 1})
	if err != nil {
		return nil, err
	}
	positions := make(map[string]int, len(matches)) // from 1
	for _, m := range matches {
		positions[m.Value] = m.Index + 1
	}
	return convert(values, func(value string) int { return positions[value] - 1 }), nil
}

func indexOf(l *list.List, values []string) []int {
	indexes := slices.Repeat([]int{-1}, len(values))
	// Comparing an element is several times cheaper than hashing it.
	if len(values) <= 4 {
		for j, value := range values {
			for i := range l.Find(value, list.Front, l.Len()) {
				indexes[j] = i
				break
			}
		}
		return indexes
	}

	wanted := make(map[string][]int, len(values))
	for j, value := range values {
		wanted[value] = append(wanted[value], j)
	}
	for i, element := range l.Walk(0, list.Back) {
		if asked, ok := wanted[string(element)]; ok {
			for _, j := range asked {
				indexes[j] = i
			}
			if delete(wanted, string(element)); len(wanted) == 0 {
				break
			}
		}
	}
	return indexes
}
