package session

import (
	"strings"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// A Session is one client. Its connection drives it through turns of the engine:
// Begin, then Run for as long as it is Ready, then End.
type Session struct {
	host *Host
	link Link
	out  resp.Writer

	db      int
	guest   bool // has yet to give the password
	closing bool
	// unreadMessages is at least the bytes of messages among all that is unread.
	unreadMessages int

	blocking
	searching
	transaction
	subscriber
	cache

	id                    int64
	addr, laddr           string
	name, library, libVer string
	opened, active        time.Time
	lastCommand           *command.Command
}

// Begin starts the session's share of a turn.
func (s *Session) Begin(t *engine.Turn) {
	s.host.turn, s.host.current = t, s
	_ = t.Select(s.db) // it came from Selected
	now := time.Now()
	if !s.Blocked() {
		s.active = now
	} else if !s.deadline.IsZero() && !now.Before(s.deadline) {
		s.unblock(nil)
	}
	s.resumeSearch()
}

// Ready reports whether the session can run a command.
func (s *Session) Ready() bool { return !s.Blocked() && s.scouted == nil && !s.closing }

// Guest reports whether the client has yet to give the password.
func (s *Session) Guest() bool { return s.guest }

// Closing reports whether the connection should close once its replies are written.
func (s *Session) Closing() bool { return s.closing }

// Replied returns the size of the replies that End will send.
func (s *Session) Replied() int { return len(s.out.Buf) }

// Run runs a command as one atomic step.
func (s *Session) Run(words []string) {
	h := s.host
	cmd, err := h.env.Table.Find(words)
	if s.lastCommand = cmd; err == nil {
		err = s.admit(cmd)
	}
	switch {
	case err != nil:
		s.refuse(cmd, err)
	case s.inMulti && cmd.Flags&command.NoQueue == 0:
		s.enqueue(cmd, words)
	case cmd.Flags&command.Searches != 0:
		s.search(cmd, words)
	default:
		if wait := s.call(&h.turn.Tx, cmd, words); wait != nil {
			s.block(cmd, words, wait)
		}
		s.db = h.turn.Selected()
	}
	if s.caching && !s.inMulti && s.scouted == nil && cmd != nil && cmd.Name != "client|caching" {
		s.caching = false
	}
	h.env.EndStep(h.turn.Step())
}

func (s *Session) call(tx *engine.Tx, cmd *command.Command, words []string) *command.Wait {
	c := &s.host.call
	c.Tx, c.Out, c.OnRead = tx, &s.out, s.onRead()
	wait := c.Run(cmd, words)
	c.Words = nil // they may pin a large buffer
	return wait
}

func (s *Session) admit(cmd *command.Command) error {
	switch {
	case s.guest && cmd.Flags&command.NoAuth == 0:
		return command.Error("NOAUTH Authentication required.")
	case s.listening() && cmd.Flags&command.Listening == 0:
		return command.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", cmd.Name)
	}
	return nil
}

// Fail answers input that cannot be parsed, and has the connection close.
func (s *Session) Fail(err error) {
	s.out.Error(command.ErrorText(err))
	s.closing = true
}

// End sends the replies so far.
func (s *Session) End() { s.link.Send(&s.out, s.host.turn.Step()) }

// Release gives up the memory that an idle session holds.
func (s *Session) Release() {
	if len(s.out.Buf) == 0 {
		s.out.Buf = nil
	}
	s.host.resetCall() // its scratch space may point into the connection's input
}

// Close lets go of all that the session holds. It may be called again.
func (s *Session) Close(t *engine.Turn) {
	s.host.turn = t
	if s.withdraw(); s.recall != nil {
		s.recall()
	}
	s.forget()
	s.closing = true
	delete(s.host.sessions, s.id)
}

// forget ends the session's transaction, subscriptions and tracking.
func (s *Session) forget() {
	s.discard()
	s.unsubscribeAll()
	s.stopTracking()
}

// push sends a message between two replies. Its n parts are encoded already, in a form
// that both protocols share.
func (s *Session) push(t engine.Ticket, n int, parts []byte) {
	switch s.unreadMessages = min(s.unreadMessages, s.link.Unread()); {
	case s.closing:
	case s.unreadMessages > MaxUnreadMessages:
		s.host.config.Logger.Warn("dropping a client that does not read its messages", "addr", s.addr, "unread", s.unreadMessages)
		s.host.dropped++
		s.closing = true
		s.link.Abort()
	default:
		start := len(s.out.Buf)
		s.out.Push(n)
		s.out.Buf = append(s.out.Buf, parts...)
		s.unreadMessages += len(s.out.Buf) - start
		s.link.Send(&s.out, t)
		s.link.Flush()
	}
}

// keep copies words that must outlive their command.
func keep(words []string) []string {
	kept, all := make([]string, len(words)), strings.Join(words, " ")
	if len(words) == 1 {
		all = strings.Clone(all) // Join has not copied it
	}
	for i, word := range words {
		kept[i], all = all[:len(word)], all[min(len(word)+1, len(all)):]
	}
	return kept
}
