package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/number"
)

func (s *Session) clientID(c *command.Call) error {
	c.Out.Int64(s.id)
	return nil
}

func (s *Session) clientGetName(c *command.Call) error {
	if s.name == "" {
		c.Out.Null()
	} else {
		c.Out.Bulk(s.name)
	}
	return nil
}

func (s *Session) clientSetName(c *command.Call) error { return setName(c, &s.name, "Client names") }

func (s *Session) clientSetInfo(c *command.Call) error {
	switch {
	case c.Flag("lib-name"):
		return setName(c, &s.library, c.Words[2])
	case c.Flag("lib-ver"):
		return setName(c, &s.libVer, c.Words[2])
	}
	return command.Errorf("ERR Unrecognized option '%.128s'", c.Next())
}

func setName(c *command.Call, field *string, what string) error {
	if name := readName(c, what); c.Err == nil {
		*field = name
	}
	c.Out.OK()
	return c.Err
}

func (s *Session) clientInfo(c *command.Call) error { return describe(c, s) }

func (s *Session) clientList(c *command.Call) error {
	sessions := s.host.sorted()
	switch {
	case c.Left() == 2 && c.Flag("type"):
		ofType := readType(c)
		sessions = slices.DeleteFunc(sessions, func(s *Session) bool { return !ofType(s) })
	case c.Option("id", 1):
		sessions = nil
		for c.More() {
			id, ok := number.ParseInt(c.Next())
			if c.Require(ok, command.Error("ERR Invalid client ID")); s.host.sessions[id] != nil {
				sessions = append(sessions, s.host.sessions[id])
			}
		}
	}
	return cmp.Or(c.Done(), describe(c, sessions...))
}

func (h *Host) sorted() []*Session {
	return slices.SortedFunc(maps.Values(h.sessions), func(a, b *Session) int { return cmp.Compare(a.id, b.id) })
}

// describe writes a line for each session, with those of Redis's fields that
// mean something here.
func describe(c *command.Call, sessions ...*Session) error {
	var text strings.Builder
	for _, s := range sessions {
		queued, last := -1, "NULL"
		if s.inMulti {
			queued = len(s.queued)
		}
		if s.lastCommand != nil {
			last = s.lastCommand.Name
		}
		fmt.Fprintf(&text, "id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d multi=%d watch=%d omem=%d cmd=%s user=default resp=%d lib-name=%s lib-ver=%s\n",
			s.id, s.addr, s.laddr, s.name, secondsSince(s.opened), secondsSince(s.active), s.flags(), s.db, len(s.channels), len(s.patterns),
			queued, len(s.watches), s.link.Unread(), last, s.protocol(), s.library, s.libVer)
	}
	c.Out.Text(text.String())
	return nil
}

func secondsSince(t time.Time) int { return int(time.Since(t).Seconds()) }

func (s *Session) flags() string {
	var flags string
	for i, set := range []bool{s.subscriptions() > 0, s.inMulti, s.Blocked(), s.tracking != untracked} {
		if set {
			flags += "Pxbt"[i : i+1]
		}
	}
	return cmp.Or(flags, "N")
}

type filter func(*Session) bool

func readType(c *command.Call) filter {
	switch {
	case c.Flag("normal"):
		return func(s *Session) bool { return s.subscriptions() == 0 }
	case c.Flag("pubsub"):
		return func(s *Session) bool { return s.subscriptions() > 0 }
	case !c.Flag("master") && !c.Flag("replica") && !c.Flag("slave"):
		c.Fail(command.Errorf("ERR Unknown client type '%.128s'", c.Next()))
	}
	return func(*Session) bool { return false }
}

func hasAddr(addr string) filter { return func(s *Session) bool { return s.addr == addr } }

func (s *Session) clientKill(c *command.Call) error {
	if c.Left() == 1 {
		if s.kill(hasAddr(c.Next())) == 0 {
			return command.Error("ERR No such client")
		}
		c.Out.OK()
		return nil
	}
	var filters []filter
	skipMe := true
	for c.More() {
		switch {
		case c.Option("id", 1):
			id := c.AtLeast(1, command.Error("ERR client-id should be greater than 0"))
			filters = append(filters, func(s *Session) bool { return s.id == int64(id) })
		case c.Option("addr", 1):
			filters = append(filters, hasAddr(c.Next()))
		case c.Option("laddr", 1):
			laddr := c.Next()
			filters = append(filters, func(s *Session) bool { return s.laddr == laddr })
		case c.Option("type", 1):
			filters = append(filters, readType(c))
		case c.Option("user", 1):
			user := c.Next()
			c.Require(user == "default", command.Errorf("ERR No such user '%.128s'", user))
		case c.Option("maxage", 1):
			age, ok := number.ParseInt(c.Next())
			c.Require(ok, command.Error("ERR maxage is not an integer or out of range"))
			c.Require(age > 0, command.Error("ERR maxage should be greater than 0"))
			filters = append(filters, func(s *Session) bool { return int64(secondsSince(s.opened)) >= age })
		case c.Option("skipme", 1):
			skipMe = c.OneOf("no", "yes") == 1
		default:
			c.Fail(command.ErrSyntax)
		}
	}
	if c.Err == nil {
		c.Out.Int(s.kill(append(filters, func(other *Session) bool { return other != s || !skipMe })...))
	}
	return c.Err
}

// kill closes the sessions that pass all the filters, and returns how many.
func (s *Session) kill(filters ...filter) (killed int) {
	for _, other := range s.host.sessions {
		if slices.ContainsFunc(filters, func(passes filter) bool { return !passes(other) }) {
			continue
		}
		if killed++; other == s {
			s.closing = true // after the reply
		} else {
			other.Close(s.host.turn)
			other.link.Abort()
		}
	}
	return killed
}

func (s *Session) clientUnblock(c *command.Call) error {
	if c.Left() > 2 {
		return command.Errorf("ERR unknown subcommand or wrong number of arguments for '%.128s'. Try CLIENT HELP.", c.Words[1])
	}
	id, ok := number.ParseInt(c.Next())
	var reason error
	if c.Flag("error") {
		reason = command.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	} else if c.More() {
		c.Require(c.Flag("timeout"), command.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR"))
	}
	if c.Require(ok, command.ErrNotInteger); c.Err != nil {
		return c.Err
	}
	other := s.host.sessions[id]
	unblocked := other != nil && other.unblock(reason)
	if unblocked {
		other.link.Wake()
	}
	c.Out.Bit(unblocked)
	return nil
}
