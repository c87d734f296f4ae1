package script

import (
	"flag"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/resp"
)

var update = flag.Bool("update", false, "write Redis's replies into testdata")

// The files in testdata have a case on each line, and under it, after a tab,
// what Redis 8.8 answers.
var caseFiles = map[string]func(t *testing.T, resp2, resp3 client, line string) string{
	"testdata/language.txt": runLua,
	"testdata/library.txt":  runLua,
	"testdata/commands.txt": runCommand,
}

func TestCases(t *testing.T) {
	for file := range caseFiles {
		checkCases(t, file, ours(t, false, TimeLimit), ours(t, true, TimeLimit), false)
	}
}

func TestCasesOnRedis(t *testing.T) {
	for file := range caseFiles {
		checkCases(t, file, redis(t, false), redis(t, true), *update)
	}
}

func checkCases(t *testing.T, file string, resp2, resp3 client, rewrite bool) {
	lines := strings.Split(read(t, file), "\n")
	var rewritten strings.Builder
	for i, line := range lines {
		if line == "" || line[0] == '\t' {
			continue
		}
		rewritten.WriteString(line + "\n")
		if line[0] == '#' {
			continue
		}
		got := "\t" + caseFiles[file](t, resp2, resp3, line)
		if rewritten.WriteString(got + "\n"); got != lines[i+1] && !rewrite {
			t.Errorf("%s:%d: %s\n got%s\nwant%s", file, i+1, line, got, lines[i+1])
		}
	}
	if rewrite {
		if err := os.WriteFile(file, []byte(rewritten.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func read(t testing.TB, file string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// runLua runs the body of a function, and returns its results in words.
func runLua(t *testing.T, send, _ client, body string) string {
	reply := send("EVAL", read(t, "testdata/show.lua")+"return report(pcall(function() "+body+"\nend))", "0")
	if reply[0] == '$' {
		_, reply, _ = strings.Cut(reply, "\r\n")
	}
	return escape(strings.TrimSuffix(reply, "\r\n"))
}

// runCommand runs a command in both protocols.
func runCommand(t *testing.T, resp2, resp3 client, line string) string {
	var r resp.Reader
	if err := r.Fill(strings.NewReader(line + "\n")); err != nil {
		t.Fatal(err)
	}
	words, err := r.Next()
	if err != nil {
		t.Fatal(err)
	}
	first, second := escape(resp2(words...)), escape(resp3(words...))
	if first == second {
		return first
	}
	return first + "  or in RESP3  " + second
}

func escape(s string) string {
	s = strconv.Quote(s)
	return strings.ReplaceAll(s[1:len(s)-1], `\"`, `"`)
}
