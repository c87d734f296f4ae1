package lua

import (
	"fmt"
	"math"

	glua "github.com/yuin/gopher-lua"
)

// This file and json_decode.go are cjson with its default settings. Go's JSON
// packages differ from it in what they escape and accept, and want valid UTF-8.

var jsonFunctions = map[string]Function{"encode": jsonEncode, "decode": jsonDecode}

var jsonNull Value = &glua.LUserData{Metatable: Nil}

const maxJSONDepth = 1000

// jsonEscapes has the escape of each byte that needs one.
var jsonEscapes = func() (escapes [256]string) {
	for b := range ' ' {
		escapes[b] = fmt.Sprintf(`\u%04x`, b)
	}
	for i := range len(jsonEscaped) {
		escapes[jsonEscaped[i]] = `\` + jsonEscapeLetters[i:i+1]
	}
	escapes[0x7f] = `\u007f`
	return escapes
}()

const (
	jsonEscaped       = "\"\\/\b\f\n\r\t"
	jsonEscapeLetters = `"\/bfnrt`
)

func jsonEncode(c Call) int {
	if c.Len() != 1 {
		c.badArgument(1, "expected 1 argument")
	}
	e := jsonEncoder{buffer{call: c, text: c.vm.scratch[:0]}}
	e.encode(c.Arg(1), 1)
	c.Charge(len(e.text))
	return c.Return(String(e.text)) // a copy, since the scratch space is used again
}

type jsonEncoder struct{ buffer }

func (e *jsonEncoder) refuse(v Value, why string) {
	e.call.Errorf("Cannot serialise %s: %s", v.Type(), why)
}

func (e *jsonEncoder) encode(value Value, depth int) {
	switch v := value.(type) {
	case String:
		e.quote(string(v))
	case Number:
		if nonFinite(float64(v)) != "" {
			e.refuse(v, "must not be NaN or Inf")
		}
		e.add(formatNumber(float64(v)))
	case Bool:
		e.add(v.String())
	case *Table:
		e.call.vm.checkTime()
		if depth > maxJSONDepth {
			e.call.Errorf("Cannot serialise, excessive nesting (%d)", depth)
		}
		if n := e.arrayLength(v); n > 0 {
			e.array(v, n, depth)
		} else {
			e.object(v, depth)
		}
	default:
		if v != Nil && v != jsonNull {
			e.refuse(v, "type not supported")
		}
		e.add("null")
	}
}

// arrayLength returns t's largest key if all are positive integers, or else 0.
func (e *jsonEncoder) arrayLength(t *Table) int {
	var largest, count Number
	for key := range All(t) {
		f, ok := key.(Number)
		if !ok || f < 1 || float64(f) != math.Floor(float64(f)) {
			return 0
		}
		largest, count = max(largest, f), count+1
	}
	if largest > max(2*count, 10) {
		e.refuse(t, "excessively sparse array")
	}
	return int(largest)
}

func (e *jsonEncoder) array(t *Table, n, depth int) {
	e.add("[")
	for i := 1; i <= n; i++ {
		if e.encode(At(t, i), depth+1); i < n {
			e.add(",")
		}
	}
	e.add("]")
}

func (e *jsonEncoder) object(t *Table, depth int) {
	e.add("{")
	separator := ""
	for key, v := range All(t) {
		name, ok := AsString(key)
		if !ok {
			e.refuse(key, "table key must be a number or string")
		}
		e.add(separator)
		e.quote(name)
		e.add(":")
		e.encode(v, depth+1)
		separator = ","
	}
	e.add("}")
}

func (e *jsonEncoder) quote(s string) {
	e.add(`"`)
	copied := 0
	for i := range len(s) {
		if escape := jsonEscapes[s[i]]; escape != "" {
			e.add(s[copied:i])
			e.add(escape)
			copied = i + 1
		}
	}
	e.add(s[copied:])
	e.add(`"`)
}
