package lua

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

func stringFormat(c Call) int {
	b := buffer{call: c}
	for rest, arg := c.String(1), 1; ; {
		literal, after, found := strings.Cut(rest, "%")
		if b.add(literal); !found {
			return c.Return(b.value())
		}
		if rest, found = strings.CutPrefix(after, "%"); found {
			b.add("%")
			continue
		}
		if arg++; arg > c.Len() {
			c.badArgument(arg, "no value")
		}
		var d directive
		d, rest = c.parseDirective(rest)
		d.format(&b, arg)
	}
}

// A directive is one conversion of C's printf.
type directive struct {
	flags     string
	width     int
	precision int // -1 if there is none
	verb      byte
}

func (c Call) parseDirective(s string) (d directive, rest string) {
	rest = strings.TrimLeft(s, "-+ #0")
	if d.flags = s[:len(s)-len(rest)]; len(d.flags) > 5 {
		c.Errorf("invalid format (repeated flags)")
	}
	digits := func() (n int) {
		for i := 0; rest != "" && isDigit(rest[0]); i, rest = i+1, rest[1:] {
			if n = 10*n + int(rest[0]-'0'); i == 2 {
				c.Errorf("invalid format (width or precision too long)")
			}
		}
		return n
	}
	d.width, d.precision = digits(), -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = digits()
	}
	if rest == "" {
		c.Errorf("invalid option '%%' to 'format'")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

func (d directive) format(b *buffer, arg int) {
	switch c := b.call; d.verb {
	case 'c':
		d.pad(b, strings.TrimSuffix(string([]byte{byte(c.integer(arg))}), "\x00"))
	case 'd', 'i', 'o', 'u', 'x', 'X':
		d.integer(b, c.number(arg))
	case 'e', 'E', 'f', 'g', 'G':
		d.float(b, c.number(arg))
	case 'q':
		s := c.String(arg)
		c.Charge(4 * len(s))
		b.add(`"` + quoter.Replace(s) + `"`)
	case 's':
		s := c.String(arg)
		if d.precision >= 0 || len(s) < 100 { // Lua hands only these to C, which stops at a zero
			s, _, _ = strings.Cut(s, "\x00")
		}
		if d.precision >= 0 {
			s = s[:min(d.precision, len(s))]
		}
		d.pad(b, s)
	default:
		c.Errorf("invalid option '%%%c' to 'format'", d.verb)
	}
}

func (d directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	}
	return ""
}

// integer does without Go's fmt, which treats zero and prefixes otherwise than C.
func (d directive) integer(b *buffer, f float64) {
	n, base, prefix := uint64(Truncate(f)), 10, ""
	switch d.verb {
	case 'd', 'i':
		if prefix = d.sign(int64(n) < 0); int64(n) < 0 {
			n = -n
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; d.has('#') && n != 0 {
			prefix = "0x"
		}
	}
	if prefix != "-" && f >= 1<<63 && f < 1<<64 {
		n = uint64(f)
	}
	digits, least := strings.TrimLeft(strconv.FormatUint(n, base), "0"), d.precision
	if least < 0 {
		if least = 1; d.has('0') && !d.has('-') {
			least = max(d.width-len(prefix), 1)
		}
	}
	if d.verb == 'o' && d.has('#') {
		least = max(least, len(digits)+1)
	}
	d.pad(b, d.cased(prefix+strings.Repeat("0", max(least-len(digits), 0))+digits))
}

func (d directive) float(b *buffer, f float64) {
	if name := nonFinite(math.Abs(f)); name != "" {
		d.pad(b, d.cased(d.sign(math.Signbit(f))+name))
		return
	}
	if d.precision < 0 {
		d.precision = 6
	}
	b.add(fmt.Sprintf("%"+d.flags+"*.*"+string(d.verb), d.width, d.precision, f))
}

func (d directive) cased(s string) string {
	if d.verb < 'a' {
		return strings.ToUpper(s)
	}
	return s
}

// pad counts bytes, where Go's fmt would count runes.
func (d directive) pad(b *buffer, s string) {
	padding := strings.Repeat(" ", max(d.width-len(s), 0))
	if d.has('-') {
		s, padding = padding, s
	}
	b.add(padding)
	b.add(s)
}
