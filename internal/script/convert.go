package script

import (
	"strings"
	"unsafe"

	"github.com/fastrq/fastrq-embedded/internal/lua"
	"github.com/fastrq/fastrq-embedded/internal/number"
	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// maxReplyDepth bounds the nesting of a script's reply, which may be a cycle.
const maxReplyDepth = 1000

func wrap(c lua.Call, field lua.String, v lua.Value) *lua.Table {
	t := c.NewTable(0, 1)
	c.Set(t, field, v)
	return t
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// toLua converts the reply at the start of data, which a resp.Writer wrote.
func toLua(c lua.Call, data string) (v lua.Value, rest string) {
	end := 1
	for data[end] != '\r' { // too near for IndexByte to pay
		end++
	}
	kind, line, rest := data[0], data[1:end], data[end+2:]
	switch kind {
	case '+':
		return wrap(c, "ok", c.Substring(line)), rest
	case '-':
		return failure(c, line), rest
	case '_':
		return lua.Nil, rest
	case ',':
		f, _ := lua.AsNumber(lua.String(line))
		return wrap(c, "double", lua.Number(f)), rest
	}
	n, _ := number.ParseInt(line)
	switch {
	case kind == ':':
		return lua.Integer(n), rest
	case n < 0:
		return lua.Bool(false), rest
	case kind == '$':
		return c.Substring(rest[:n]), rest[n+2:]
	case kind == '=':
		t := wrap(c, "string", c.Substring(rest[len("txt:"):n]))
		c.Set(t, lua.String("format"), lua.String("txt"))
		return wrap(c, "verbatim_string", t), rest[n+2:]
	case kind == '%' || kind == '~':
		return collectionToLua(c, int(n), kind == '%', rest)
	}
	t := c.NewTable(int(n), 0)
	for i := range int(n) {
		v, rest = toLua(c, rest)
		c.SetAt(t, i+1, v)
	}
	return t, rest
}

// collectionToLua converts the n entries of a map, or members of a set.
func collectionToLua(c lua.Call, n int, isMap bool, rest string) (lua.Value, string) {
	t := c.NewTable(0, n)
	for range n {
		var key lua.Value
		v := lua.Value(lua.Bool(true))
		if key, rest = toLua(c, rest); isMap {
			v, rest = toLua(c, rest)
		}
		c.Set(t, key, v)
	}
	if isMap {
		return wrap(c, "map", t), rest
	}
	return wrap(c, "set", t), rest
}

// reply gives the caller a script's result.
func (r *runner) reply(c lua.Call) int {
	replier{c, r.caller, r.replies.RESP3}.write(c.Arg(1), 1)
	return 0
}

// A replier writes Lua values as replies, at the script's expense: a small table
// that holds another many times over can make a huge one.
type replier struct {
	call     lua.Call
	out      *resp.Writer
	booleans bool // the script has chosen RESP3, which has them
}

func (r replier) write(value lua.Value, depth int) {
	const framing = 16
	r.call.Charge(framing)
	switch v := value.(type) {
	case lua.String:
		r.out.Bulk(r.charged(v))
	case lua.Number:
		r.out.Int64(lua.Truncate(float64(v)))
	case lua.Bool:
		switch {
		case r.booleans:
			r.out.Bool(bool(v))
		case bool(v):
			r.out.Int(1)
		default:
			r.out.Null()
		}
	case *lua.Table:
		if depth > maxReplyDepth {
			r.out.Error("ERR reached lua stack limit")
		} else if !r.scalar(v) {
			r.collection(v, depth+1)
		}
	default:
		r.out.Null()
	}
}

func (r replier) charged(s lua.String) string {
	r.call.Charge(len(s))
	return string(s)
}

// scalar writes t if it stands for a single value, such as {ok = "OK"}.
func (r replier) scalar(t *lua.Table) bool {
	if s, ok := t.RawGetString("err").(lua.String); ok {
		r.out.Error(strings.TrimRight(r.charged(s), "\r\n"))
	} else if s, ok := t.RawGetString("ok").(lua.String); ok {
		r.out.Status(r.charged(s))
	} else if f, ok := t.RawGetString("double").(lua.Number); ok {
		r.out.Double(float64(f))
	} else if s, ok := t.RawGetString("big_number").(lua.String); ok {
		r.out.BigNumber(r.charged(s))
	} else {
		return r.verbatim(t)
	}
	return true
}

func (r replier) verbatim(t *lua.Table) bool {
	t, ok := t.RawGetString("verbatim_string").(*lua.Table)
	if !ok {
		return false
	}
	format, hasFormat := t.RawGetString("format").(lua.String)
	s, hasString := t.RawGetString("string").(lua.String)
	if hasFormat && hasString {
		r.out.Verbatim(string(format), r.charged(s))
	}
	return hasFormat && hasString
}

func (r replier) collection(t *lua.Table, depth int) {
	if entries, ok := t.RawGetString("map").(*lua.Table); ok {
		r.out.Map(count(entries))
		for key, v := range lua.All(entries) {
			r.write(key, depth)
			r.write(v, depth)
		}
		return
	}
	if members, ok := t.RawGetString("set").(*lua.Table); ok {
		r.out.Set(count(members))
		for key := range lua.All(members) {
			r.write(key, depth)
		}
		return
	}
	n := 0
	for lua.At(t, n+1) != lua.Nil {
		n++
	}
	r.out.Array(n)
	for i := range n {
		r.write(lua.At(t, i+1), depth)
	}
}

func count(t *lua.Table) (n int) {
	for range lua.All(t) {
		n++
	}
	return n
}
