package session

import (
	"errors"
	"strings"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/scratch"
	"github.com/fastrq/fastrq-embedded/queue"
)

// transaction is the state of WATCH and MULTI.
type transaction struct {
	inMulti, doomed bool
	queued          []queuedCommand
	queuedBytes     int
	watches         map[trackedKey]*engine.Watch
}

type queuedCommand struct {
	*command.Command
	words []string
}

func (h *Host) transactionCommands() command.Group {
	const control = command.NoScript | command.NoQueue
	watch := h.entry("watch", -2, control, (*Session).watch, "key [key ...]")
	watch.Keys = command.AllKeys
	exec := h.entry("exec", 1, control, (*Session).exec, "")
	exec.Go = "engine.DB.Update"
	return command.Group{Name: "transactions", Title: "Transactions", Commands: []command.Command{
		h.entry("multi", 1, control, (*Session).multi, ""),
		exec,
		h.entry("discard", 1, control, (*Session).discardCommand, ""),
		watch,
		h.entry("unwatch", 1, command.NoScript, (*Session).unwatchCommand, ""),
	}}
}

// refuse answers a command that may not run, or be queued. cmd may be nil.
func (s *Session) refuse(cmd *command.Command, err error) {
	if s.doomed = s.inMulti; cmd != nil && cmd.Name == "exec" {
		err = abortedBy(err)
		s.discard()
	}
	s.out.Error(command.ErrorText(err))
}

func (s *Session) enqueue(cmd *command.Command, words []string) {
	const perWord = 16
	for _, word := range words {
		s.queuedBytes += perWord + len(word)
	}
	switch {
	case len(s.queued) == MaxQueuedCommands || s.queuedBytes > MaxQueuedBytes:
		s.refuse(cmd, command.Errorf("ERR a transaction may hold %d commands and %d bytes", MaxQueuedCommands, MaxQueuedBytes))
		s.queued = nil
		return
	case !s.doomed:
		s.queued = append(s.queued, queuedCommand{cmd, keep(words)})
	}
	s.out.Status("QUEUED")
}

func (s *Session) multi(c *command.Call) error {
	if s.inMulti {
		return command.Error("ERR MULTI calls can not be nested")
	}
	s.inMulti = true
	c.Out.OK()
	return nil
}

func (s *Session) exec(c *command.Call) error {
	if !s.inMulti {
		return command.Error("ERR EXEC without MULTI")
	}
	queued, doomed, outdated := s.queued, s.doomed, s.outdated()
	s.queued = nil
	defer func() { s.queued, s.host.queuedCall = scratch.Emptied(queued, reused), command.Call{} }()
	switch s.discard(); {
	case doomed:
		return command.Error("EXECABORT Transaction discarded because of previous errors.")
	case outdated:
		c.Out.NullArray()
		return nil
	}
	c.Out.Array(len(queued))
	inner := &s.host.queuedCall
	*inner = c.Nested(c.Out)
	return c.Tentatively(func() error {
		for _, q := range queued {
			inner.OnRead = s.onRead() // the command before may have changed it
			// The engine refuses growth only to a step that has yet to write. Going on
			// would remove a job, say, whose copy was refused.
			if inner.Run(q.Command, q.words); errors.Is(inner.Err, queue.ErrMemoryLimit) || errors.Is(inner.Err, queue.ErrDiskFull) {
				_ = c.Tx.Select(s.db) // it came from Selected
				return abortedBy(inner.Err)
			}
		}
		return nil
	})
}

func abortedBy(err error) error {
	return command.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(command.ErrorText(err), "ERR "))
}

func (s *Session) outdated() bool {
	for _, w := range s.watches {
		if s.host.turn.Changed(w) {
			return true
		}
	}
	return false
}

func (s *Session) discardCommand(c *command.Call) error {
	if !s.inMulti {
		return command.Error("ERR DISCARD without MULTI")
	}
	s.discard()
	c.Out.OK()
	return nil
}

func (s *Session) discard() {
	s.unwatch()
	s.transaction = transaction{watches: s.watches}
}

// reused is the most commands or watches whose room is kept for the next transaction.
const reused = 8

func (s *Session) watch(c *command.Call) error {
	switch {
	case s.inMulti:
		return command.Error("ERR WATCH inside MULTI is not allowed")
	case len(s.watches)+c.Left() > MaxWatched:
		return command.Errorf("ERR a client may watch %d keys", MaxWatched)
	case s.watches == nil:
		s.watches = map[trackedKey]*engine.Watch{}
	}
	for _, name := range c.Rest() {
		if key := (trackedKey{s.db, strings.Clone(name)}); s.watches[key] == nil {
			s.watches[key] = s.host.turn.Watch(name, nil)
		}
	}
	c.Out.OK()
	return nil
}

func (s *Session) unwatchCommand(c *command.Call) error {
	s.unwatch()
	c.Out.OK()
	return nil
}

func (s *Session) unwatch() {
	for _, w := range s.watches {
		s.host.turn.Unwatch(w)
	}
	if len(s.watches) > reused {
		s.watches = nil
	}
	clear(s.watches)
}
