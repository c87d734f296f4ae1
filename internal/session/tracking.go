package session

import (
	"strings"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// A trackingMode says which reads a client wants to be told are out of date.
type trackingMode uint8

const (
	untracked trackingMode = iota
	trackAll
	optIn
	optOut
)

// cache is what the server knows of a client's cache.
type cache struct {
	tracking trackingMode
	caching  bool // CLIENT CACHING has made an exception of the next command
	cached   map[*readers]struct{}
}

type trackedKey struct {
	db   int
	name string
}

// readers is the clients that have read a key since it last changed.
type readers struct {
	key      trackedKey
	watch    *engine.Watch
	sessions map[*Session]struct{}
}

// onRead returns what must be told of the next command's reads, or nil.
func (s *Session) onRead() func(key string) {
	if s.tracking != untracked && s.caching == (s.tracking == optIn) {
		return s.track
	}
	return nil
}

// track notes that the session has read a key.
func (s *Session) track(name string) {
	h := s.host
	r := h.tracked[trackedKey{h.turn.Selected(), name}]
	if r == nil {
		h.makeRoomToTrack()
		r = &readers{key: trackedKey{h.turn.Selected(), strings.Clone(name)}, sessions: map[*Session]struct{}{}}
		r.watch = h.turn.Watch(name, func(t engine.Ticket) {
			delete(h.tracked, r.key)
			r.invalidate(t)
		})
		h.tracked[r.key] = r
	}
	if s.cached == nil {
		s.cached = map[*readers]struct{}{}
	}
	r.sessions[s], s.cached[r] = struct{}{}, struct{}{}
}

func (h *Host) makeRoomToTrack() {
	for _, r := range h.tracked {
		if len(h.tracked) < MaxTracked {
			return
		}
		h.untrack(r)
		h.env.DeferAnyway(r.invalidate)
	}
}

func (h *Host) untrack(r *readers) {
	if h.tracked[r.key] == r {
		h.turn.Unwatch(r.watch)
		delete(h.tracked, r.key)
	}
}

func (r *readers) invalidate(t engine.Ticket) {
	var message resp.Writer
	message.Bulk("invalidate")
	message.Bulks(r.key.name)
	for s := range r.sessions {
		if delete(s.cached, r); s.out.RESP3 {
			s.push(t, 2, message.Buf)
		}
	}
}

func (s *Session) stopTracking() {
	for r := range s.cached {
		if delete(r.sessions, s); len(r.sessions) == 0 {
			s.host.untrack(r)
		}
	}
	s.cache = cache{}
}

func (s *Session) clientTracking(c *command.Call) error {
	on, mode := c.OneOf("off", "on") == 1, trackAll
	for c.More() {
		switch {
		case c.Flag("optin"):
			c.Require(mode != optOut, errBothModes)
			mode = optIn
		case c.Flag("optout"):
			c.Require(mode != optIn, errBothModes)
			mode = optOut
		case c.Flag("bcast"), c.Flag("prefix"), c.Flag("redirect"), c.Flag("noloop"):
			c.Fail(command.Error("ERR fastrq-embedded does not support BCAST, PREFIX, REDIRECT or NOLOOP"))
		default:
			c.Fail(command.ErrSyntax)
		}
	}
	switch {
	case c.Err != nil:
		return c.Err
	case !on:
		s.stopTracking()
	case !s.out.RESP3:
		return command.Error("ERR tracking needs RESP3: send HELLO 3 first")
	case mode == optIn && s.tracking == optOut, mode == optOut && s.tracking == optIn:
		return command.Error("ERR You can't switch OPTIN/OPTOUT mode before disabling tracking for this client, and then re-enabling it with a different mode.")
	default:
		s.tracking = mode
	}
	c.Out.OK()
	return nil
}

const errBothModes = command.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")

func (s *Session) clientCaching(c *command.Call) error {
	c.Require(s.tracking != untracked, command.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled"))
	if c.OneOf("no", "yes") == 1 {
		c.Require(s.tracking == optIn, command.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode."))
	} else {
		c.Require(s.tracking == optOut, command.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode."))
	}
	if c.Err == nil {
		s.caching = true
	}
	c.Out.OK()
	return c.Err
}
