package bench

import (
	"strconv"
	"strings"
)

// scaled writes x to three digits, in the largest of the units that it reaches.
func scaled(x, base float64, units ...string) string {
	for len(units) > 1 && x >= 999.5 {
		x, units = x/base, units[1:]
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + units[0]
}

func count(n float64) string       { return scaled(n, 1000, "", "k", "M", "G") }
func byteSize(n float64) string    { return scaled(n, 1024, " B", " KiB", " MiB", " GiB") }
func nanoseconds(n float64) string { return scaled(n, 1000, " ns", " µs", " ms", " s") }

func times(ratio float64) string {
	if ratio < 10 {
		return strconv.FormatFloat(ratio, 'f', 2, 64) + "x"
	}
	return scaled(ratio, 1, "x")
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(float64(n)) + " " + noun
}

// label names a figure for a reader.
func (f Figure) label() string {
	return map[Figure]string{
		Rate: "ops/s", CPU: "CPU/op", P50: "p50", P99: "p99", P999: "p99.9", Resident: "resident", Reported: "reported",
	}[f]
}

func (f Figures) format(figure Figure) string {
	switch x, ok := f[figure]; {
	case !ok:
		return "-"
	case figure == Rate:
		return count(x)
	case figure == Resident || figure == Reported:
		return byteSize(x)
	default:
		return nanoseconds(x)
	}
}

// printable disarms text from a server or a saved report.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return ' '
		}
		return r
	}, s)
}
