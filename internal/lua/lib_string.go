package lua

import (
	"math"
	"slices"
	"strings"
)

var stringFunctions = map[string]Function{
	"byte":    stringByte,
	"char":    stringChar,
	"find":    stringFind,
	"format":  stringFormat,
	"gfind":   stringGmatch,
	"gmatch":  stringGmatch,
	"gsub":    stringGsub,
	"len":     func(c Call) int { return c.Return(Number(len(c.String(1)))) },
	"lower":   editBytes(swapCase('A', 'Z')),
	"match":   stringMatch,
	"rep":     stringRep,
	"reverse": editBytes(slices.Reverse),
	"sub":     func(c Call) int { return c.Return(c.Substring(cut(c.String(1), c.integer(2), c.integerOr(3, -1)))) },
	"upper":   editBytes(swapCase('a', 'z')),
}

// position resolves an index that counts from 1, or from -1 at the end.
func position(i int, s string) int {
	if i < 0 {
		return max(i+len(s)+1, 0)
	}
	return i
}

func cut(s string, first, last int) string {
	first, last = max(position(first, s), 1), min(position(last, s), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func stringByte(c Call) int {
	s, first := c.String(1), c.integerOr(2, 1)
	if s = cut(s, first, c.integerOr(3, first)); len(s) > maxResults {
		c.Errorf("stack overflow (string slice too long)")
	}
	for i := range len(s) {
		c.state.Push(Number(s[i]))
	}
	return len(s)
}

func stringChar(c Call) int {
	c.Charge(c.Len())
	text := make([]byte, c.Len())
	for i := range text {
		code := c.integer(i + 1)
		if code < 0 || code > math.MaxUint8 {
			c.badArgument(i+1, "invalid value")
		}
		text[i] = byte(code)
	}
	return c.Return(String(text))
}

func editBytes(edit func([]byte)) Function {
	return func(c Call) int {
		s := c.String(1)
		c.Charge(2 * len(s))
		text := []byte(s)
		edit(text)
		return c.Return(String(text))
	}
}

func swapCase(first, last byte) func([]byte) {
	return func(text []byte) {
		for i, b := range text {
			if first <= b && b <= last {
				text[i] ^= 'a' - 'A'
			}
		}
	}
}

func stringRep(c Call) int {
	s, n := c.String(1), max(c.integer(2), 0)
	c.Charge(int(min(int64(len(s))*int64(n), int64(c.vm.limit)+1)))
	return c.Return(String(strings.Repeat(s, n)))
}
