package script

import (
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/lua"
)

// access is what a script's first line says of its writes.
type access uint8

const (
	undeclared access = iota
	declaresWrites
	declaresNoWrites
)

// cutShebang reads a first line such as "#!lua flags=no-writes". It leaves the
// line break, so that lines keep their numbers.
func cutShebang(source string) (a access, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return undeclared, source, nil
	}
	end := strings.IndexByte(source, '\n')
	if end < 0 || end > lua.MaxSourceSize {
		return 0, "", command.Error("ERR Invalid script shebang")
	}
	words := strings.Fields(source[:end])
	if words[0] != "#!lua" {
		return 0, "", command.Errorf("ERR Unexpected engine in script shebang: %.128s", words[0])
	}
	a = declaresWrites
	for _, option := range words[1:] {
		flags, ok := strings.CutPrefix(option, "flags=")
		if !ok {
			return 0, "", command.Errorf("ERR Unknown lua shebang option: %.128s", option)
		}
		for flag := range strings.SplitSeq(flags, ",") {
			switch flag {
			case "no-writes":
				a = declaresNoWrites
			case "", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys": // about states that this server is never in
			default:
				return 0, "", command.Errorf("ERR Unexpected flag in script shebang: %.128s", flag)
			}
		}
	}
	return a, source[end:], nil
}
