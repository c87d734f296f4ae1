package lua

import (
	"iter"
	"math"

	glua "github.com/yuin/gopher-lua"
)

// gopher-lua keeps every positive integer key in an array, so t[2000000] = 1
// would fill 32 MB. Here an index that would leave a gap goes to the hash as a
// farIndex, and moves to the array when that grows up to it. The array never
// ends in nil, which keeps finding its length quick.

// nearIndexes is how many indexes are always in the array, where compiled code
// can read them directly.
const nearIndexes = 32

type farIndex int

func (farIndex) String() string        { return "index" }
func (farIndex) Type() glua.LValueType { return glua.LTNumber }

// erased is the value at a farIndex that was set to nil. It lets Next go on
// from there.
var erased Value = &glua.LUserData{}

func newTable(elements, entries int) *Table {
	return (*glua.LState)(nil).CreateTable(elements, entries)
}

// asIndex reports whether key is a positive integer.
func asIndex(key Value) (int, bool) {
	f, ok := key.(Number)
	if !ok || f < 1 || f > math.MaxInt32 {
		return 0, false
	}
	return int(f), Number(int(f)) == f
}

// Get returns t[key], without metamethods.
func Get(t *Table, key Value) Value {
	if i, ok := asIndex(key); ok {
		return At(t, i)
	}
	return t.RawGetH(key)
}

// At is Get for an integer key.
func At(t *Table, i int) Value {
	if i < 1 {
		return t.RawGetH(Number(i))
	}
	v := t.RawGetInt(i)
	if v == Nil && hasHash(t) {
		if far := t.RawGetH(farIndex(i)); far != erased {
			return far
		}
	}
	return v
}

// hasHash reports whether t has ever had a key outside its array.
func hasHash(t *Table) bool { return len(*keysField.of(t)) > 0 }

// Next returns the entry after key, or the first if key is Nil. The key that it
// returns after the last is Nil.
func Next(t *Table, key Value) (Value, Value) {
	if i, ok := asIndex(key); ok && i > t.Len() {
		if key = farIndex(i); t.RawGetH(key) == Nil {
			key = lastIndex(t) // the array has shrunk
		}
	}
	key, v := indexed(t).Next(key)
	for v == erased {
		key, v = t.Next(key)
	}
	if i, ok := key.(farIndex); ok {
		key = Number(i)
	}
	return key, v
}

// All yields t's entries, in Next's order but without its lookups.
func All(t *Table) iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for i := 1; i <= t.Len(); i++ {
			if v := t.RawGetInt(i); v != Nil && !yield(Integer(i), v) {
				return
			}
		}
		for _, key := range *keysField.of(t) {
			v := t.RawGetH(key)
			if i, ok := key.(farIndex); ok {
				key = Number(i)
			}
			if v != Nil && v != erased && !yield(key, v) {
				return
			}
		}
	}
}

// lastIndex returns the key that comes before those in the hash.
func lastIndex(t *Table) Value {
	if n := t.Len(); n > 0 {
		return Number(n)
	}
	return Nil
}

// Set does t[key] = v, without metamethods.
func (c Call) Set(t *Table, key, v Value) {
	if i, ok := asIndex(key); ok {
		c.SetAt(t, i, v)
		return
	}
	if f, ok := key.(Number); ok && math.IsNaN(float64(f)) {
		c.Errorf("table index is NaN")
	} else if key == Nil {
		c.Errorf("table index is nil")
	}
	n := len(*keysField.of(t))
	if v == Nil && t.RawGetH(key) == Nil {
		return // or gopher-lua would make a map for it
	}
	if setHash(t, key, v); len(*keysField.of(t)) > n {
		c.Charge(entrySize)
	}
}

// SetAt is Set for an integer key.
func (c Call) SetAt(t *Table, i int, v Value) {
	if array := arrayField.of(t); i == len(*array)+1 && v != Nil && !hasHash(t) {
		c.extend(t, 1)
		*array = append(*array, v)
		return
	}
	switch n := t.Len(); {
	case i < 1:
		c.Set(t, Number(i), v)
	case i <= n:
		t.RawSetInt(i, v)
		trim(t)
	case v == Nil:
		if At(t, i) != Nil {
			setHash(t, farIndex(i), erased)
		}
	case i <= max(n+1, nearIndexes):
		c.extend(t, i-n)
		t.RawSetInt(i, v)
		absorb(t, i)
	default:
		c.Charge(entrySize)
		setHash(t, farIndex(i), v)
	}
}

// absorb is called when the array has grown to n elements. It takes in the far
// indexes that follow.
func absorb(t *Table, n int) {
	for ; hasHash(t); n++ {
		if t.RawGetH(farIndex(n)) != Nil {
			setHash(t, farIndex(n), Nil)
		}
		v := At(t, n+1)
		if v == Nil {
			return
		}
		t.RawSetInt(n+1, v)
	}
}

// trim drops the nils at the end of t's array.
func trim(t *Table) {
	array := arrayField.of(t)
	*array = (*array)[:t.Len()]
}

// writable returns t if a script may change it.
func (c Call) writable(t *Table) *Table {
	if c.vm.readOnly[t] {
		c.Errorf("Attempt to modify a readonly table")
	}
	c.vm.wrote = true
	return t
}
