// Package scratch helps to reuse slices without holding on to what was in them.
package scratch

// Emptied returns s with no elements, keeping its array unless that has room for more
// than limit.
func Emptied[T any](s []T, limit int) []T {
	if cap(s) > limit {
		return nil
	}
	clear(s)
	return s[:0]
}
