package number

import (
	"math"
	"strconv"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0", "-0", "+1", "007", "9223372036854775808", "-9223372036854775808", "0x1.8", "1e-999", "1e4000", "infinity", " 1", "1_0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		want, err := strconv.ParseInt(s, 10, 64)
		if n, ok := ParseInt(s); ok != (err == nil && strconv.FormatInt(want, 10) == s) || ok && n != want {
			t.Errorf("ParseInt(%q) = %d, %t", s, n, ok)
		}
		score, ok := ParseFloat(s)
		if bound, boundOK := ParseBound(s); math.IsNaN(bound) || ok && (!boundOK || bound != score) {
			t.Errorf("%q is %g as a score and %g as a bound", s, score, bound)
		}
		if d, ok := ParseDecimal(s); ok {
			if sum, finite := d.Plus(d); finite {
				_, ok = ParseDecimal(sum)
				expect.Equal(t, ok, true)
			}
		}
	})
}

func FuzzFloatReadsBack(f *testing.F) {
	f.Add(0.1)
	f.Add(-1.25e-300)
	f.Add(float64(1 << 63))
	f.Fuzz(func(t *testing.T, want float64) {
		if got, ok := ParseFloat(string(AppendFloat(nil, want))); ok == math.IsNaN(want) || ok && got != want {
			t.Errorf("%g came back as %g", want, got)
		}
	})
}

func TestLayoutOfScores(t *testing.T) {
	for want, f := range map[string]float64{
		"inf": math.Inf(1), "0.1": 0.1, "0.000001": 1e-6, "1e-7": 1e-7, "100000000000000000": 1e17, "1e+21": 1e21, "-1.5e+300": -1.5e300,
	} {
		expect.Equal(t, string(AppendFloat([]byte("x"), f)), "x"+want)
	}
}
