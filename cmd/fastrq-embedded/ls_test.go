package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

func listKeys(t *testing.T) (keys []keyRow) {
	t.Helper()
	check(t, json.Unmarshal([]byte(output(t, "ls --json")), &keys))
	return keys
}

func TestLs(t *testing.T) {
	verifyScripts(t, map[string][]step{
		"empty": {
			{line: "push q"},
			{line: "ls", out: "TYPE  LENGTH  TTL  KEY\n"},
			{line: "ls --json", out: "[]\n"},
		},
		"sorted by key": {
			{line: "push b 1 2"},
			{line: "push c 1"},
			{line: "push --score 1 a x"},
			{line: "ls", out: "TYPE  LENGTH  TTL  KEY\nzset  1       -    a\nlist  2       -    b\nlist  1       -    c\n"},
			{line: "ls [ac]", out: "TYPE  LENGTH  TTL  KEY\nzset  1       -    a\nlist  1       -    c\n"},
			{line: "ls --db 1 --json", out: "[]\n"},
			{line: "ls --db 16", status: exitFailure, err: "there is no database 16"},
		},
	})
}

func TestLsJSON(t *testing.T) {
	useTempDir(t)
	earliest := time.Now().Add(time.Hour).UnixMilli()
	step{line: "push --ttl 1h a 1 2"}.verify(t)
	step{line: "push \xff 1"}.verify(t)
	keys := listKeys(t)
	if a := keys[0]; a.Key != "a" || a.KeyBase64 != nil || a.Type != "list" || a.Length != 2 ||
		a.Deadline < earliest || a.Deadline > time.Now().Add(time.Hour).UnixMilli()+1 {
		t.Errorf("got %+v", a)
	}
	if binary := keys[1]; string(binary.KeyBase64) != "\xff" || binary.Deadline != 0 {
		t.Errorf("got %+v", binary)
	}
}

func TestTableIsSafeForATerminal(t *testing.T) {
	for name, want := range map[string]string{
		"mail:out box": `mail:out box`,
		"郵便":           `郵便`,
		"":             `""`,
		"padded ":      `"padded "`,
		`"quoted"`:     `"\"quoted\""`,
		"a\tb\nc":      `"a\tb\nc"`,
		"\x1b[2J\xff":  `"\x1b[2J\xff"`,
		"\u202egnp":    `"\u202egnp"`,
	} {
		synctest.Test(t, func(t *testing.T) {
			row := keyRow{Key: name, Type: "list", Length: 1, Deadline: time.Now().Add(90 * time.Second).UnixMilli()}
			expect.Equal(t, row.cells(), "list\t1\t1m30s\t"+want)
		})
	}
}

func TestJSONIsSafeForATerminal(t *testing.T) {
	const text = "[\"郵便 \u009b2J\x7f\u202e\U000e0041\"]\n"
	var out strings.Builder
	expect.Value(t, len(text))(io.WriteString(jsonEscaper{&out}, text))
	expect.Equal(t, out.String(), `["郵便 \u009b2J\u007f\u202e\udb40\udc41"]`+"\n")
}
