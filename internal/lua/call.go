package lua

import (
	"fmt"

	glua "github.com/yuin/gopher-lua"
)

// A Function is a Go function that Lua can call. It ends with Return, Raise or
// Errorf.
type Function func(Call) int

// A Call is a call of a Function. Arguments count from 1. The methods that read
// one raise Lua's error if it is not of their type.
type Call struct {
	state *glua.LState
	vm    *VM
	name  *string // a pointer keeps a Call small enough for registers
}

func (vm *VM) function(name string, fn Function) *glua.LFunction {
	return &glua.LFunction{IsG: true, GFunction: func(state *glua.LState) int {
		pending := vm.pending
		n := fn(Call{state, vm, &name})
		vm.pending = pending
		return n
	}}
}

// Len returns the number of arguments.
func (c Call) Len() int { return c.state.GetTop() }

// Arg returns an argument, or Nil if there is none.
func (c Call) Arg(i int) Value { return c.state.Get(i) }

// Return makes values the results.
func (c Call) Return(values ...Value) int {
	for _, v := range values {
		c.state.Push(v)
	}
	return len(values)
}

// Raise raises v as an error. It does not return.
func (c Call) Raise(v Value) int {
	c.state.Error(v, 0)
	return 0
}

// Errorf raises a message that starts with the caller's position.
func (c Call) Errorf(format string, args ...any) int {
	return c.Raise(c.NewString(c.where(1) + fmt.Sprintf(format, args...)))
}

func (c Call) where(level int) string {
	if line := lineAt(c.state, level); line > 0 {
		return fmt.Sprintf("%s:%d: ", ChunkName, line)
	}
	return ""
}

func (c Call) badArgument(i int, why string) {
	c.Errorf("bad argument #%d to '%s' (%s)", i, *c.name, why)
}

func (c Call) wrongType(i int, want string) {
	got := "no value"
	if i <= c.Len() {
		got = c.Arg(i).Type().String()
	}
	c.badArgument(i, want+" expected, got "+got)
}

// value returns an argument that may be nil, but not missing.
func (c Call) value(i int) Value {
	if i > c.Len() {
		c.badArgument(i, "value expected")
	}
	return c.Arg(i)
}

// String returns an argument that is a string or a number.
func (c Call) String(i int) string {
	s, ok := AsString(c.Arg(i))
	if !ok {
		c.wrongType(i, "string")
	}
	return s
}

func (c Call) number(i int) float64 {
	f, ok := AsNumber(c.Arg(i))
	if !ok {
		c.wrongType(i, "number")
	}
	return f
}

// integer returns a numeric argument without its fraction, and within a range
// where sums of such numbers and lengths cannot overflow.
func (c Call) integer(i int) int {
	const limit = 1 << 30
	return int(max(-limit, min(Truncate(c.number(i)), limit)))
}

func (c Call) integerOr(i, absent int) int {
	if c.Arg(i) == Nil {
		return absent
	}
	return c.integer(i)
}

// table returns the first argument, which is where every function takes its table.
func (c Call) table() *Table {
	t, ok := c.Arg(1).(*Table)
	if !ok {
		c.wrongType(1, "table")
	}
	return t
}

// call calls fn and returns its first result.
func (c Call) call(fn Value, args ...Value) Value {
	c.state.Push(fn)
	c.state.Call(c.Return(args...), 1)
	result := c.state.Get(-1)
	c.state.Pop(1)
	return result
}

// metamethod returns a field of v's metatable, or Nil.
func (c Call) metamethod(v Value, event string) Value {
	if t, ok := v.(*Table); ok && t.Metatable == Nil {
		return Nil
	}
	return c.state.GetMetaField(v, event)
}
