package command

import (
	"cmp"
	"errors"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

var keysBeforeTimeout = KeySpec{First: 1, Last: -2, Step: 1}

var listCommands = Group{"list", "Lists", []Command{
	{"lpush", -3, Write, OneKey, push(queue.Front, queue.Always), "key element [element ...]", "LPush"},
	{"rpush", -3, Write, OneKey, push(queue.Back, queue.Always), "key element [element ...]", "RPush"},
	{"lpushx", -3, Write, OneKey, push(queue.Front, queue.KeyExists), "key element [element ...]", "Push"},
	{"rpushx", -3, Write, OneKey, push(queue.Back, queue.KeyExists), "key element [element ...]", "Push"},
	{"lpop", -2, Write, OneKey, pop(queue.Front), "key [count]", "LPop PopN"},
	{"rpop", -2, Write, OneKey, pop(queue.Back), "key [count]", "RPop PopN"},
	{"lmpop", -4, Write, KeySpec{Counted: 1}, lists.multiPop, "numkeys key [key ...] LEFT|RIGHT [COUNT count]", "PopN"},
	{"lmove", 5, Write, TwoKeys, lmove, "source destination LEFT|RIGHT LEFT|RIGHT", "Move"},
	{"rpoplpush", 3, Write, TwoKeys, rpoplpush, "source destination", "Move"},
	{"blpop", -3, Write | Blocking, keysBeforeTimeout, lists.blockingPop(queue.Front), "key [key ...] timeout", "queue.PopAny"},
	{"brpop", -3, Write | Blocking, keysBeforeTimeout, lists.blockingPop(queue.Back), "key [key ...] timeout", "queue.PopAny"},
	{"blmpop", -5, Write | Blocking, KeySpec{Counted: 2}, lists.multiPop, "timeout numkeys key [key ...] LEFT|RIGHT [COUNT count]", "queue.PopAny"},
	{"blmove", 6, Write | Blocking, TwoKeys, lmove, "source destination LEFT|RIGHT LEFT|RIGHT timeout", "queue.Queue.MoveWait"},
	{"brpoplpush", 4, Write | Blocking, TwoKeys, rpoplpush, "source destination timeout", "queue.Queue.MoveWait"},
	{"llen", 2, Read, OneKey, llen, "key", "LLen"},
	{"lrange", 4, Read, OneKey, lrange, "key start stop", "LRange"},
	{"lindex", 3, Read, OneKey, lindex, "key index", "LIndex"},
	{"lpos", -3, Read | Searches, OneKey, lpos, "key element [RANK rank] [COUNT count] [MAXLEN len]", "LPos"},
	{"lset", 4, Write, OneKey, lset, "key index element", "LSet"},
	{"linsert", 5, Write | Searches, OneKey, linsert, "key BEFORE|AFTER pivot element", "LInsert"},
	{"lrem", 4, Write | Searches, OneKey, lrem, "key count element", "LRem"},
	{"ltrim", 4, Write, OneKey, ltrim, "key start stop", "LTrim"},
}}

func push(end queue.End, cond queue.Cond) func(*Call) error {
	return func(c *Call) error {
		pushed, err := c.Tx.Push(queue.Target{Key: c.Next(), End: end}, cond, c.Rest()...)
		return c.integer(pushed.Len, err)
	}
}

func pop(end queue.End) func(*Call) error {
	return func(c *Call) error {
		from, n, write, none := queue.Source{Key: c.Next(), End: end}, 1, c.elements, c.Out.Null
		if c.Left() > 1 {
			return c.WrongArity()
		}
		if c.More() {
			if n, write, none = c.AtLeast(0, errNegative), c.view, c.Out.NullArray; c.Err != nil {
				return c.Err
			}
		}
		err := c.Tx.PopView(from, n, write)
		if errors.Is(err, queue.ErrEmpty) {
			none()
			return nil
		}
		return err
	}
}

var lists = popper{
	kind: engine.List,
	ends: []string{"left", "right"},
	one: func(c *Call, from queue.Source) error {
		return c.Tx.PopView(from, 1, func(view engine.View) error {
			c.Out.Array(2)
			c.Out.Bulk(from.Key)
			return c.elements(view)
		})
	},
	many: func(c *Call, from queue.Source, n int) error {
		return c.Tx.PopView(from, n, func(view engine.View) error {
			c.Out.Array(2)
			c.Out.Bulk(from.Key)
			return c.view(view)
		})
	},
}

func lmove(c *Call) error {
	from, to := queue.Source{Key: c.Next()}, queue.Target{Key: c.Next()}
	from.End, to.End = queue.End(c.OneOf(lists.ends...)), queue.End(c.OneOf(lists.ends...))
	return move(c, from, to)
}

func rpoplpush(c *Call) error {
	return move(c, queue.Source{Key: c.Next(), End: queue.Back}, queue.Target{Key: c.Next(), End: queue.Front})
}

func move(c *Call, from queue.Source, to queue.Target) error {
	var timeout time.Duration
	blocking := c.Command.Flags&Blocking != 0
	if blocking {
		timeout = c.Timeout()
	}
	if c.Err != nil {
		return c.Err
	}
	moved, err := c.Tx.Move(from, to)
	switch {
	case !errors.Is(err, queue.ErrEmpty):
		return c.bulk(moved.Value, err)
	case blocking && c.MayBlock:
		return c.Block(timeout, engine.Element(from.Key, engine.List))
	}
	c.Out.Null()
	return nil
}

func llen(c *Call) error { return c.integer(c.Tx.LLen(c.Next())) }

func lrange(c *Call) error {
	key, start, stop := c.Next(), c.Int(), c.Int()
	if c.Err != nil {
		return c.Err
	}
	view, err := c.Tx.LView(key, start, stop)
	return cmp.Or(err, c.view(view))
}

func lindex(c *Call) error {
	key, i := c.Next(), c.Int()
	value, err := c.Tx.LIndex(key, i)
	switch {
	case errors.Is(err, engine.ErrNoKey):
		c.Out.Null()
		return nil
	case errors.Is(err, engine.ErrOutOfRange):
		c.Out.Null()
		return c.Err
	}
	return c.bulk(value, cmp.Or(err, c.Err))
}

func lset(c *Call) error {
	key, i, value := c.Next(), c.Int(), c.Next()
	if c.Err != nil {
		_, err := c.Tx.LIndex(key, 0) // Redis looks at the key first
		return cmp.Or(err, c.Err)
	}
	return c.ok(c.Tx.LSet(key, i, value))
}

func lpos(c *Call) error {
	key, value := c.Next(), c.Next()
	how, rank, counted := engine.Search{Count: 1}, 1, false
	for c.More() {
		switch {
		case c.Option("rank", 1):
			rank = c.signed()
			c.Require(rank != 0, Error("ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use negative to start from the end of the list"))
		case c.Option("count", 1):
			how.Count, counted = c.AtLeast(0, Error("ERR COUNT can't be negative")), true
		case c.Option("maxlen", 1):
			how.MaxLen = c.AtLeast(0, Error("ERR MAXLEN can't be negative"))
		default:
			c.Fail(ErrSyntax)
		}
	}
	if c.Err != nil {
		return c.Err
	}
	if how.Skip = max(rank, -rank) - 1; rank < 0 {
		how.From = queue.Back
	}
	found, err := c.Tx.LPos(key, value, how)
	switch {
	case counted:
		return cmp.Or(err, array(c, found, c.index))
	case len(found) == 0:
		found = []int{-1}
	}
	return cmp.Or(err, c.index(found[0]))
}

// index writes a position, or null for -1.
func (c *Call) index(i int) error {
	if i < 0 {
		c.Out.Null()
	} else {
		c.Out.Int(i)
	}
	return nil
}

func linsert(c *Call) error {
	key, side := c.Next(), queue.End(c.OneOf("before", "after"))
	if c.Err != nil {
		return c.Err
	}
	return c.integer(c.Tx.LInsert(key, side, c.Next(), c.Next()))
}

func lrem(c *Call) error {
	key, count := c.Next(), c.signed()
	if c.Err != nil {
		return c.Err
	}
	return c.integer(c.Tx.LRem(key, c.Next(), count))
}

func ltrim(c *Call) error {
	key, start, stop := c.Next(), c.Int(), c.Int()
	if c.Err != nil {
		return c.Err
	}
	return c.ok(c.Tx.LTrim(key, start, stop))
}
