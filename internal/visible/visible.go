// Package visible spells any bytes so that a person can tell what they are.
package visible

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// String returns s as it is if a terminal or a page would show it faithfully, and
// quoted with Go's escapes if not. No two strings are spelled alike.
func String(s string) string {
	plain := s != "" && s[0] != '"' && s == strings.TrimSpace(s) && utf8.ValidString(s) &&
		!strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) })
	if plain {
		return s
	}
	return strconv.Quote(s)
}

// Prefix returns at most the first n bytes of s, without splitting a character.
func Prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for end := n; end > max(n-utf8.UTFMax, 0); end-- {
		if utf8.RuneStart(s[end]) {
			return s[:end]
		}
	}
	return s[:n]
}
