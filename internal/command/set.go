package command

import "github.com/fastrq/fastrq-embedded/engine"

var setCommands = Group{"set", "Sets", []Command{
	{"sadd", -3, Write, OneKey, sadd, "key member [member ...]", "SAdd"},
	{"srem", -3, Write, OneKey, srem, "key member [member ...]", "SRem"},
	{"scard", 2, Read, OneKey, scard, "key", "SCard"},
	{"sismember", 3, Read, OneKey, sismember, "key member", "SIsMember"},
	{"smismember", -3, Read, OneKey, smismember, "key member [member ...]", "SIsMember"},
	{"smembers", 2, Read, OneKey, smembers, "key", "SMembers"},
	{"smove", 4, Write, TwoKeys, smove, "source destination member", "SMove"},
	{"spop", -2, Write, OneKey, spop, "key [count]", "SPop"},
	{"srandmember", -2, Read, OneKey, srandmember, "key [count]", "SRandMember"},
	{"sscan", -3, Read, OneKey, sscan, "key cursor [MATCH pattern] [COUNT count]", "SScan"},
	{"sunion", -2, Read, AllKeys, scombine(engine.Union), "key [key ...]", "SCombine"},
	{"sinter", -2, Read, AllKeys, scombine(engine.Intersection), "key [key ...]", "SCombine"},
	{"sdiff", -2, Read, AllKeys, scombine(engine.Difference), "key [key ...]", "SCombine"},
	{"sunionstore", -3, Write, AllKeys, sstore(engine.Union), "destination key [key ...]", "SCombine SStore"},
	{"sinterstore", -3, Write, AllKeys, sstore(engine.Intersection), "destination key [key ...]", "SCombine SStore"},
	{"sdiffstore", -3, Write, AllKeys, sstore(engine.Difference), "destination key [key ...]", "SCombine SStore"},
	{"sintercard", -3, Read, countedKeys, sintercard, "numkeys key [key ...] [LIMIT limit]", "SInterCard"},
}}

func sadd(c *Call) error        { return c.integer(c.Tx.SAdd(c.Next(), c.Rest()...)) }
func srem(c *Call) error        { return c.integer(c.Tx.SRem(c.Next(), c.Rest()...)) }
func scard(c *Call) error       { return c.integer(c.Tx.SCard(c.Next())) }
func sismember(c *Call) error   { return c.bit(c.Tx.SIsMember(c.Next(), c.Next())) }
func smembers(c *Call) error    { return c.members(c.Tx.SMembers(c.Next())) }
func smove(c *Call) error       { return c.bit(c.Tx.SMove(c.Next(), c.Next(), c.Next())) }
func srandmember(c *Call) error { return random(c, "", (*engine.Tx).SRandMember, itself, nil) }

func smismember(c *Call) error {
	key := c.Next()
	return array(c, c.Rest(), func(member string) error { return c.bit(c.Tx.SIsMember(key, member)) })
}

func spop(c *Call) error {
	key := c.Next()
	if !c.More() {
		return c.first(c.Tx.SPop(key, 1))
	}
	c.Require(c.Left() == 1, ErrSyntax)
	n := c.AtLeast(0, errNegative)
	if c.Err != nil {
		return c.Err
	}
	return c.members(c.Tx.SPop(key, n))
}

func (c *Call) first(members []string, err error) error {
	if len(members) == 0 {
		c.Out.Null()
		return err
	}
	return c.bulk(members[0], err)
}

func scombine(op engine.SetOp) func(*Call) error {
	return func(c *Call) error { return c.members(c.Tx.SCombine(op, c.Rest()...)) }
}

func sstore(op engine.SetOp) func(*Call) error {
	return func(c *Call) error {
		destination := c.Next()
		members, err := c.Tx.SCombine(op, c.Rest()...)
		if err != nil {
			return err
		}
		return c.integer(c.Tx.SStore(destination, members))
	}
}

func sintercard(c *Call) error {
	n := c.AtLeast(1, errNumKeys)
	c.Require(n <= c.Left(), Error("ERR Number of keys can't be greater than number of args"))
	keys, limit := c.Take(n), c.cardLimit()
	if c.Err != nil {
		return c.Err
	}
	return c.integer(c.Tx.SInterCard(limit, keys...))
}
