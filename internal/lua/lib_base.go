package lua

import (
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

func (vm *VM) baseFunctions() map[string]Function {
	nextEntry, nextElement := vm.function("next", next), vm.function("ipairs", nextElement)
	return map[string]Function{
		"assert":       assert,
		"error":        raise,
		"getmetatable": func(c Call) int { return c.Return(c.state.GetMetatable(c.value(1))) },
		"ipairs":       func(c Call) int { return c.Return(nextElement, c.table(), Number(0)) },
		"next":         next,
		"pairs":        func(c Call) int { return c.Return(nextEntry, c.table(), Nil) },
		"pcall":        pcall,
		"rawequal":     func(c Call) int { return c.Return(Bool(c.value(1) == c.value(2))) },
		"rawget":       func(c Call) int { return c.Return(Get(c.table(), c.value(2))) },
		"rawset":       rawset,
		"select":       selectArguments,
		"setmetatable": setmetatable,
		"tonumber":     tonumber,
		"tostring":     tostring,
		"type":         func(c Call) int { return c.Return(String(c.value(1).Type().String())) },
		"unpack":       unpack,
		"xpcall":       xpcall,
	}
}

func isFunction(v Value) bool { return v.Type() == glua.LTFunction }

func assert(c Call) int {
	switch {
	case glua.LVAsBool(c.value(1)):
		return c.Len()
	case c.Arg(2) == Nil:
		return c.Errorf("assertion failed!")
	}
	return c.Errorf("%s", c.String(2))
}

func raise(c Call) int {
	level := c.integerOr(2, 1)
	if message, ok := AsString(c.Arg(1)); ok && level > 0 {
		return c.Raise(c.NewString(c.where(level) + message))
	}
	return c.Raise(c.Arg(1))
}

// try calls the last n values on the stack: a function and its arguments. It
// puts true and the results in their place, or else returns what was raised.
func (c Call) try(n int) (raised Value) {
	vm := c.vm
	if vm.depth > maxProtectedCalls {
		c.Errorf("stack overflow: more than %d nested protected calls", maxProtectedCalls)
	}
	thread := vm.thread(vm.depth)
	defer thread.SetTop(0) // even if the results do not fit
	thread.Push(vm.entry)
	c.state.XMoveTo(thread, n)
	if raised = vm.protect(thread); vm.stopped != nil {
		vm.stop(vm.stopped)
	}
	if raised == nil {
		c.state.Push(glua.LTrue)
		thread.XMoveTo(c.state, thread.GetTop())
	} else if message, ok := raised.(String); ok {
		c.Charge(len(message)) // gopher-lua may have made it
	}
	return raised
}

// pcall is Redis's, which gives the text of an error reply in place of its table.
func pcall(c Call) int {
	c.value(1)
	raised := c.try(c.Len())
	if raised == nil {
		return c.Len()
	}
	if t, ok := raised.(*Table); ok {
		text, ok := AsString(t.RawGetString("err"))
		if !ok {
			return c.Return(glua.LFalse, t, t.RawGetString("err")) // Redis leaves the field behind
		}
		raised = String(text)
	}
	return c.Return(glua.LFalse, raised)
}

func xpcall(c Call) int {
	handler := c.value(2)
	c.state.SetTop(2)
	raised := c.try(c.Return(c.Arg(1)))
	if raised == nil {
		return c.Len() - 2
	}
	if c.try(c.Return(handler, raised)) != nil {
		return c.Return(glua.LFalse, String("error in error handling"))
	}
	return c.Return(glua.LFalse, c.Arg(4)) // after the two arguments and true
}

func next(c Call) int {
	key, v := Next(c.table(), c.Arg(2))
	if key == Nil {
		return c.Return(Nil)
	}
	return c.Return(key, v)
}

func nextElement(c Call) int {
	i := c.integer(2) + 1
	if v := At(c.table(), i); v != Nil {
		return c.Return(Integer(i), v)
	}
	return 0
}

func rawset(c Call) int {
	c.Set(c.writable(c.table()), c.value(2), c.value(3))
	return c.Return(c.Arg(1))
}

func selectArguments(c Call) int {
	if s, ok := c.Arg(1).(String); ok && strings.HasPrefix(string(s), "#") {
		return c.Return(Number(c.Len() - 1))
	}
	i := c.integer(1)
	if i < 0 {
		i += c.Len()
	}
	if i < 1 {
		c.badArgument(1, "index out of range")
	}
	return max(c.Len()-i, 0)
}

func setmetatable(c Call) int {
	t, metatable := c.table(), c.Arg(2)
	if _, ok := metatable.(*Table); !ok && (metatable != Nil || c.Len() < 2) {
		c.badArgument(2, "nil or table expected")
	}
	if c.metamethod(t, "__metatable") != Nil {
		c.Errorf("cannot change a protected metatable")
	}
	c.writable(t).Metatable = metatable
	return c.Return(t)
}

func tonumber(c Call) int {
	base := c.integerOr(2, 10)
	if base == 10 {
		if v := c.value(1); v.Type() == glua.LTNumber {
			return c.Return(v)
		}
		if f, ok := AsNumber(c.value(1)); ok {
			return c.Return(Number(f))
		}
		return c.Return(Nil)
	}
	digits := strings.ToLower(strings.Trim(c.String(1), spaces))
	if base < 2 || base > 36 {
		c.badArgument(2, "base out of range")
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil && n == 0 { // too large a number gives the largest, as in C
		return c.Return(Nil)
	}
	if negative && err == nil {
		n = -n
	}
	return c.Return(Number(n))
}

func tostring(c Call) int {
	v := c.value(1)
	if method := c.metamethod(v, "__tostring"); method != Nil {
		return c.Return(c.call(method, v))
	}
	return c.Return(String(ToString(v)))
}

func unpack(c Call) int {
	t := c.table()
	first, last := c.integerOr(2, 1), c.integerOr(3, t.Len())
	if last-first >= maxResults {
		c.Errorf("too many results to unpack")
	}
	for i := first; i <= last; i++ {
		c.state.Push(At(t, i))
	}
	return max(last-first+1, 0)
}
