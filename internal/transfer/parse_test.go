package transfer

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

var mistakes = map[string]string{
	`[1]`:                              "at byte 1, want a JSON object, not [",
	`{"key":"k",}`:                     "bad JSON at byte",
	`{"key":"k"`:                       "cut short",
	`{"key":"k","key":"j"}`:            "duplicate",
	"{\"key\":\"\xff\"}":               "invalid UTF-8",
	`{"key":"\ud800 alone"}`:           "surrogate",
	`{"key":{"hex":"00"}}`:             `want a string, or {"base64"`,
	`{"key":{"base64":"?"}}`:           "illegal base64",
	`{"type":"stream"}`:                `unknown type "stream"`,
	`{"ttl":1}`:                        `unknown field "ttl"`,
	`{"db":-1}`:                        `"db" must be a whole number`,
	`{"deadline_ms":1.5}`:              `"deadline_ms" must be a whole number`,
	`{"more":1}`:                       "want true or false, not 1",
	`{"elements":["a", 12]}`:           "at byte 19, want a string",
	`{"items":[["a","nan"]]}`:          "want a score",
	`{"items":[["a",1e999]]}`:          "want a score",
	`{"fields":[["a","b","c"]]}`:       "want the end of a pair",
	`{"value":"","elements":[]}`:       `both "value" and "elements"`,
	`{"type":"string","value":""}`:     `"key" is missing`,
	`{"key":"k","value":""}`:           `"type" is missing`,
	`{"key":"k","type":"set"}`:         `a set needs "members"`,
	"{\"key\":\"k\"}\r{\"key\":\"j\"}": "a line of its own",

	`{"key":"k","type":"list","elements":[]}`:            "with something in it",
	`{"key":"k","type":"string","value":"","more":true}`: "on one line",
}

func TestMistakes(t *testing.T) {
	var p parser
	for text, want := range mistakes {
		if _, err := p.parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

const respelled = ` { "items" : [ [ "\u00e9" , 1E2 ] , [ { "base64" : "/w==" } , "-inf" ] ] , "more" : false , "type" : "zset" , "k\u0065y" : "a\/b" , "db" : 2 } `

func TestAnySpellingOfJSON(t *testing.T) {
	expect.Value(t, line{db: 2, key: "a/b", kind: kindNamed("zset"), words: []string{"1E2", "é", "-inf", "\xff"}})(new(parser).parse(respelled))
}

// checkRoundTrip writes a key, and reads it back.
func checkRoundTrip(t *testing.T, want line) {
	var out strings.Builder
	e := encoder{out: &out}
	e.begin(want)
	expect.Is(t, e.add(want.words), nil)
	expect.Is(t, e.end(), nil)
	expect.Is(t, e.flush(), nil)
	var got line
	for text := range strings.SplitSeq(strings.TrimSuffix(out.String(), "\n"), "\n") {
		next, err := new(parser).parse(text)
		expect.Is(t, err, nil)
		next.words = append(got.words, next.words...)
		got = next
	}
	expect.Equal(t, got, want)
}

func FuzzParse(f *testing.F) {
	for text := range mistakes {
		f.Add(text)
	}
	f.Add(respelled)
	f.Add(`{"key":"k","type":"hash","deadline_ms":5,"fields":[["a","\n"]],"more":true}`)
	f.Fuzz(func(t *testing.T, text string) {
		checkRoundTrip(t, line{db: Unnamed, key: text, kind: kindNamed("list"), words: []string{text, text}})
		if l, err := new(parser).parse(text); err == nil {
			expect.Equal(t, json.Valid([]byte(text)), true)
			l.more = false
			checkRoundTrip(t, l)
		}
	})
}

// The slots are what CLUSTER KEYSLOT answers.
func TestSlot(t *testing.T) {
	for key, want := range map[string]uint16{"": 0, "123456789": 0x31c3, "a{123456789}b{c}": 0x31c3, "foo": 12182} {
		expect.Equal(t, slot(key), want)
	}
}
