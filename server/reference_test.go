package server_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/expect"
)

const referenceHead = `# Commands

Every command that the server has. Those that Redis 8.8 also has give its replies
and its errors, but for [a few differences](server.md#differences-from-redis). The
Go column names the methods of ` + "`engine.Tx`" + ` that do the same, or, with its package,
another function or method.

This page is made from the table of commands, by ` + "`go test ./server -run Reference -update`" + `.
`

func TestReference(t *testing.T) {
	const path = "../docs/commands.md"
	page := referenceHead
	for _, group := range serve(t).Groups() {
		page += "\n## " + group.Title + "\n\n" + referenceOf(t, group.Commands)
	}
	page += "\n## Left out\n\nThis is a queue engine. These commands answer with an error that says what is missing.\n\n| What | Commands |\n| --- | --- |\n"
	for _, group := range command.LeftOut {
		page += fmt.Sprintf("| %s | %s |\n", strings.TrimPrefix(group.What, "these "), strings.NewReplacer(" ", ", ", "|", " ").Replace(group.Names))
	}
	if *update {
		expect.Is(t, os.WriteFile(path, []byte(page), 0o644), nil)
	}
	if saved, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(saved), "\r\n", "\n") != page {
		t.Errorf("%s is out of date: run this test with -update", path)
	}
}

func referenceOf(t *testing.T, commands []command.Command) string {
	table, list, inGo := "| Command | Go |\n| --- | --- |\n", "", false
	for _, cmd := range commands {
		if cmd.Run == nil {
			continue
		}
		var methods []string
		for name := range strings.FieldsSeq(cmd.Go) {
			if _, ok := reflect.TypeFor[*engine.Tx]().MethodByName(name); !ok && !strings.Contains(name, ".") {
				t.Errorf("%s: Tx has no method %s", cmd.Name, name)
			}
			methods, inGo = append(methods, "`"+name+"`"), true
		}
		table += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(cmd.Usage(), "|", `\|`), strings.Join(methods, ", "))
		list += "- `" + cmd.Usage() + "`\n"
	}
	if inGo {
		return table
	}
	return list
}
