package session

import (
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
)

// blocking is the state of a session whose command waits.
type blocking struct {
	waiter   *engine.Waiter
	deadline time.Time // zero for none
}

// Blocked reports whether a command is waiting.
func (s *Session) Blocked() bool { return s.waiter != nil }

// Deadline returns when the connection must take a turn for a wait to time out,
// or zero.
func (s *Session) Deadline() time.Time { return s.deadline }

// block has a command that found nothing run again whenever it might find something.
func (s *Session) block(cmd *command.Command, words []string, wait *command.Wait) {
	words = keep(words)
	retry := func(tx *engine.Tx) []engine.Need {
		// An element popped for a client that has hung up, or is being dropped,
		// would be lost. Its connection may not have noticed yet.
		if s.closing || s.link.Gone() {
			s.closing = true
			return nil
		}
		if wait := s.call(tx, cmd, words); wait != nil {
			return wait.Needs
		}
		return nil
	}
	s.waiter = s.host.turn.Block(wait.Needs, retry, s.wake)
	if wait.Timeout > 0 {
		s.deadline = time.Now().Add(wait.Timeout)
	}
}

// wake sends the reply of a command that has stopped waiting.
func (s *Session) wake(t engine.Ticket) {
	s.blocking = blocking{}
	s.link.Send(&s.out, t)
	s.link.Wake()
}

// TimeOut ends a wait early, as if its time were up.
func (s *Session) TimeOut() { s.unblock(nil) }

// unblock ends a wait with err, or with the reply for a timeout if that is nil. It
// reports whether there was a wait.
func (s *Session) unblock(err error) bool {
	if !s.Blocked() {
		return false
	}
	if s.withdraw(); err != nil {
		s.out.Error(command.ErrorText(err))
	} else {
		s.out.NullArray()
	}
	return true
}

func (s *Session) withdraw() {
	if s.Blocked() {
		s.host.turn.Withdraw(s.waiter)
		s.blocking = blocking{}
	}
}
