package command

import (
	"cmp"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

const pushOptions = "key [NX|XX|ABSENT] [CAP n|OVERFLOW n] ITEMS "

var fastrqCommands = Group{"module", "Capped and conditional pushes", []Command{
	{"fq.lpush", -4, Write | Searches, OneKey, fqPush(queue.Front), pushOptions + "element [element ...]", "Push"},
	{"fq.rpush", -4, Write | Searches, OneKey, fqPush(queue.Back), pushOptions + "element [element ...]", "Push"},
	{"fq.zadd", -5, Write, OneKey, fqZAdd, pushOptions + "score member [score member ...]", "ZPush"},
	{"fq.indexof", -3, Read | Searches, OneKey, fqIndexOf, "key element [element ...]", "IndexOf ZIndexOf"},
}}

// pushOptions reads the words before the items.
func (c *Call) pushOptions() (to queue.Target, cond queue.Cond) {
	const errLimit = Error("ERR CAP and OVERFLOW take an integer of at least 1")
	to.Key = c.Next()
	for c.Err == nil && !c.Option("items", 1) {
		switch unconditional, unbounded := cond == queue.Always, to.Limit.Policy == queue.Unbounded; {
		case unconditional && c.Flag("nx"):
			cond = queue.KeyMissing
		case unconditional && c.Flag("xx"):
			cond = queue.KeyExists
		case unconditional && c.Flag("absent"):
			cond = queue.Absent
		case unbounded && c.Option("cap", 1):
			to.Limit = queue.Cap(c.AtLeast(1, errLimit))
		case unbounded && c.Option("overflow", 1):
			to.Limit = queue.Overflow(c.AtLeast(1, errLimit))
		default:
			c.Fail(ErrSyntax)
		}
	}
	return to, cond
}

func pushed[T any](c *Call, p queue.Pushed[T], write func(T) error) error {
	c.Out.Array(3)
	c.Out.Int(p.Len)
	c.Out.Bit(p.Accepted)
	return array(c, p.Evicted, write)
}

func fqPush(end queue.End) func(*Call) error {
	return func(c *Call) error {
		to, cond := c.pushOptions()
		if to.End = end; c.Err != nil {
			return c.Err
		}
		p, err := c.Tx.Push(to, cond, c.Rest()...)
		return cmp.Or(err, pushed(c, p, c.element))
	}
}

func fqZAdd(c *Call) error {
	to, cond := c.pushOptions()
	items := c.scoredItems(c.itemBuffer[:0])
	if c.Err != nil {
		return c.Err
	}
	p, err := c.Tx.ZPush(to, cond, items...)
	return cmp.Or(err, pushed(c, p, c.nestedItem))
}

func fqIndexOf(c *Call) error {
	key, indexOf := c.Next(), c.Tx.IndexOf
	if info, _ := c.Tx.Stat(key); info.Kind == engine.SortedSet {
		indexOf = c.Tx.ZIndexOf
	}
	indexes, err := indexOf(key, c.Rest()...)
	return cmp.Or(err, array(c, indexes, c.index))
}
