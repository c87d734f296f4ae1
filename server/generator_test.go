package server_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/command"
)

// A generator makes commands from the syntax in the table, so that a new command
// or option is tested without being listed here.
type generator struct {
	*rand.Rand
	group string // of the command being made
	name  string
}

func (g *generator) pick(words ...string) string { return words[g.IntN(len(words))] }

// command returns a call of cmd, which a third of the time has been damaged.
func (g *generator) command(cmd *command.Command, group string) []string {
	g.group, g.name = group, cmd.Name
	words := g.expand(strings.Split(cmd.Name, "|"), tokens(cmd.Syntax))
	named := strings.Count(cmd.Name, "|") + 1
	for g.IntN(3) == 0 {
		at := named + g.IntN(len(words)-named+1)
		switch other := g.pick(append(tokens(cmd.Syntax), "")...); {
		case g.IntN(4) == 0 && other == strings.ToUpper(other) && !strings.ContainsAny(other, "[|]."):
			words = slices.Insert(words, at, other)
		case at == len(words) || g.IntN(3) == 0:
			words = slices.Insert(words, at, g.pick(oddWords...))
		case g.IntN(2) == 0:
			words[at] = g.pick(oddWords...)
		default:
			words = slices.Delete(words, at, at+1)
		}
	}
	return words
}

func tokens(syntax string) []string {
	return strings.Fields(strings.NewReplacer("[", " [ ", "]", " ] ", "|", " | ").Replace(syntax))
}

// expand appends words that fit a syntax, which has no bar outside brackets but
// between single words.
func (g *generator) expand(words, syntax []string) []string {
	for len(syntax) > 0 {
		n := 1
		switch syntax[0] {
		case "[":
			n = closing(syntax) + 1
			inside, times := syntax[1:n-1], g.IntN(2)
			if last := len(inside) - 1; inside[last] == "..." {
				inside, times = inside[:last], g.IntN(4)
			}
			for range times {
				choices := alternatives(inside)
				words = g.expand(words, choices[g.IntN(len(choices))])
			}
		case "numkeys", "numfields":
			count := 1 + g.IntN(3)
			words = append(words, strconv.Itoa(count))
			for range count {
				words = append(words, g.word(syntax[1]))
			}
			n = 2 + closing(syntax[2:]) + 1
		default:
			choices := []string{syntax[0]}
			for ; n < len(syntax) && syntax[n] == "|"; n += 2 {
				choices = append(choices, syntax[n+1])
			}
			words = append(words, g.word(g.pick(choices...)))
		}
		syntax = syntax[n:]
	}
	return words
}

func closing(syntax []string) int {
	depth := 0
	return slices.IndexFunc(syntax, func(token string) bool {
		depth += strings.Count(token, "[") - strings.Count(token, "]")
		return depth == 0
	})
}

// alternatives splits the inside of brackets at its bars. After one of the
// keywords that take a choice, as in "AGGREGATE SUM|MIN", the bars are that choice's.
func alternatives(syntax []string) (choices [][]string) {
	start := 0
	for i := 0; i < len(syntax); i++ {
		switch syntax[i] {
		case "[":
			i += closing(syntax[i:])
		case "AGGREGATE", "OVERFLOW", "SKIPME":
			i = len(syntax)
		case "|":
			choices, start = append(choices, syntax[start:i]), i+1
		}
	}
	return append(choices, syntax[start:])
}

var (
	// Each group has two keys that usually hold its type, and shares the others.
	ownKeys = map[string][]string{
		"list": {"l1", "l2"}, "sorted-set": {"z1", "z2", "lex"}, "string": {"t1", "t2", "n"}, "hash": {"h1", "h2"}, "set": {"s1", "s2"},
	}
	allKeys = []string{"l1", "l2", "z1", "z2", "lex", "t1", "t2", "n", "h1", "h2", "s1", "s2", "k", "", "\x00\r\n\xff"}
	// Redis packs values of up to 64 bytes, which makes its scans and its zeros predictable.
	values = []string{"a", "b", "c", "d", "e", "ab", "", "1", "10", "-7", "2.5", "\xff\x00\r\n", strings.Repeat("long", 16)}
	scores = []string{
		"0", "1", "1", "2", "3", "-1", "-0", "1.5", "0.1", "0.2", "-2.25", "1e3", "1e-7", "0.000001", "1e17", "1e21", "123456789.125",
		"1.5e300", "4611686018427387904", "9007199254740993", "inf", "-inf", "+inf", "0x10", ".5", "3.",
	}
	oddWords = []string{
		"", " ", "x", "nan", "inf", "-inf", "0", "1", "2", "-1", "-0", "+1", "01", " 1", "1 ", "1.0", "1e1", "1_0", "1e999", "1e-999", "(", "[", "(1", "+", "-",
		"2147483648", "9223372036854775807", "-9223372036854775807", "-9223372036854775808", "9223372036854775808", "l1", "z1", "t1",
	}
)

// word returns a word to stand for a token of the syntax.
func (g *generator) word(token string) string {
	between := func(low, high int) string { return strconv.Itoa(low + g.IntN(high-low+1)) }
	switch token {
	case "key", "source", "destination", "newkey":
		if own := ownKeys[g.group]; own != nil && g.IntN(5) > 0 {
			return g.pick(own...)
		}
		return g.pick(allKeys...)
	case "start", "stop", "end", "min", "max":
		if g.name == "zrange" || g.name == "zrangestore" {
			return g.pick(between(-4, 5), between(-4, 5), g.scoreBound(), g.lexBound())
		}
		switch {
		case strings.HasSuffix(g.name, "lex"), g.name == "zlexcount":
			return g.lexBound()
		case token[0] == 'm':
			return g.scoreBound()
		}
		return between(-8, 12)
	case "score", "weight":
		return g.pick(scores...)
	case "increment", "decrement":
		if g.group == "sorted-set" || strings.HasSuffix(g.name, "float") {
			return g.pick(scores...)
		}
		return between(-300, 300)
	case "count", "len", "limit", "rank", "index", "offset":
		return between(-2, 5)
	case "seconds", "milliseconds":
		return between(1e8, 2e9)
	case "unix-seconds":
		return g.pick("1", between(4e9, 5e9))
	case "unix-milliseconds":
		return g.pick("1", between(4e12, 5e12))
	case "timeout":
		return "0.001"
	case "cursor":
		return "0"
	case "pattern":
		return g.pick("*", "?", "a*", "*1", "[a-c]", "[^l]?", "?[12]", "\\a", "*[", "[]", "[z-a]*", "l\\")
	case "digest":
		return g.pick("e6c632b61e964e1f", "E6C632B61E964E1F", "0000000000000000")
	case "type":
		if strings.HasPrefix(g.name, "bitfield") {
			return g.pick("u1", "u8", "i8", "u16", "i5", "u63", "i64")
		}
		return g.pick("list", "zset", "STRING", "hash", "set")
	}
	switch {
	case token != strings.ToUpper(token) && strings.HasPrefix(g.name, "bitfield"):
		return between(-300, 300)
	case token != strings.ToUpper(token):
		return g.pick(values...)
	}
	return g.pick(token, strings.ToLower(token))
}

func (g *generator) scoreBound() string { return g.pick("", "(") + g.pick(scores...) }
func (g *generator) lexBound() string {
	return g.pick("-", "+", "["+g.pick(values...), "("+g.pick(values...))
}
