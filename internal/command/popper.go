package command

import (
	"errors"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A popper has the commands that pop from the first of several keys that has an
// element, for lists or for sorted sets.
type popper struct {
	kind engine.Kind
	ends []string // the keywords for the front and the back
	// These pop and reply, or return queue.ErrEmpty with nothing written.
	one  func(c *Call, from queue.Source) error
	many func(c *Call, from queue.Source, n int) error
}

// blockingPop is BLPOP and its kin.
func (p *popper) blockingPop(end queue.End) func(*Call) error {
	return func(c *Call) error {
		keys, timeout := c.Take(c.Left()-1), c.Timeout()
		return p.first(c, keys, timeout, func(key string) error { return p.one(c, queue.Source{Key: key, End: end}) })
	}
}

// multiPop is LMPOP and its kin.
func (p *popper) multiPop(c *Call) error {
	blocking := c.Command.Flags&Blocking != 0
	seconds := "0"
	if blocking {
		seconds = c.Next()
	}
	keys := c.Take(c.AtLeast(1, errNumKeys))
	end, n := queue.End(c.OneOf(p.ends...)), 1
	if c.Option("count", 1) {
		n = c.AtLeast(1, Error("ERR count should be greater than 0"))
	}
	c.Require(c.Left() == 0, ErrSyntax)
	return p.first(c, keys, c.timeoutIn(seconds), func(key string) error { return p.many(c, queue.Source{Key: key, End: end}, n) })
}

func (p *popper) first(c *Call, keys []string, timeout time.Duration, pop func(key string) error) error {
	if c.Err != nil {
		return c.Err
	}
	for _, key := range keys {
		if err := pop(key); !errors.Is(err, queue.ErrEmpty) {
			return err
		}
	}
	if c.Command.Flags&Blocking == 0 {
		c.Out.NullArray()
		return nil
	}
	needs := make([]engine.Need, len(keys))
	for i, key := range keys {
		needs[i] = engine.Element(key, p.kind)
	}
	return c.Block(timeout, needs...)
}
