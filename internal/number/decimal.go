package number

import (
	"math"
	"math/big"
	"strings"
)

// The size of C's long double on x86, in which Redis adds decimal text. With a
// float64, 0.1 plus 0.2 would not be 0.3.
const (
	precision   = 64
	maxExponent = 16384
	minExponent = -16444
	maxText     = 5 << 10
)

// A Decimal is a number for INCRBYFLOAT.
type Decimal struct{ f *big.Float }

// ParseDecimal is ParseFloat for a Decimal.
func ParseDecimal(s string) (Decimal, bool) {
	if len(s) >= maxText {
		return Decimal{}, false
	}
	approximate, inRange, ok := strtod(s)
	switch {
	case !ok:
		return Decimal{}, false
	case inRange && math.IsInf(approximate, 0):
		return Decimal{big.NewFloat(approximate)}, true
	}
	f, _, err := big.ParseFloat(s, 0, precision, big.ToNearestEven)
	if err != nil || f.IsInf() || f.Sign() == 0 && !inRange {
		return Decimal{}, false
	}
	exponent := f.MantExp(nil)
	return Decimal{f}, exponent >= minExponent && exponent <= maxExponent
}

// IsInf reports whether d is infinite.
func (d Decimal) IsInf() bool { return d.f.IsInf() }

// Plus returns the sum as text, if it is finite.
func (d Decimal) Plus(other Decimal) (sum string, finite bool) {
	if d.IsInf() || other.IsInf() {
		return "", false
	}
	f := new(big.Float).SetPrec(precision).Add(d.f, other.f)
	if f.MantExp(nil) > maxExponent {
		return "", false
	}
	sum = strings.TrimSuffix(strings.TrimRight(f.Text('f', 17), "0"), ".")
	if sum == "-0" {
		sum = "0"
	}
	return sum, true
}
