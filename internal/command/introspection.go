package command

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/glob"
)

// introspection is COMMAND, which tells clients what the table holds.
func (t *Table) introspection() Group {
	return Group{"server", "The table of commands", []Command{
		{"command", -1, 0, NoKeys, t.info, "", ""},
		{"command|info", -2, 0, NoKeys, t.info, "[name ...]", ""},
		{"command|docs", -2, 0, NoKeys, t.docs, "[name ...]", ""},
		{"command|count", 2, 0, NoKeys, t.count, "", ""},
		{"command|list", -2, 0, NoKeys, t.list, "[FILTERBY PATTERN pattern]", ""},
		{"command|getkeys", -3, 0, NoKeys, t.getKeys, "command [arg ...]", ""},
	}}
}

// named returns the rows of the names, with nil for one unknown, or if there are
// none, those of all commands.
func (t *Table) named(names []string) (rows []*row) {
	for _, name := range names {
		rows = append(rows, t.lookup("", name))
	}
	if len(names) == 0 {
		for _, name := range slices.Sorted(maps.Keys(t.byName)) {
			if !strings.Contains(name, "|") {
				rows = append(rows, t.byName[name])
			}
		}
	}
	return rows
}

func (t *Table) count(c *Call) error { return c.integer(len(t.named(nil)), nil) }

func (t *Table) list(c *Call) error {
	pattern := "*"
	if c.Option("filterby", 2) {
		c.Require(c.Flag("pattern"), Error("ERR COMMAND LIST can only filter by PATTERN"))
		pattern = strings.ToLower(c.Next())
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(t.byName)), func(name string) bool { return !glob.Match(pattern, name) })
	return c.bulks(names, c.Done())
}

func (t *Table) getKeys(c *Call) error {
	words := c.Rest()
	cmd, err := t.Find(words)
	switch {
	case errors.Is(err, ErrUnknown):
		return Error("ERR Invalid command specified")
	case cmd.Keys == NoKeys:
		return Error("ERR The command has no key arguments")
	case err != nil:
		return Error("ERR Invalid number of arguments specified for command")
	}
	return c.bulks(slices.Collect(cmd.Keys.In(words)), nil)
}

func (t *Table) info(c *Call) error {
	return array(c, t.named(c.Rest()), func(r *row) error { return r.info(c) })
}

var flagNames = []struct {
	Flags
	name string
}{{Write, "write"}, {Read, "readonly"}, {NoScript, "noscript"}, {Blocking, "blocking"}, {NoAuth, "no_auth"}}

func (r *row) info(c *Call) error {
	if r == nil {
		c.Out.Null()
		return nil
	}
	var flags []string
	for _, flag := range flagNames {
		if r.Flags&flag.Flags != 0 {
			flags = append(flags, flag.name)
		}
	}
	if r.Keys.Counted > 0 {
		flags = append(flags, "movablekeys")
	}
	c.Out.Array(10)
	c.Out.Bulk(r.Name)
	c.Out.Int(r.Arity)
	c.Out.Set(len(flags))
	for _, flag := range flags {
		c.Out.Status(flag)
	}
	c.Out.Int(r.Keys.First)
	c.Out.Int(r.Keys.Last)
	c.Out.Int(r.Keys.Step)
	c.Out.Set(0) // ACL categories
	c.Out.Set(0) // tips for cluster clients
	c.Out.Set(0) // key specifications, for the same
	return array(c, r.subcommands, func(sub *row) error { return sub.info(c) })
}

func (t *Table) docs(c *Call) error {
	writeDocs(c, slices.DeleteFunc(t.named(c.Rest()), func(r *row) bool { return r == nil }))
	return nil
}

// writeDocs gives redis-cli what it needs for its help and its hints.
func writeDocs(c *Call, rows []*row) {
	c.Out.Map(len(rows))
	for _, r := range rows {
		c.Out.Bulk(r.Name)
		c.Out.Map(3 + min(len(r.subcommands), 1))
		c.Out.Bulk("summary")
		c.Out.Bulk(r.Usage())
		c.Out.Bulk("group")
		c.Out.Bulk(r.group)
		c.Out.Bulk("arguments")
		terms := splitSyntax(r.Syntax)
		c.Out.Array(len(terms))
		for _, term := range terms {
			c.Out.Map(2)
			for _, s := range []string{"name", term, "type", "string"} {
				c.Out.Bulk(s)
			}
		}
		if r.subcommands != nil {
			c.Out.Bulk("subcommands")
			writeDocs(c, r.subcommands)
		}
	}
}

// splitSyntax splits at the spaces that are outside brackets.
func splitSyntax(syntax string) (terms []string) {
	var term string
	for word := range strings.FieldsSeq(syntax) {
		if term += word; strings.Count(term, "[") == strings.Count(term, "]") {
			terms, term = append(terms, term), ""
		} else {
			term += " "
		}
	}
	return terms
}

// Usage returns the command as it is typed, with its syntax.
func (cmd *Command) Usage() string {
	return strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(cmd.Name, "|", " ")) + " " + cmd.Syntax)
}

func (r *row) help(c *Call) error {
	subcommands := slices.SortedFunc(slices.Values(r.subcommands), func(a, b *row) int { return cmp.Compare(a.Name, b.Name) })
	return array(c, subcommands, func(sub *row) error {
		c.Out.Status(sub.Usage())
		return nil
	})
}
