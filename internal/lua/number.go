package lua

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"sync"
)

const spaces = " \t\n\v\f\r"

// smallIntegers are boxed once, since boxing a Number allocates.
var smallIntegers = sync.OnceValue(func() (values *[1 << 14]Value) {
	values = new([1 << 14]Value)
	for i := range values {
		values[i] = Number(i)
	}
	return values
})

// Integer returns n as a Value.
func Integer[N int | int64](n N) Value {
	if small := smallIntegers(); n >= 0 && n < N(len(small)) {
		return small[n]
	}
	return Number(n)
}

// AsNumber converts a number, or a string that spells one.
func AsNumber(v Value) (float64, bool) {
	switch v := v.(type) {
	case Number:
		return float64(v), true
	case String:
		if f, ok := parseNumber(string(v)); ok {
			return f, true
		}
		return parseNumber(strings.Trim(string(v), spaces))
	}
	return 0, false
}

// parseNumber accepts what C's strtod does.
func parseNumber(s string) (float64, bool) {
	if n, ok := parseDigits(s); ok {
		return float64(n), true
	}
	if digits := strings.TrimLeft(s, "+-"); len(digits) > 1 && digits[1]|' ' == 'x' {
		if !strings.ContainsAny(s, "pP") {
			s += "p0"
		}
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && strings.IndexByte(s, '_') < 0
}

// parseDigits reads the commonest numbers, several times faster than strconv.
func parseDigits(s string) (n int64, ok bool) {
	for i := range len(s) {
		if i == 18 || !isDigit(s[i]) {
			return 0, false
		}
		n = 10*n + int64(s[i]-'0')
	}
	return n, s != ""
}

// AsString converts a string or a number.
func AsString(v Value) (string, bool) {
	switch v := v.(type) {
	case String:
		return string(v), true
	case Number:
		return formatNumber(float64(v)), true
	}
	return "", false
}

// ToString is Lua's tostring, without metamethods.
func ToString(v Value) string {
	if s, ok := AsString(v); ok {
		return s
	}
	if v == jsonNull {
		return "userdata: (nil)"
	}
	return v.String()
}

// formatNumber is C's %.14g.
func formatNumber(f float64) string {
	if n := int64(f); float64(n) == f && n != 0 && math.Abs(f) < 1e14 {
		return strconv.FormatInt(n, 10)
	}
	if name := nonFinite(f); name != "" {
		return name
	}
	return strconv.FormatFloat(f, 'g', 14, 64)
}

// nonFinite returns C's name for f, or "" if f is finite.
func nonFinite(f float64) (name string) {
	switch {
	case math.IsNaN(f):
		name = "nan"
	case math.IsInf(f, 0):
		name = "inf"
	default:
		return ""
	}
	if math.Signbit(f) {
		return "-" + name
	}
	return name
}

// Truncate drops f's fraction. What does not fit gives the least integer, as it
// does in Redis on x86, and so the same on every machine here.
func Truncate(f float64) int64 {
	if math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}
