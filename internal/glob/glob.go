// Package glob matches Redis's patterns: * and ? for any bytes and any one,
// [a-c] and [^a-c] for a class, and a backslash to quote.
package glob

// Match reports whether all of s fits pattern. Every pattern is valid. It takes
// time in proportion to the product of their lengths at worst.
func Match(pattern, s string) bool {
	// Only the latest star ever needs to take more.
	var starred bool
	var afterStar, starTaken string
	for s != "" {
		if pattern != "" && pattern[0] == '*' {
			if pattern = pattern[1:]; pattern == "" {
				return true
			}
			starred, afterStar, starTaken = true, pattern, s
		} else if rest, ok := matchByte(pattern, s[0]); ok {
			pattern, s = rest, s[1:]
		} else if starred {
			starTaken = starTaken[1:]
			pattern, s = afterStar, starTaken
		} else {
			return false
		}
	}
	for pattern != "" && pattern[0] == '*' {
		pattern = pattern[1:]
	}
	return pattern == ""
}

// matchByte matches c against the first term of pattern, and returns the others.
func matchByte(pattern string, c byte) (rest string, ok bool) {
	switch {
	case pattern == "":
		return "", false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		return matchClass(pattern[1:], c)
	case pattern[0] == '\\' && len(pattern) > 1:
		pattern = pattern[1:]
	}
	return pattern[1:], pattern[0] == c
}

func matchClass(class string, c byte) (rest string, ok bool) {
	negated := class != "" && class[0] == '^'
	if negated {
		class = class[1:]
	}
	for class != "" {
		switch {
		case class[0] == '\\' && len(class) > 1:
			ok, class = ok || class[1] == c, class[2:]
		case class[0] == ']':
			return class[1:], ok != negated
		case len(class) > 2 && class[1] == '-':
			ok, class = ok || min(class[0], class[2]) <= c && c <= max(class[0], class[2]), class[3:]
		default:
			ok, class = ok || class[0] == c, class[1:]
		}
	}
	return "", ok != negated
}
