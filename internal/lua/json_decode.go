package lua

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

func jsonDecode(c Call) int {
	if c.Len() != 1 {
		c.badArgument(1, "expected 1 argument")
	}
	d := jsonDecoder{call: c, text: c.String(1)}
	if len(d.text) >= 2 && (d.text[0] == 0 || d.text[1] == 0) {
		c.Errorf("JSON parser does not support UTF-16 or UTF-32")
	}
	d.scan()
	v := d.decode(1)
	d.expect("T_END", "the end")
	return c.Return(v)
}

// A jsonDecoder looks one token ahead.
type jsonDecoder struct {
	call Call
	text string
	next int // offset of what is not yet scanned

	token string // its kind, or what is wrong with it, in the words of cjson's errors
	start int
	value Value // nil unless the token is a whole value
}

var jsonPunctuation = [256]string{
	0: "T_END", '{': "T_OBJ_BEGIN", '}': "T_OBJ_END", '[': "T_ARR_BEGIN", ']': "T_ARR_END", ':': "T_COLON", ',': "T_COMMA",
}

func (d *jsonDecoder) expect(token, description string) {
	if d.token != token {
		d.unexpected(description)
	}
}

func (d *jsonDecoder) unexpected(description string) {
	d.call.Errorf("Expected %s but found %s at character %d", description, d.token, d.start+1)
}

// decode reads a value and scans the token after it.
func (d *jsonDecoder) decode(depth int) Value {
	v := d.value
	switch {
	case v != nil:
	case d.token != "T_ARR_BEGIN" && d.token != "T_OBJ_BEGIN":
		d.unexpected("value")
	case depth > maxJSONDepth:
		d.call.Errorf("Found too many nested data structures (%d) at character %d", depth, d.next)
	case d.token == "T_ARR_BEGIN":
		v = d.array(depth)
	default:
		v = d.object(depth)
	}
	d.scan()
	return v
}

func (d *jsonDecoder) array(depth int) *Table {
	t := d.call.NewTable(4, 0)
	if d.scan(); d.token == "T_ARR_END" {
		return t
	}
	for i := 1; ; i++ {
		if d.call.SetAt(t, i, d.decode(depth+1)); d.token == "T_ARR_END" {
			return t
		}
		d.expect("T_COMMA", "comma or array end")
		d.scan()
	}
}

// object reads all the members first, since growing a table is slow.
func (d *jsonDecoder) object(depth int) *Table {
	if d.scan(); d.token == "T_OBJ_END" {
		return d.call.NewTable(0, 0)
	}
	members := make([][2]Value, 0, 16)
	for {
		d.expect("T_STRING", "object key string")
		key := d.decode(depth)
		d.expect("T_COLON", "colon")
		d.scan()
		if members = append(members, [2]Value{key, d.decode(depth + 1)}); d.token == "T_OBJ_END" {
			break
		}
		d.expect("T_COMMA", "comma or object end")
		d.scan()
	}
	t := d.call.NewTable(0, len(members))
	for _, member := range members {
		d.call.Set(t, member[0], member[1])
	}
	return t
}

func (d *jsonDecoder) scan() {
	rest := d.text[d.next:]
	for rest != "" && (rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n' || rest[0] == '\r') {
		rest = rest[1:]
	}
	d.start = len(d.text) - len(rest)
	d.next, d.value = d.start, nil
	switch {
	case rest == "":
		d.token = "T_END"
	case jsonPunctuation[rest[0]] != "":
		d.found(jsonPunctuation[rest[0]], nil, 1)
	case rest[0] == '"':
		d.scanString()
	case strings.HasPrefix(rest, "true"):
		d.found("T_BOOLEAN", Bool(true), len("true"))
	case strings.HasPrefix(rest, "false"):
		d.found("T_BOOLEAN", Bool(false), len("false"))
	case strings.HasPrefix(rest, "null"):
		d.found("T_NULL", jsonNull, len("null"))
	default:
		d.scanNumber(rest)
	}
}

func (d *jsonDecoder) found(token string, v Value, size int) {
	d.token, d.value, d.next = token, v, d.next+size
}

// strtodPrefix matches as much as C's strtod would read, which is what cjson accepts.
var strtodPrefix = regexp.MustCompile(`^(?i)[+-]?(0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[+-]?\d+)?|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)`)

func (d *jsonDecoder) scanNumber(rest string) {
	const longest = 1024
	rest = rest[:min(len(rest), longest)]
	// Most numbers are plain and end at a delimiter, and need no regular expression.
	spelling := rest[:len(rest)-len(strings.TrimLeft(rest, "-.0123456789"))]
	f, ok := parseNumber(spelling)
	if !ok || len(spelling) < len(rest) && isLetter(rest[len(spelling)]) {
		spelling = strtodPrefix.FindString(rest)
		f, ok = parseNumber(spelling)
	}
	switch {
	case ok && rest[0] != '.':
		d.found("T_NUMBER", Number(f), len(spelling))
	case rest[0] == '-' || rest[0] == '+':
		d.token = "invalid number"
	default:
		d.token = "invalid token"
	}
}

func (d *jsonDecoder) scanString() {
	b := buffer{call: d.call}
	for d.next++; ; {
		rest := d.text[d.next:]
		n := 0
		for n < len(rest) && rest[n] != '"' && rest[n] != '\\' && rest[n] != 0 {
			n++
		}
		plain, rest := rest[:n], rest[n:]
		d.next += n
		ends := strings.HasPrefix(rest, `"`)
		if ends && len(b.text) == 0 {
			d.found("T_STRING", d.call.Substring(plain), 1)
			return
		}
		if b.add(plain); ends {
			d.found("T_STRING", b.value(), 1)
			return
		}
		text, size, fault := unescape(rest)
		if fault != "" {
			d.token, d.start = fault, d.next
			return
		}
		b.add(text)
		d.next += size
	}
}

// unescape reads the escape that s should start with.
func unescape(s string) (text string, size int, fault string) {
	if !strings.HasPrefix(s, `\`) {
		return "", 0, "unexpected end of string"
	}
	if len(s) > 1 && s[1] != 'u' {
		if i := strings.IndexByte(jsonEscapeLetters, s[1]); i >= 0 {
			return jsonEscaped[i : i+1], 2, ""
		}
	}
	if !strings.HasPrefix(s, `\u`) {
		return "", 0, "invalid escape code"
	}
	const unitSize = len(`\u0000`)
	r, size := codeUnit(s), unitSize
	if utf16.IsSurrogate(r) {
		if r, size = utf16.DecodeRune(r, codeUnit(s[unitSize:])), 2*unitSize; r == utf8.RuneError {
			r = -1
		}
	}
	if r < 0 {
		return "", 0, "invalid unicode escape code"
	}
	return string(r), size, ""
}

// codeUnit reads \u and four digits, or returns -1.
func codeUnit(s string) rune {
	if digits, ok := strings.CutPrefix(s, `\u`); ok && len(digits) >= 4 {
		if n, err := strconv.ParseUint(digits[:4], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}
