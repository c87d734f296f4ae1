package glob

import (
	"strings"
	"testing"
)

// matchSlowly tries every length for every star.
func matchSlowly(pattern, s string) bool {
	switch {
	case strings.HasPrefix(pattern, "*"):
		return matchSlowly(pattern[1:], s) || s != "" && matchSlowly(pattern, s[1:])
	case s == "":
		return pattern == ""
	}
	rest, ok := matchByte(pattern, s[0])
	return ok && matchSlowly(rest, s[1:])
}

func FuzzMatch(f *testing.F) {
	f.Add("a*[b-d]?*\\*", "aaccx*")
	f.Add("*[^", "")
	f.Fuzz(func(t *testing.T, pattern, s string) {
		if len(pattern)+len(s) < 24 && Match(pattern, s) != matchSlowly(pattern, s) {
			t.Errorf("%q against %q", s, pattern)
		}
	})
}

func TestMatch(t *testing.T) {
	for pattern, want := range map[string]bool{
		"*": true, "m*:?": true, "[k-n]ail:[^a-z]": true, "[n-k]*": true, `\mail*`: true, "*l*l*": false, "mail": false, "[^m]*": false, "": false,
	} {
		if Match(pattern, "mail:1") != want {
			t.Errorf("%q: want %t", pattern, want)
		}
	}
	if Match(strings.Repeat("a*", 500)+"b", strings.Repeat("a", 10_000)) {
		t.Error("many stars match too much")
	}
}
