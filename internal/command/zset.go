package command

import (
	"cmp"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

var (
	countedKeys      = KeySpec{Counted: 1}
	destAndCounted   = KeySpec{First: 1, Last: 1, Step: 1, Counted: 2}
	combineSyntax    = "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE SUM|MIN|MAX|COUNT]"
	limitSyntax      = " [LIMIT offset count]"
	withScoresSyntax = " [WITHSCORES]"
)

var sortedSetCommands = Group{"sorted-set", "Sorted sets", []Command{
	{"zadd", -4, Write, OneKey, zadd(false), "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]", "ZAdd ZAddIf ZIncrByIf"},
	{"zincrby", 4, Write, OneKey, zadd(true), "key increment member", "ZIncrBy"},
	{"zrem", -3, Write, OneKey, zrem, "key member [member ...]", "ZRem"},
	{"zpopmin", -2, Write, OneKey, zpop(queue.Front), "key [count]", "ZPop ZPopN"},
	{"zpopmax", -2, Write, OneKey, zpop(queue.Back), "key [count]", "ZPop ZPopN"},
	{"zmpop", -4, Write, countedKeys, sortedSets.multiPop, "numkeys key [key ...] MIN|MAX [COUNT count]", "ZPopN"},
	{"bzpopmin", -3, Write | Blocking, keysBeforeTimeout, sortedSets.blockingPop(queue.Front), "key [key ...] timeout", "queue.PopAny"},
	{"bzpopmax", -3, Write | Blocking, keysBeforeTimeout, sortedSets.blockingPop(queue.Back), "key [key ...] timeout", "queue.Store.PopWait"},
	{"bzmpop", -5, Write | Blocking, KeySpec{Counted: 2}, sortedSets.multiPop, "timeout numkeys key [key ...] MIN|MAX [COUNT count]", "queue.PopAny"},
	{"zcard", 2, Read, OneKey, zcard, "key", "ZCard"},
	{"zscore", 3, Read, OneKey, zscore, "key member", "ZScore"},
	{"zmscore", -3, Read, OneKey, zmscore, "key member [member ...]", "ZScore"},
	{"zrank", -3, Read, OneKey, zrank(queue.Front), "key member [WITHSCORE]", "ZRank"},
	{"zrevrank", -3, Read, OneKey, zrank(queue.Back), "key member [WITHSCORE]", "ZRank ZCard"},
	{"zrandmember", -2, Read, OneKey, zrandmember, "key [count [WITHSCORES]]", "ZRandMember"},
	{"zscan", -3, Read, OneKey, zscan, "key cursor [MATCH pattern] [COUNT count]", "ZScan"},
	{"zcount", 4, Read, OneKey, spanned(byScore, (*engine.Tx).ZCount), "key min max", "ZCount"},
	{"zlexcount", 4, Read, OneKey, spanned(byLex, (*engine.Tx).ZCount), "key min max", "ZCount"},
	{"zremrangebyrank", 4, Write, OneKey, spanned(byRank, (*engine.Tx).ZRemRange), "key start stop", "ZRemRange"},
	{"zremrangebyscore", 4, Write, OneKey, spanned(byScore, (*engine.Tx).ZRemRange), "key min max", "ZRemRange"},
	{"zremrangebylex", 4, Write, OneKey, spanned(byLex, (*engine.Tx).ZRemRange), "key min max", "ZRemRange"},
	{"zrange", -4, Read, OneKey, ranger{open: true}.run, "key start stop [BYSCORE|BYLEX] [REV]" + limitSyntax + withScoresSyntax, "ZRange"},
	{"zrangestore", -5, Write, TwoKeys, ranger{open: true, store: true}.run, "destination source start stop [BYSCORE|BYLEX] [REV]" + limitSyntax, "ZRange ZStore"},
	{"zrevrange", -4, Read, OneKey, ranger{reverse: true}.run, "key start stop" + withScoresSyntax, "ZRange"},
	{"zrangebyscore", -4, Read, OneKey, ranger{by: byScore}.run, "key min max" + withScoresSyntax + limitSyntax, "ZRange"},
	{"zrevrangebyscore", -4, Read, OneKey, ranger{by: byScore, reverse: true}.run, "key max min" + withScoresSyntax + limitSyntax, "ZRange"},
	{"zrangebylex", -4, Read, OneKey, ranger{by: byLex}.run, "key min max" + limitSyntax, "ZRange"},
	{"zrevrangebylex", -4, Read, OneKey, ranger{by: byLex, reverse: true}.run, "key max min" + limitSyntax, "ZRange"},
	{"zunion", -3, Read, countedKeys, zcombine(engine.Union), combineSyntax + withScoresSyntax, "ZCombine"},
	{"zinter", -3, Read, countedKeys, zcombine(engine.Intersection), combineSyntax + withScoresSyntax, "ZCombine"},
	{"zdiff", -3, Read, countedKeys, zcombine(engine.Difference), "numkeys key [key ...]" + withScoresSyntax, "ZCombine"},
	{"zunionstore", -4, Write, destAndCounted, zcombine(engine.Union), "destination " + combineSyntax, "ZCombine ZStore"},
	{"zinterstore", -4, Write, destAndCounted, zcombine(engine.Intersection), "destination " + combineSyntax, "ZCombine ZStore"},
	{"zdiffstore", -4, Write, destAndCounted, zcombine(engine.Difference), "destination numkeys key [key ...]", "ZCombine ZStore"},
	{"zintercard", -3, Read, countedKeys, zintercard, "numkeys key [key ...] [LIMIT limit]", "ZInterCard"},
}}

// when reads one of NX, XX, GT and LT, or returns 0.
func (c *Call) when() engine.When {
	switch {
	case c.Flag("nx"):
		return engine.IfMissing
	case c.Flag("xx"):
		return engine.IfPresent
	case c.Flag("gt"):
		return engine.IfGreater
	case c.Flag("lt"):
		return engine.IfLess
	}
	return 0
}

func both(when, a, b engine.When) bool { return when&a != 0 && when&b != 0 }

// scoredItems reads the rest of the words as scores and members, into buf if they fit.
func (c *Call) scoredItems(buf []queue.Item) []queue.Item {
	for c.More() {
		score := c.Float(errNotFloat)
		buf = append(buf, queue.Item{Value: c.Next(), Score: score})
	}
	return buf
}

func zadd(increment bool) func(*Call) error {
	return func(c *Call) error {
		key, incr, countChanged := c.Next(), increment, false
		var when engine.When
		for before := -1; c.Left() != before; {
			before = c.Left()
			when |= c.when()
			countChanged = c.Flag("ch") || countChanged
			incr = c.Flag("incr") || incr
		}
		c.Require(c.Left() > 0 && c.Left()%2 == 0, ErrSyntax)
		c.Require(!both(when, engine.IfMissing, engine.IfPresent), Error("ERR XX and NX options at the same time are not compatible"))
		c.Require(!both(when, engine.IfMissing, engine.IfGreater|engine.IfLess) && !both(when, engine.IfGreater, engine.IfLess),
			Error("ERR GT, LT, and/or NX options at the same time are not compatible"))
		c.Require(!incr || c.Left() == 2, Error("ERR INCR option supports a single increment-element pair"))
		items := c.scoredItems(c.itemBuffer[:0])
		switch {
		case c.Err != nil:
			return c.Err
		case incr:
			return c.scoreOrNull(c.Tx.ZIncrByIf(key, when, items[0].Value, items[0].Score))
		}
		added, updated, err := c.Tx.ZAddIf(key, when, items...)
		if countChanged {
			added += updated
		}
		return c.integer(added, err)
	}
}

func zrem(c *Call) error   { return c.integer(c.Tx.ZRem(c.Next(), c.Rest()...)) }
func zcard(c *Call) error  { return c.integer(c.Tx.ZCard(c.Next())) }
func zscore(c *Call) error { return c.scoreOrNull(c.Tx.ZScore(c.Next(), c.Next())) }

func zmscore(c *Call) error {
	key := c.Next()
	return array(c, c.Rest(), func(member string) error { return c.scoreOrNull(c.Tx.ZScore(key, member)) })
}

func zpop(end queue.End) func(*Call) error {
	return func(c *Call) error {
		from := queue.Source{Key: c.Next(), End: end}
		if !c.More() {
			item, err := c.Tx.ZPop(from)
			if err != nil {
				c.Out.Array(0)
				return instead(err, queue.ErrEmpty, nil)
			}
			return c.nestedItem(item)
		}
		c.Require(c.Left() == 1, ErrSyntax)
		n := c.AtLeast(0, errNegative)
		if c.Err != nil {
			return c.Err
		}
		items, err := c.Tx.ZPopN(from, n)
		return cmp.Or(err, c.items(items, true))
	}
}

var sortedSets = popper{
	kind: engine.SortedSet,
	ends: []string{"min", "max"},
	one: func(c *Call, from queue.Source) error {
		item, err := c.Tx.ZPop(from)
		if err != nil {
			return err
		}
		c.Out.Array(3)
		c.Out.Bulk(from.Key)
		return c.item(item)
	},
	many: func(c *Call, from queue.Source, n int) error {
		items, err := c.Tx.ZPopN(from, n)
		if len(items) == 0 {
			return cmp.Or(err, queue.ErrEmpty)
		}
		c.Out.Array(2)
		c.Out.Bulk(from.Key)
		return array(c, items, c.nestedItem)
	},
}

func zrank(from queue.End) func(*Call) error {
	return func(c *Call) error {
		key, member := c.Next(), c.Next()
		if c.Left() > 1 {
			return c.WrongArity()
		}
		withScore := c.Flag("withscore")
		if err := c.Done(); err != nil {
			return err
		}
		rank, err := c.Tx.ZRank(key, member)
		if rank >= 0 && from == queue.Back {
			var n int
			n, err = c.Tx.ZCard(key)
			rank = n - 1 - rank
		}
		switch {
		case !withScore:
			return cmp.Or(err, c.index(rank))
		case rank < 0:
			c.Out.NullArray()
			return err
		}
		c.Out.Array(2)
		c.Out.Int(rank)
		return cmp.Or(err, c.scoreOrNull(c.Tx.ZScore(key, member)))
	}
}

func zrandmember(c *Call) error {
	return random(c, "withscores", (*engine.Tx).ZRandMember, itemValue, c.item)
}
