// Package number reads and writes numbers as Redis does.
package number

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// ParseInt accepts only the way that an int64 is printed: no plus sign, space
// or leading zero.
func ParseInt(s string) (n int64, ok bool) {
	digits, negative := strings.CutPrefix(s, "-")
	if digits == "" || len(digits) > 19 || digits[0] == '0' && s != "0" {
		return 0, false
	}
	var magnitude uint64
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		magnitude = 10*magnitude + uint64(digit)
	}
	if negative {
		return -int64(magnitude), magnitude <= 1<<63
	}
	return int64(magnitude), magnitude < 1<<63
}

// ParseFloat accepts what C's strtod does, but for NaN, a leading space, and a
// number too large or too small to hold.
func ParseFloat(s string) (f float64, ok bool) {
	f, inRange, ok := strtod(s)
	return f, ok && inRange
}

// ParseSeconds is ParseFloat for a timeout, which Redis reads with a wider range.
// Too small a one must not become zero, which means no timeout.
func ParseSeconds(s string) (f float64, ok bool) {
	f, inRange, ok := strtod(s)
	if ok && !inRange && f == 0 {
		f = math.Copysign(math.SmallestNonzeroFloat64, f)
	}
	return f, ok
}

// ParseBound is the laxer ParseFloat that Redis has for the bounds of a range.
func ParseBound(s string) (f float64, ok bool) {
	if s == "" {
		return 0, true
	}
	f, _, ok = strtod(strings.TrimLeft(s, " \t\n\v\f\r"))
	return f, ok
}

func strtod(s string) (f float64, inRange, ok bool) {
	if n, ok := ParseInt(s); ok {
		return float64(n), true, true
	}
	mantissa, exponent := s, "eE"
	if strings.ContainsAny(s, "xX") {
		if exponent = "pP"; !strings.ContainsAny(s, exponent) {
			s += "p0" // which Go requires
		}
	}
	f, err := strconv.ParseFloat(s, 64)
	if err != nil && !math.IsInf(f, 0) || math.IsNaN(f) || strings.Contains(s, "_") {
		return 0, false, false
	}
	if f == 0 {
		if i := strings.IndexAny(s, exponent); i >= 0 {
			mantissa = s[:i]
		}
		return f, strings.Trim(mantissa, "+-.0xX") == "", true
	}
	return f, err == nil, true
}

// AppendFloat appends the shortest text that reads back as f, laid out as Redis
// lays out a score.
func AppendFloat(buf []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(buf, "nan"...)
	case math.IsInf(f, 1):
		return append(buf, "inf"...)
	case math.IsInf(f, -1):
		return append(buf, "-inf"...)
	case f == 0 && math.Signbit(f):
		return append(buf, "-0"...)
	case f == math.Trunc(f) && math.Abs(f) <= 1<<62:
		return strconv.AppendInt(buf, int64(f), 10)
	}
	start := len(buf)
	buf = strconv.AppendFloat(buf, f, 'e', -1, 64)
	e := start + bytes.LastIndexByte(buf[start:], 'e')
	exponent, _ := strconv.Atoi(string(buf[e+1:]))
	decimals := 0
	if point := bytes.IndexByte(buf[start:e], '.'); point >= 0 {
		decimals = e - (start + point) - 1
	}
	// The last digit stands for 10^scale.
	if scale := exponent - decimals; scale >= 0 && scale < 8 || scale < 0 && (scale > -7 || max(exponent, -exponent) < 4) {
		return strconv.AppendFloat(buf[:start], f, 'f', -1, 64)
	}
	return strconv.AppendInt(buf[:e+2], int64(max(exponent, -exponent)), 10)
}
