package lua

import (
	"math"
	"strings"
)

// The names by which rewritten code calls the operators. No script can spell them.
const (
	opConcat    = "(concat)"
	opModulo    = "(modulo)"
	opLength    = "(length)"
	opGet       = "(get)"
	opSet       = "(set)"
	opSetGlobal = "(set global)"
	opKey       = "(key)"
	opTable     = "(table)"
	opClosure   = "(closure)"
	opVarargs   = "(varargs)"
	opForNumber = "(for number)"
)

var operators = map[string]Function{
	opConcat:    concat,
	opModulo:    arithmetic("__mod", func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }),
	opLength:    length,
	opGet:       index,
	opSet:       assign,
	opSetGlobal: func(c Call) int { return c.Return(c.writable(c.vm.globals)) },
	opKey:       constructorKey,
	opTable:     finishTable,
	opClosure:   finishClosure,
	opVarargs:   packVarargs,
	opForNumber: forNumber,
}

// maxIndirections bounds a chain of __index or __newindex tables, as in Lua.
const maxIndirections = 100

func (c Call) cannot(action string, v Value) int {
	return c.Errorf("attempt to %s a %s value", action, v.Type())
}

// binary applies the metamethod of a or else b. It blames culprit if there is none.
func (c Call) binary(event string, a, b Value, action string, culprit Value) Value {
	for _, operand := range [...]Value{a, b} {
		if t, ok := operand.(*Table); ok {
			if method := c.metamethod(t, event); method != Nil {
				return c.call(method, a, b)
			}
		}
	}
	c.cannot(action, culprit)
	return nil
}

// concat is a .. b .. c, which works from the right.
func concat(c Call) int {
	var few [8]string
	for n := c.Len(); n > 1; n = c.Len() {
		parts, size := few[:0], 0
		for i := n; i > 0; i-- {
			s, ok := AsString(c.Arg(i))
			if !ok {
				break
			}
			parts, size = append(parts, s), size+len(s)
		}
		if len(parts) < 2 {
			c.state.Replace(n-1, c.binary("__concat", c.Arg(n-1), c.Arg(n), "concatenate", notText(c.Arg(n-1), c.Arg(n))))
			c.state.Pop(1)
			continue
		}
		c.Charge(size)
		var text strings.Builder
		text.Grow(size)
		for i := range parts {
			text.WriteString(parts[len(parts)-1-i])
		}
		c.state.Pop(len(parts))
		c.state.Push(String(text.String()))
	}
	return 1
}

func notText(a, b Value) Value {
	if _, ok := AsString(a); ok {
		return b
	}
	return a
}

func arithmetic(event string, op func(a, b float64) float64) Function {
	return func(c Call) int {
		culprit := c.Arg(1)
		if a, ok := AsNumber(culprit); ok {
			culprit = c.Arg(c.Len())
			if b, ok := AsNumber(culprit); ok {
				return c.Return(Number(op(a, b)))
			}
		}
		return c.Return(c.binary(event, c.Arg(1), c.Arg(2), "perform arithmetic on", culprit))
	}
}

// stringMetatable gives strings their methods. It also takes over arithmetic on
// them, since gopher-lua reads "010" as octal; scripts are not shown that part.
func (vm *VM) stringMetatable() *Table {
	methods := vm.globals.RawGetString("string")
	return vm.library(map[string]Function{
		"__add": arithmetic("__add", func(a, b float64) float64 { return a + b }),
		"__sub": arithmetic("__sub", func(a, b float64) float64 { return a - b }),
		"__mul": arithmetic("__mul", func(a, b float64) float64 { return a * b }),
		"__div": arithmetic("__div", func(a, b float64) float64 { return a / b }),
		"__pow": arithmetic("__pow", math.Pow),
		"__unm": arithmetic("__unm", func(a, _ float64) float64 { return -a }),
	}, map[string]Value{
		"__index":     methods,
		"__metatable": vm.library(nil, map[string]Value{"__index": methods}),
	})
}

// length is #v. Lua 5.1 has no __len for tables.
func length(c Call) int {
	switch v := c.Arg(1).(type) {
	case String:
		return c.Return(Integer(len(v)))
	case *Table:
		return c.Return(Integer(v.Len()))
	}
	return c.cannot("get length of", c.Arg(1))
}

// index is object[key].
func index(c Call) int { return c.Return(c.index(c.Arg(1), c.Arg(2))) }

func (c Call) index(object, key Value) Value {
	for range maxIndirections {
		t, isTable := object.(*Table)
		if isTable {
			if v := Get(t, key); v != Nil {
				return v
			}
		}
		switch handler := c.metamethod(object, "__index"); {
		case handler == Nil && isTable:
			return Nil
		case handler == Nil:
			c.cannot("index", object)
		case isFunction(handler):
			return c.call(handler, object, key)
		default:
			object = handler
		}
	}
	c.Errorf("loop in gettable")
	return nil
}

// assign is object[key] = v.
func assign(c Call) int {
	object, key, v := c.Arg(1), c.Arg(2), c.Arg(3)
	for range maxIndirections {
		t, ok := object.(*Table)
		if !ok {
			return c.cannot("index", object)
		}
		switch object = c.metamethod(c.writable(t), "__newindex"); {
		case object == Nil || Get(t, key) != Nil:
			c.Set(t, key, v)
			return 0
		case isFunction(object):
			c.call(object, t, key, v)
			return 0
		}
	}
	return c.Errorf("loop in settable")
}

// constructorKey stands around the key in {[key] = v}.
func constructorKey(c Call) int {
	if i, ok := asIndex(c.Arg(1)); ok && i > nearIndexes {
		return c.Return(farIndex(i))
	}
	return 1
}

// finishTable is given what a constructor made, the number of elements that it
// listed, and the values of a last one that may have many. It charges for the
// table and puts it in the order that table.go describes.
func finishTable(c Call) int {
	t, listed := c.table(), c.integer(2)
	n := listed + c.Len() - 2
	for i := listed + 1; i <= n; i++ {
		t.RawSetInt(i, c.Arg(i-listed+2))
	}
	trim(t)
	for i := nearIndexes; i <= n; i++ {
		if t.RawGetH(farIndex(i)) != Nil {
			setHash(t, farIndex(i), Nil)
		}
	}
	absorb(t, t.Len())
	c.Charge(sizeOf(t, func(Value) {}))
	return c.Return(t)
}

func finishClosure(c Call) int {
	c.Charge(sizeOf(c.Arg(1), func(Value) {}))
	return 1
}

// packVarargs makes the table arg of a function with variable arguments.
func packVarargs(c Call) int {
	t := c.NewTable(c.Len(), 1)
	for i := 1; i <= c.Len(); i++ {
		c.SetAt(t, i, c.Arg(i))
	}
	c.Set(t, String("n"), Number(c.Len()))
	return c.Return(t)
}

// forNumber converts a bound of a numeric for loop, which may be a string.
func forNumber(c Call) int {
	f, ok := AsNumber(c.Arg(1))
	if !ok {
		c.Errorf("'for' %s must be a number", c.String(2))
	}
	return c.Return(Number(f))
}
