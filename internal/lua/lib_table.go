package lua

import glua "github.com/yuin/gopher-lua"

var tableFunctions = map[string]Function{
	"concat":   tableConcat,
	"foreach":  tableForeach,
	"foreachi": tableForeachi,
	"getn":     func(c Call) int { return c.Return(Number(c.table().Len())) },
	"insert":   tableInsert,
	"maxn":     tableMaxn,
	"remove":   tableRemove,
	"sort":     tableSort,
}

func tableConcat(c Call) int {
	t, separator := c.table(), ""
	if c.Arg(2) != Nil {
		separator = c.String(2)
	}
	b := buffer{call: c}
	for i, last := c.integerOr(3, 1), c.integerOr(4, t.Len()); i <= last; i++ {
		s, ok := AsString(At(t, i))
		if !ok {
			c.Errorf("invalid value (%s) at index %d in table for 'concat'", At(t, i).Type(), i)
		}
		if b.add(s); i < last {
			b.add(separator)
		}
	}
	return c.Return(b.value())
}

func tableForeach(c Call) int {
	t := c.table()
	for key, v := range All(t) {
		if result := c.call(c.Arg(2), key, v); result != Nil {
			return c.Return(result)
		}
	}
	return 0
}

func tableForeachi(c Call) int {
	t := c.table()
	for i := range t.Len() {
		if result := c.call(c.Arg(2), Number(i+1), At(t, i+1)); result != Nil {
			return c.Return(result)
		}
	}
	return 0
}

func tableInsert(c Call) int {
	t := c.writable(c.table())
	n := t.Len()
	i := n + 1
	if c.Len() == 3 {
		i = c.integer(2)
	} else if c.Len() != 2 {
		c.Errorf("wrong number of arguments to 'insert'")
	}
	if i >= 1 && i <= n {
		c.extend(t, 1)
		t.Insert(i, c.Arg(3))
		absorb(t, n+1)
		return 0
	}
	for j := n; j >= i; j-- {
		c.vm.checkTime()
		c.SetAt(t, j+1, At(t, j))
	}
	c.SetAt(t, i, c.Arg(c.Len()))
	return 0
}

func tableMaxn(c Call) int {
	t, largest := c.table(), Number(0)
	for key := range All(t) {
		if f, ok := key.(Number); ok {
			largest = max(largest, f)
		}
	}
	return c.Return(largest)
}

func tableRemove(c Call) int {
	t := c.writable(c.table())
	n := t.Len()
	i := c.integerOr(2, n)
	if i < 1 || i > n {
		return 0
	}
	v := t.RawGetInt(i)
	t.RawSetInt(i, Nil) // or the array's spare room could keep the value alive
	t.Remove(i)
	trim(t)
	return c.Return(v)
}

func tableSort(c Call) int {
	s := sorter{c, c.writable(c.table()), c.Arg(2)}
	if s.order != Nil && !isFunction(s.order) {
		c.wrongType(2, "function")
	}
	s.sort(1, s.t.Len())
	return 0
}

// A sorter is a quicksort around the median of three. It picks the pivots that
// Lua does, so that equal elements end in the same order.
type sorter struct {
	call  Call
	t     *Table
	order Value
}

func (s sorter) less(a, b Value) bool {
	s.call.vm.checkTime()
	if s.order == Nil {
		return s.call.state.LessThan(a, b)
	}
	return glua.LVAsBool(s.call.call(s.order, a, b))
}

func (s sorter) swap(i, j int) {
	a, b := At(s.t, i), At(s.t, j)
	s.call.SetAt(s.t, i, b)
	s.call.SetAt(s.t, j, a)
}

// arrange puts two elements in order, and reports whether they were not.
func (s sorter) arrange(i, j int) bool {
	wrong := s.less(At(s.t, j), At(s.t, i))
	if wrong {
		s.swap(i, j)
	}
	return wrong
}

func (s sorter) sort(low, high int) {
	for low < high {
		if s.arrange(low, high); high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !s.arrange(low, middle) {
			s.arrange(middle, high)
		}
		if high-low == 2 {
			return
		}
		// Recurse into the smaller part only, which bounds the depth.
		if i := s.partition(low, middle, high); i-low < high-i {
			s.sort(low, i-1)
			low = i + 1
		} else {
			s.sort(i+1, high)
			high = i - 1
		}
	}
}

// partition returns where the element at middle belongs, having put it there.
func (s sorter) partition(low, middle, high int) int {
	pivot := At(s.t, middle)
	s.swap(middle, high-1)
	for i, j := low+1, high-2; ; i, j = i+1, j-1 {
		for ; s.less(At(s.t, i), pivot); i++ {
			s.check(i <= high)
		}
		for ; s.less(pivot, At(s.t, j)); j-- {
			s.check(j >= low)
		}
		if j < i {
			s.swap(high-1, i)
			return i
		}
		s.swap(i, j)
	}
}

func (s sorter) check(inRange bool) {
	if !inRange {
		s.call.Errorf("invalid order function for sorting")
	}
}
