package session

import (
	"context"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
)

// searching is the state of a session whose command waits for a long list to be read
// from disk, while other clients go on.
type searching struct {
	scout       engine.Scout
	searchWords []string
	scouted     <-chan struct{} // closed when the scout is back; nil unless it was sent
	recall      context.CancelFunc
}

// Scouted returns nil, or if a command waits for the disk, a channel that is closed
// when a turn can take it further.
func (s *Session) Scouted() <-chan struct{} { return s.scouted }

// search runs a command that may search a list, or else sends its scout.
func (s *Session) search(cmd *command.Command, words []string) {
	tx, start := &s.host.turn.Tx, len(s.out.Buf)
	if !tx.Scouting(&s.scout, func() { s.call(tx, cmd, words) }) {
		s.searching = searching{}
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.out.Buf, s.searchWords, s.scouted, s.recall = s.out.Buf[:start], keep(words), ctx.Done(), cancel
	go func() {
		s.scout.Run(ctx)
		cancel()
		s.link.Wake()
	}()
}

// resumeSearch runs a command again if its scout is back.
func (s *Session) resumeSearch() {
	select {
	case <-s.scouted:
		if s.scouted = nil; !s.closing {
			s.Run(s.searchWords)
		}
	default:
	}
}
