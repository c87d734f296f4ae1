// Package command is the table of RESP commands. A command reads its arguments,
// calls engine.Tx and writes a reply, and knows nothing of connections: clients
// and scripts run the same ones.
package command

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/number"
)

// A Command is a row of the table.
type Command struct {
	Name string // in lower case; a subcommand's is "client|list"
	// Arity is the number of words, the name included, or if negative the least number.
	Arity  int
	Flags  Flags
	Keys   KeySpec
	Run    func(*Call) error // nil if a subcommand is required
	Syntax string            // the arguments, for the reference and for redis-cli
	Go     string            // the methods of Tx that do the same
}

// Flags say where a command may run.
type Flags uint8

// The flags.
const (
	Write     Flags = 1 << iota
	Read            // reads keys and changes none
	Blocking        // may wait
	NoScript        // a script may not call it
	NoAuth          // runs before AUTH
	NoQueue         // runs at once within MULTI
	Listening       // runs on a RESP2 connection that has subscribed
	Searches        // may read all of a list to find an element
)

// A KeySpec says which words are keys.
type KeySpec struct {
	First, Last, Step int // Last counts from the end if negative
	// Counted is the position of a number that is followed by that many more keys.
	Counted int
}

// The usual places of keys.
var (
	NoKeys  = KeySpec{}
	OneKey  = KeySpec{First: 1, Last: 1, Step: 1}
	TwoKeys = KeySpec{First: 1, Last: 2, Step: 1}
	AllKeys = KeySpec{First: 1, Last: -1, Step: 1}
)

// In yields the keys among words.
func (k KeySpec) In(words []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		last := k.Last
		if last < 0 {
			last += len(words)
		}
		for i := k.First; i > 0 && i <= last; i += k.Step {
			if !yield(words[i]) {
				return
			}
		}
		if k.Counted > 0 {
			rest := words[k.Counted+1:]
			if n, _ := number.ParseInt(words[k.Counted]); n > 0 && n <= int64(len(rest)) {
				slices.Values(rest[:n])(yield)
			}
		}
	}
}

// A Group is commands that the reference lists together.
type Group struct {
	Name     string // as COMMAND DOCS has it
	Title    string
	Commands []Command
}

// A Table finds commands by name.
type Table struct {
	groups []Group
	byName map[string]*row
	recent [256]*row // by hint, which is quicker than byName
}

type row struct {
	*Command
	group       string
	subcommands []*row
}

// NewTable returns a table of the commands on keys, and of COMMAND. It is not safe
// for concurrent use.
func NewTable() *Table {
	t := &Table{byName: map[string]*row{}}
	t.Add(listCommands, sortedSetCommands, fastrqCommands, jobCommands, stringCommands, hashCommands, setCommands, keyCommands, t.introspection())
	return t
}

// Add adds commands. A subcommand must follow its command, which gains HELP.
func (t *Table) Add(groups ...Group) {
	for _, g := range groups {
		t.groups = append(t.groups, g)
		for i := range g.Commands {
			t.add(&g.Commands[i], g.Name)
		}
	}
}

func (t *Table) add(cmd *Command, group string) {
	r := &row{Command: cmd, group: group}
	t.byName[cmd.Name] = r
	if name, _, ok := strings.Cut(cmd.Name, "|"); ok {
		parent := t.byName[name]
		if parent.subcommands = append(parent.subcommands, r); len(parent.subcommands) == 1 {
			t.add(&Command{Name: name + "|help", Arity: 2, Run: parent.help}, group)
		}
	}
}

// Groups returns the commands, in the order that they were added.
func (t *Table) Groups() []Group { return t.groups }

// ErrUnknown is what Find's error wraps if there is no such command.
const ErrUnknown = Error("ERR unknown")

// Find returns the command that words call, if they are the right number for it.
// If they are not, it returns both the command and an error.
func (t *Table) Find(words []string) (*Command, error) {
	recent := &t.recent[hint(words[0])]
	r := *recent
	if r == nil || !equalFold(words[0], r.Name) {
		if r = t.lookup("", words[0]); r == nil || strings.Contains(r.Name, "|") {
			return nil, unknown(words)
		}
		*recent = r
	}
	if r.subcommands != nil && len(words) > 1 {
		parent := r.Name
		if r = t.lookup(parent+"|", words[1]); r == nil {
			return nil, unknownSubcommand(parent, words[1])
		}
	}
	if len(words) != r.Arity && (r.Arity > 0 || len(words) < -r.Arity) {
		return r.Command, arityError(r.Name)
	}
	return r.Command, nil
}

// hint is a hash that tells most commands apart.
func hint(name string) uint8 {
	n := len(name)
	if n < 2 {
		return 0
	}
	return uint8(n) + name[0]*7 + name[1]*29 + name[n/2]*71 + name[n-1]*113
}

func (t *Table) lookup(prefix, name string) *row {
	var buf [32]byte
	if len(prefix)+len(name) > len(buf) {
		return nil
	}
	key := append(buf[:0], prefix...)
	for i := range len(name) {
		key = append(key, lower(name[i]))
	}
	return t.byName[string(key)]
}

// quoted is how many bytes of a client's words an error repeats.
const quoted = 128

func clip(s string, n int) string { return s[:min(len(s), n)] }

func unknownSubcommand(parent, name string) error {
	name = clip(name, quoted)
	if what := leftOutAs(parent + "|" + name); what != "" {
		return fmt.Errorf("%w subcommand '%s': fastrq-embedded does not support %s", ErrUnknown, name, what)
	}
	return fmt.Errorf("%w subcommand '%s'. Try %s HELP.", ErrUnknown, name, strings.ToUpper(parent)) //nolint:revive,staticcheck // Redis's text
}

func unknown(words []string) error {
	name := clip(words[0], quoted)
	if what := leftOutAs(name); what != "" {
		return fmt.Errorf("%w command '%s': fastrq-embedded does not support %s", ErrUnknown, name, what)
	}
	if len(words) == 1 {
		return fmt.Errorf("%w command '%s'", ErrUnknown, name)
	}
	var args string
	for _, word := range words[1:] {
		if len(args) >= quoted {
			break
		}
		args += "'" + clip(word, quoted-len(args)) + "' "
	}
	return fmt.Errorf("%w command '%s', with args beginning with: %s", ErrUnknown, name, args)
}
