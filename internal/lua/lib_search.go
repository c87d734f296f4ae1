package lua

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// searchStart returns the offset that the third argument names in s.
func (c Call) searchStart(s string) int {
	return min(max(position(c.integerOr(3, 1), s)-1, 0), len(s))
}

func stringFind(c Call) int {
	s, pattern := c.String(1), c.String(2)
	from := c.searchStart(s)
	if glua.LVAsBool(c.Arg(4)) || !strings.ContainsAny(pattern, "^$*+?.([%-") {
		if i := strings.Index(s[from:], pattern); i >= 0 {
			return c.Return(Number(from+i+1), Number(from+i+len(pattern)))
		}
		return c.Return(Nil)
	}
	m := newMatcher(c, s, pattern)
	if !m.search(from) {
		return c.Return(Nil)
	}
	return c.Return(Number(m.start+1), Number(m.end)) + m.push(m.count)
}

func stringMatch(c Call) int {
	m := newMatcher(c, c.String(1), c.String(2))
	if !m.search(c.searchStart(m.subject)) {
		return c.Return(Nil)
	}
	return m.push(max(m.count, 1))
}

func stringGmatch(c Call) int {
	s, pattern, from := c.String(1), c.String(2), 0
	iterator := c.vm.function("gmatch", func(c Call) int {
		m := matcher{call: c, subject: s, pattern: pattern} // here ^ is no anchor
		if !m.search(from) {
			return 0
		}
		from = max(m.end, m.start+1)
		return m.push(max(m.count, 1))
	})
	// As upvalues, the two strings are in sight of the budget.
	iterator = c.state.NewClosure(iterator.GFunction, c.Arg(1), c.Arg(2))
	c.Charge(tableSize)
	return c.Return(iterator)
}

func stringGsub(c Call) int {
	m := newMatcher(c, c.String(1), c.String(2))
	s, replacement := m.subject, c.Arg(3)
	switch replacement.(type) {
	case String, Number, *Table, *glua.LFunction:
	default:
		c.badArgument(3, "string/function/table expected")
	}
	b := buffer{call: c}
	count, copied := 0, 0
	for from, limit := 0, c.integerOr(4, len(s)+1); count < limit && m.search(from); {
		b.add(s[copied:m.start])
		m.replace(&b, replacement)
		count, copied, from = count+1, m.end, max(m.end, m.start+1)
		if m.anchored {
			break
		}
	}
	b.add(s[copied:])
	return c.Return(b.value(), Number(count))
}

// replace adds what stands in for the match.
func (m *matcher) replace(b *buffer, replacement Value) {
	c := m.call
	if template, ok := AsString(replacement); ok {
		m.expand(b, template)
		return
	}
	pending := c.vm.pending
	if isFunction(replacement) {
		c.state.Push(replacement)
		c.state.Call(m.push(max(m.count, 1)), 1)
		replacement = c.state.Get(-1)
		c.state.Pop(1)
	} else {
		replacement = c.index(replacement, m.capture(0))
	}
	c.vm.pending = pending // the captures are garbage, or reachable
	if glua.LVIsFalse(replacement) {
		b.add(m.subject[m.start:m.end])
	} else if s, ok := AsString(replacement); ok {
		b.add(s)
	} else {
		c.Errorf("invalid replacement value (a %s)", replacement.Type())
	}
}

func (m *matcher) expand(b *buffer, template string) {
	for {
		literal, rest, found := strings.Cut(template, "%")
		switch b.add(literal); {
		case !found:
			return
		case rest == "":
			b.add("\x00") // Lua 5.1 reads the string's terminator
			return
		case rest[0] == '0':
			b.add(m.subject[m.start:m.end])
		case isDigit(rest[0]):
			b.add(ToString(m.capture(int(rest[0] - '1'))))
		default:
			b.add(rest[:1])
		}
		template = rest[1:]
	}
}
