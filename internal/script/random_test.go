package script

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var rounds = flag.Int("rounds", 1000, "how many random scripts of each kind to compare with Redis")

// A grammar has the ways to expand each <name>. The first way of each leads to an end.
type grammar map[string][]string

var placeholder = regexp.MustCompile(`<[a-z]+>`)

func (g grammar) expand(r *rand.Rand, text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		ways := g[name[1:len(name)-1]]
		if depth <= 0 && placeholder.MatchString(ways[0]) {
			ways = ways[:1]
		}
		return g.expand(r, ways[r.IntN(len(ways))], depth-1)
	})
}

func ways(s string) []string { return strings.Split(s, " | ") }

var grammars = map[string]grammar{
	// Programs that mix locals, closures, jumps and errors, and note what they see.
	"control": {
		"start": {`local a, b, c, t, seen, fs, near, far = 1, false, 'c', {}, {}, {}, 'x', 40
			local function note(...) seen[#seen + 1] = {n = select('#', ...), ...}; return ... end
			local function run(a, ...) <block> <block> return <exp> end
			note(run(<atom>, 4, nil, 6)); for _, f in ipairs(fs) do note(f()) end
			return a, b, c, t, seen`},
		"var":   ways(`a | b | c`),
		"atom":  ways(`a | b | c | a | b | nil | true | false | 1 | 2 | 's' | t.x | t[40] | t[near] | t[far]`),
		"place": ways(`<var> | <var> | t.x | t[40] | t[tostring(not <exp>)]`),
		"exp": ways(`<atom> | <atom> | <exp> and <exp> | <exp> or <exp> | (<exp> and <exp>) | (<exp> or <exp>) | not <exp> | ` +
			`(<exp> == <exp>) | (<exp> ~= <exp>) | note(<list>) | (note(<list>)) | ... | (...) | type(<exp> or 0) .. #type((<exp>)) | ` +
			`select('#', <list>) | (function(a, ...) return <list> end)(<list>) | ({<exp>, x = <exp>, <exp>})[2] | (#type((<exp>)) % 4 < 2)`),
		"list":  ways(`<exp> | <exp>, <exp> | <exp>, <list>`),
		"block": ways(`<stmt> | <stmt> <stmt> | <stmt> <stmt> <stmt>`),
		"body":  ways(`<block> | <block> if <exp> then <block> break end <stmt> | if <exp> then break end <block> | <block> break | do break end`),
		"stmt": ways(`note(<list>); | <place> = <list>; | <var>, <place> = <list>; | <place>, <var>, <var> = <list>; | local <var> = <exp>; | ` +
			`local a, b = <list>; | local <var>; | do <block> end | if <exp> then <block> end | if <exp> then <block> elseif <exp> then <block> else <block> end | ` +
			`for i = 1, 2 do <body> end | for _, <var> in ipairs({1, 2}) do <body> end | for _ in next, {1} do <body> end | ` +
			`do local n = 0; while (<exp> or n == 0) and n < 2 do n = n + 1; <body> end end | ` +
			`do local n = 0; repeat n = n + 1; <block> until n > 1 or <exp> end | ` +
			`<var> = (tonumber((<exp>) or 0) or 1) - (tonumber(<var> or 2) or 3) * 2; | for i, <var> in ipairs({1, false, <exp> or 3}) do <body> end | ` +
			`fs[#fs + 1] = function(...) <var> = <exp>; return a, b, c end; | ` +
			`note((pcall(function(...) <block> if <exp> then error('e') end end, <list>)));`),
	},
	"patterns": {
		"start": ways(`return ('<text><text>'):find('<pattern>', <index>) | return ('<text><text>'):match('<pattern>') | ` +
			`return ('<text><text>'):gsub('<pattern>', '[%0%1]') | ` +
			`local t = {}; for a, b in ('<text><text>'):gmatch('<pattern>') do t[#t + 1] = {a, b} end; return t`),
		"index":   ways(`1 | 2 | -2 | 0 | 50`),
		"char":    ways(`a | a | b | 1 | ( | ) | - | ] | .`),
		"text":    ways(`<char> | <char><text> | <char><char><text>`),
		"class":   ways(`a | b | . | %a | %d | %W | [ab] | [^a] | [a-c1] | [%]-] | %( | %. | ^ | $ | [ | % | - | ) | (`),
		"repeat":  {"", "", "*", "+", "-", "?"},
		"pattern": ways(`<class><repeat> | <pattern><pattern> | <pattern><pattern> | (<pattern>) | <pattern>() | (<pattern>)%1 | %b()<pattern> | %f[%w]<pattern>`),
	},
	// Only a table without holes has a length that Lua defines, so none is asked for.
	"tables": {
		"start": {`local t, log = {<fields>}, {}; <steps> <steps> <steps>
			local n = 0; for _ in ipairs(t) do n = n + 1 end; return n, t, log`},
		"key":    ways(`1 | 2 | 3 | 31 | 32 | 33 | 34 | 35 | 40 | 41 | 1e6 | 0 | 'k' | 2.5`),
		"index":  ways(`1 | 2 | 30 | 32 | 33 | 34 | 39 | 41`),
		"value":  ways(`nil | 1 | 'v' | false`),
		"fields": ways(`[<key>] = <value> | [<key>] = 1, <fields> | [<key>] = 1, ('x'):rep(<index>):byte(1, -1)`),
		"steps":  ways(`<step> | <step> <steps> | <step> <step> <steps>`),
		"step": ways(`t[<key>] = <value>; | log[#log + 1] = t[<key>] or 0; | for i = <index>, <index> do t[i] = <value> end | ` +
			`for i = <index>, <index>, -1 do t[i] = <value> end | for k, v in pairs(t) do if v == <value> then t[k] = nil end end | ` +
			`local n = 0; for _ in pairs(t) do n = n + 1 end; log[#log + 1] = n;`),
	},
	"json": {
		"start": {`return cjson.decode([=[<value>]=])`},
		"atom":  ways(`1 | -0.5 | 1e3 | null | true | "a" | "\n\u00e9" | [] | {} | 1.2.3 | 0x1 | - | , | " | "\u | 1e+ | nul | ]`),
		"value": ways(`<atom> | [<value>] | [<value>, <value>] | {"a":<value>} | {"a": <value>,"b" :<value>}`),
	},
	"format": {
		"start":     {`return string.format('%<flag><flag><width><precision><verb>|', <number>)`},
		"flag":      {"", "", "-", "+", " ", "0", "#"},
		"width":     {"", "1", "9", "24"},
		"precision": {"", "", ".", ".0", ".3", ".17"},
		"verb":      ways(`d | u | o | x | X | e | E | f | g | G | s`),
		"number":    ways(`0 | 1 | -1 | 0.5 | 2.5 | 255 | 100000 | 1234567.891 | 1e15 | 0.0001 | 0.00001234 | 2^53`),
	},
}

func TestRandomScriptsOnRedis(t *testing.T) {
	here, there := ours(t, false, TimeLimit), redis(t, false)
	for name, g := range grammars {
		t.Run(name, func(t *testing.T) {
			failures := 0
			for seed := 0; seed < *rounds && failures < 5; seed++ {
				body := g.expand(rand.New(rand.NewPCG(uint64(seed), 0)), "<start>", 3+seed%5)
				got, want := runLua(t, here, nil, body), runLua(t, there, nil, body)
				if got != want {
					failures++
					t.Errorf("seed %d: %s\n got %s\nwant %s", seed, body, got, want)
				}
			}
		})
	}
}
