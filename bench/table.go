package bench

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// WriteTable writes every side's figures in every case, and the means of the ratios.
func (r *Report) WriteTable(w io.Writer) error {
	out := bufio.NewWriter(w)
	line := func(s string) { fmt.Fprintln(out, strings.TrimRight(printable(s), " ")) }
	for _, s := range r.conditions() {
		line(s)
	}
	var heading string
	for _, result := range r.Results {
		columns := []Figure{Rate, CPU, P50, P99, P999}
		if result.Figure == Resident {
			columns = []Figure{Resident, Reported}
		}
		if h := row("", columns, Figure.label); h != heading {
			heading = h
			line("")
			line(heading + "   ratio (range of rounds)")
		}
		line(result.String())
		for i, side := range result.Sides {
			s := row(side.Name, columns, side.Figures.format)
			if i == 0 && result.Ratio > 0 {
				s += "   " + result.verdict()
			}
			line(s)
		}
		if excuse := result.excuse(); excuse != "" {
			line("  " + excuse)
		}
	}
	if means := r.means(); len(means) > 0 {
		line("")
		for _, s := range means {
			line(s)
		}
	}
	return out.Flush()
}

func row(name string, columns []Figure, cell func(Figure) string) string {
	s := fmt.Sprintf("  %-14s", name)
	for _, figure := range columns {
		s += fmt.Sprintf("%9s", cell(figure))
	}
	return s
}

func (r *Result) verdict() string {
	s := fmt.Sprintf("%s (%s–%s)", times(r.Ratio), strings.TrimSuffix(times(r.Low), "x"), times(r.High))
	if r.Figure != Rate {
		s += " in " + r.Figure.label()
	}
	if r.Ratio < 1 {
		s += " LOSS"
	}
	return s
}

// excuse says why a result has no figures.
func (r *Result) excuse() string {
	switch {
	case r.Error != "":
		return "failed: " + r.Error
	case r.Skipped != "":
		return "skipped: " + r.Skipped
	}
	return ""
}
