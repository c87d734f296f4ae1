package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A byteSize is a flag's number of bytes, spelled as in GOMEMLIMIT.
type byteSize int

var units = map[string]int{"": 1, "B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}

func (s *byteSize) UnmarshalText(text []byte) error {
	suffix := strings.TrimLeft(string(text), "0123456789")
	n, err := strconv.Atoi(string(text[:len(text)-len(suffix)]))
	unit, known := units[suffix]
	if err != nil || !known || n > math.MaxInt/unit {
		return fmt.Errorf("want a whole number of bytes, KiB, MiB or GiB, such as 512MiB, not %q", text)
	}
	*s = byteSize(n * unit)
	return nil
}
