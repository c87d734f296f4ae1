package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/glob"
	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// An audience is the subscribers of each channel, or of each pattern.
type audience map[string]map[*Session]struct{}

func (a audience) add(name string, s *Session) {
	if a[name] == nil {
		a[name] = map[*Session]struct{}{}
	}
	a[name][s] = struct{}{}
}

func (a audience) remove(name string, s *Session) {
	if delete(a[name], s); len(a[name]) == 0 {
		delete(a, name)
	}
}

// subscriber is what a session has subscribed to.
type subscriber struct{ channels, patterns names }

type names map[string]struct{}

func (s *subscriber) subscriptions() int { return len(s.channels) + len(s.patterns) }

// listening reports whether replies could be taken for messages, which RESP2 does
// not mark.
func (s *Session) listening() bool { return !s.out.RESP3 && s.subscriptions() > 0 }

func (h *Host) pubsubCommands() command.Group {
	const flags = command.NoScript | command.Listening
	return command.Group{Name: "pubsub", Title: "Publish and subscribe", Commands: []command.Command{
		h.entry("subscribe", -2, flags, (*Session).subscribe, "channel [channel ...]"),
		h.entry("psubscribe", -2, flags, (*Session).subscribe, "pattern [pattern ...]"),
		h.entry("unsubscribe", -1, flags, (*Session).unsubscribe, "[channel ...]"),
		h.entry("punsubscribe", -1, flags, (*Session).unsubscribe, "[pattern ...]"),
		{Name: "publish", Arity: 3, Run: h.publish, Syntax: "channel message"},
		{Name: "pubsub", Arity: -2},
		{Name: "pubsub|channels", Arity: -2, Run: h.listChannels, Syntax: "[pattern]"},
		{Name: "pubsub|numsub", Arity: -2, Run: h.countSubscribers, Syntax: "[channel ...]"},
		{Name: "pubsub|numpat", Arity: 2, Run: h.countPatterns},
	}}
}

// topics returns the channels or the patterns, whichever the command is about.
func (s *Session) topics(c *command.Call) (*names, audience) {
	if c.Command.Name[0] == 'p' {
		return &s.patterns, s.host.patterns
	}
	return &s.channels, s.host.channels
}

func (s *Session) subscribe(c *command.Call) error {
	if s.subscriptions()+c.Left() > MaxSubscriptions {
		return command.Errorf("ERR a client may have %d subscriptions", MaxSubscriptions)
	}
	own, all := s.topics(c)
	if *own == nil {
		*own = names{}
	}
	for _, name := range c.Rest() {
		name = strings.Clone(name)
		(*own)[name] = struct{}{}
		all.add(name, s)
		s.confirm(c, func() { c.Out.Bulk(name) })
	}
	return nil
}

func (s *Session) unsubscribe(c *command.Call) error {
	own, all := s.topics(c)
	leaving := c.Rest()
	if len(leaving) == 0 {
		leaving = slices.Sorted(maps.Keys(*own))
	}
	if len(leaving) == 0 {
		s.confirm(c, c.Out.Null)
	}
	for _, name := range leaving {
		delete(*own, name)
		all.remove(name, s)
		s.confirm(c, func() { c.Out.Bulk(name) })
	}
	return nil
}

func (s *Session) confirm(c *command.Call, writeName func()) {
	c.Out.Push(3)
	c.Out.Bulk(c.Command.Name)
	writeName()
	c.Out.Int(s.subscriptions())
}

func (s *Session) unsubscribeAll() {
	for name := range s.channels {
		s.host.channels.remove(name, s)
	}
	for name := range s.patterns {
		s.host.patterns.remove(name, s)
	}
	s.subscriber = subscriber{}
}

// publish delivers when the step ends, since a script may yet be rolled back, and
// the client may itself be a subscriber that is in the middle of a reply.
func (h *Host) publish(c *command.Call) error {
	channel, message := c.Next(), c.Next()
	receivers := h.deliver(c, h.channels[channel], "message", channel, message)
	for pattern, sessions := range h.patterns {
		if glob.Match(pattern, channel) {
			receivers += h.deliver(c, sessions, "pmessage", pattern, channel, message)
		}
	}
	c.Out.Int(receivers)
	return nil
}

func (h *Host) deliver(c *command.Call, sessions map[*Session]struct{}, message ...string) int {
	if len(sessions) == 0 {
		return 0
	}
	n, encoded := len(message), resp.Encode(message...)
	c.Defer(func(t engine.Ticket) {
		for s := range sessions {
			s.push(t, n, encoded)
		}
	})
	return len(sessions)
}

func (h *Host) listChannels(c *command.Call) error {
	pattern := "*"
	if c.More() {
		pattern = c.Next()
	}
	if c.More() {
		return command.Errorf("ERR unknown subcommand or wrong number of arguments for '%.128s'. Try PUBSUB HELP.", c.Words[1])
	}
	c.Out.Bulks(slices.DeleteFunc(slices.Sorted(maps.Keys(h.channels)), func(name string) bool { return !glob.Match(pattern, name) })...)
	return nil
}

func (h *Host) countSubscribers(c *command.Call) error {
	c.Out.Array(2 * c.Left())
	for _, channel := range c.Rest() {
		c.Out.Bulk(channel)
		c.Out.Int(len(h.channels[channel]))
	}
	return nil
}

func (h *Host) countPatterns(c *command.Call) error {
	c.Out.Int(len(h.patterns))
	return nil
}
