package lua

import "strings"

const (
	maxCaptures     = 32 // as in Lua
	maxPatternDepth = 5000

	noMatch = -1

	// The ends of captures that have none.
	unfinished   = -1
	positionOnly = -2
)

// A matcher matches one of Lua's patterns, by backtracking. That can take very
// long, so it minds the time.
type matcher struct {
	call             Call
	subject, pattern string
	anchored         bool
	depth            int

	start, end int // of the match
	count      int // of its captures
	captures   [maxCaptures]struct{ start, end int }
}

func newMatcher(c Call, subject, pattern string) matcher {
	pattern, anchored := strings.CutPrefix(pattern, "^")
	return matcher{call: c, subject: subject, pattern: pattern, anchored: anchored}
}

// search finds the first match at or after an offset.
func (m *matcher) search(from int) bool {
	pattern, _, _ := strings.Cut(m.pattern, "\x00") // where Lua 5.1 takes it to end
	first := m.required(pattern)
	for m.start = from; m.start <= len(m.subject); m.start++ {
		for first != "" && m.start < len(m.subject) && !m.has(m.start, first) {
			m.start++
		}
		m.count = 0
		if m.end = m.match(m.start, pattern); m.end != noMatch || m.anchored {
			return m.end != noMatch
		}
	}
	return false
}

// required returns a class that every match starts with, if that is plain to see.
func (m *matcher) required(p string) string {
	if m.anchored || p == "" || strings.IndexByte("()$", p[0]) >= 0 ||
		len(p) > 1 && p[0] == '%' && (p[1] == 'b' || p[1] == 'f' || isDigit(p[1])) {
		return ""
	}
	class, rest := m.cutClass(p)
	if rest != "" && strings.IndexByte("?*-", rest[0]) >= 0 {
		return ""
	}
	return class
}

// capture returns a capture. The first of a pattern with none is the whole match.
func (m *matcher) capture(n int) Value {
	if n >= m.count {
		if n > 0 {
			m.call.Errorf("invalid capture index")
		}
		return m.call.Substring(m.subject[m.start:m.end])
	}
	c := m.captures[n]
	switch c.end {
	case unfinished:
		m.call.Errorf("unfinished capture")
	case positionOnly:
		return Number(c.start + 1)
	}
	return m.call.Substring(m.subject[c.start:c.end])
}

// push pushes the first n captures.
func (m *matcher) push(n int) int {
	for i := range n {
		m.call.state.Push(m.capture(i))
	}
	return n
}

// match returns where a match of p that starts at offset i ends.
func (m *matcher) match(i int, p string) int {
	if m.depth++; m.depth > maxPatternDepth {
		m.call.Errorf("pattern too complex")
	}
	for p != "" && i != noMatch {
		m.call.vm.checkTime()
		i, p = m.step(i, p)
	}
	m.depth--
	return i
}

// step matches the first item of p, and returns what is left to do. An item
// that may have to be taken back matches the rest too.
func (m *matcher) step(i int, p string) (int, string) {
	switch {
	case strings.HasPrefix(p, "()"):
		return m.open(i, p[2:], positionOnly), ""
	case p[0] == '(':
		return m.open(i, p[1:], unfinished), ""
	case p[0] == ')':
		return m.close(i, p[1:]), ""
	case p == "$":
		return only(i == len(m.subject), i), ""
	case strings.HasPrefix(p, "%b"):
		if len(p) < 4 {
			m.call.Errorf("unbalanced pattern")
		}
		return m.balanced(i, p[2], p[3]), p[4:]
	case strings.HasPrefix(p, "%f"):
		if !strings.HasPrefix(p, "%f[") {
			m.call.Errorf("missing '[' after '%%f' in pattern")
		}
		set, rest := m.cutClass(p[2:])
		return only(!inClass(m.byteAt(i-1), set) && inClass(m.byteAt(i), set), i), rest
	case len(p) > 1 && p[0] == '%' && isDigit(p[1]):
		return m.again(i, int(p[1])-'1'), p[2:]
	}
	class, rest := m.cutClass(p)
	if rest == "" || rest[0] != '?' && rest[0] != '*' && rest[0] != '+' && rest[0] != '-' {
		return only(m.has(i, class), i+1), rest
	}
	switch repetition, rest := rest[0], rest[1:]; repetition {
	case '?':
		return m.longest(i, 0, 1, class, rest), ""
	case '*':
		return m.longest(i, 0, len(m.subject), class, rest), ""
	case '+':
		return m.longest(i, 1, len(m.subject), class, rest), ""
	default:
		return m.shortest(i, class, rest), ""
	}
}

func only(matches bool, end int) int {
	if matches {
		return end
	}
	return noMatch
}

func (m *matcher) byteAt(i int) byte {
	if i < 0 || i >= len(m.subject) {
		return 0
	}
	return m.subject[i]
}

func (m *matcher) has(i int, class string) bool {
	m.call.vm.checkTime()
	return i < len(m.subject) && inClass(m.subject[i], class)
}

func (m *matcher) longest(i, least, most int, class, rest string) int {
	n := 0
	for n < most && m.has(i+n, class) {
		n++
	}
	for ; n >= least; n-- {
		if end := m.match(i+n, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) shortest(i int, class, rest string) int {
	for ; ; i++ {
		if end := m.match(i, rest); end != noMatch || !m.has(i, class) {
			return end
		}
	}
}

func (m *matcher) open(i int, rest string, kind int) int {
	if m.count == maxCaptures {
		m.call.Errorf("too many captures")
	}
	m.captures[m.count].start, m.captures[m.count].end = i, kind
	m.count++
	end := m.match(i, rest)
	if end == noMatch {
		m.count--
	}
	return end
}

func (m *matcher) close(i int, rest string) int {
	for n := m.count - 1; n >= 0; n-- {
		if c := &m.captures[n]; c.end == unfinished {
			c.end = i
			end := m.match(i, rest)
			if end == noMatch {
				c.end = unfinished
			}
			return end
		}
	}
	return m.call.Errorf("invalid pattern capture")
}

// again matches the text of capture n once more.
func (m *matcher) again(i, n int) int {
	if n < 0 || n >= m.count || m.captures[n].end == unfinished {
		m.call.Errorf("invalid capture index")
	}
	c := m.captures[n]
	return only(c.end != positionOnly && strings.HasPrefix(m.subject[i:], m.subject[c.start:c.end]), i+c.end-c.start)
}

func (m *matcher) balanced(i int, opener, closer byte) int {
	if m.byteAt(i) != opener {
		return noMatch
	}
	for depth := 1; i+1 < len(m.subject); i++ {
		switch m.subject[i+1] {
		case closer:
			if depth--; depth == 0 {
				return i + 2
			}
		case opener:
			depth++
		}
	}
	return noMatch
}

// cutClass splits p after its first class: a byte, an escape or a set.
func (m *matcher) cutClass(p string) (class, rest string) {
	n := 1
	switch p[0] {
	case '%':
		if n++; n > len(p) {
			m.call.Errorf("malformed pattern (ends with '%%')")
		}
	case '[':
		if strings.HasPrefix(p, "[^") {
			n++
		}
		for first := true; first || n >= len(p) || p[n] != ']'; first, n = false, n+1 {
			if n >= len(p) {
				m.call.Errorf("malformed pattern (missing ']')")
			}
			if p[n] == '%' {
				n++
			}
		}
		n++
	}
	return p[:n], p[n:]
}

func inClass(b byte, class string) bool {
	switch class[0] {
	case '.':
		return true
	case '%':
		return inEscape(b, class[1])
	case '[':
		set, negated := strings.CutPrefix(class[1:len(class)-1], "^")
		return inSet(b, set) != negated
	}
	return b == class[0]
}

func inSet(b byte, set string) (found bool) {
	for set != "" && !found {
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inEscape(b, set[1]), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= b && b <= set[2], set[3:]
		default:
			found, set = b == set[0], set[1:]
		}
	}
	return found
}

// inEscape reports whether b matches % and a letter. Capitals are complements.
func inEscape(b, letter byte) bool {
	if !isLetter(letter) {
		return b == letter
	}
	var in bool
	switch letter | ' ' {
	case 'a':
		in = isLetter(b)
	case 'c':
		in = b < ' ' || b == 0x7f
	case 'd':
		in = isDigit(b)
	case 'l':
		in = 'a' <= b && b <= 'z'
	case 'p':
		in = ' ' < b && b < 0x7f && !isLetter(b) && !isDigit(b)
	case 's':
		in = b == ' ' || '\t' <= b && b <= '\r'
	case 'u':
		in = 'A' <= b && b <= 'Z'
	case 'w':
		in = isLetter(b) || isDigit(b)
	case 'x':
		in = isDigit(b) || isLetter(b) && b|' ' <= 'f'
	case 'z':
		in = b == 0
	default:
		return b == letter
	}
	return in == (letter >= 'a')
}

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b|' ' && b|' ' <= 'z' }
