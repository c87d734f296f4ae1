package command

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
)

const expireOptions = " [NX|XX|GT|LT]"

var keyCommands = Group{"generic", "Keys", []Command{
	{"del", -2, Write, AllKeys, del, "key [key ...]", "Del"},
	{"unlink", -2, Write, AllKeys, del, "key [key ...]", "Del"},
	{"exists", -2, Read, AllKeys, exists, "key [key ...]", "Exists"},
	{"touch", -2, Read, AllKeys, exists, "key [key ...]", "Exists"},
	{"type", 2, Read, OneKey, typeOf, "key", "Stat"},
	{"rename", 3, Write, TwoKeys, rename, "key newkey", "Rename"},
	{"renamenx", 3, Write, TwoKeys, renamenx, "key newkey", "RenameNX"},
	{"copy", -3, Write, TwoKeys, copyKey, "source destination [DB index] [REPLACE]", "Copy CopyTo"},
	{"keys", 2, Read, NoKeys, keys, "pattern", "Keys"},
	{"scan", -2, Read, NoKeys, scan, "cursor [MATCH pattern] [COUNT count] [TYPE type]", "Scan"},
	{"randomkey", 1, Read, NoKeys, randomkey, "", "RandomKey"},
	{"expire", -3, Write, OneKey, inSeconds.expire, "key seconds" + expireOptions, "Expire ExpireAtIf"},
	{"pexpire", -3, Write, OneKey, inMillis.expire, "key milliseconds" + expireOptions, "Expire ExpireAtIf"},
	{"expireat", -3, Write, OneKey, atSeconds.expire, "key unix-seconds" + expireOptions, "ExpireAt ExpireAtIf"},
	{"pexpireat", -3, Write, OneKey, atMillis.expire, "key unix-milliseconds" + expireOptions, "ExpireAt ExpireAtIf"},
	{"ttl", 2, Read, OneKey, inSeconds.report, "key", "TTL"},
	{"pttl", 2, Read, OneKey, inMillis.report, "key", "TTL"},
	{"expiretime", 2, Read, OneKey, atSeconds.report, "key", "Stat"},
	{"pexpiretime", 2, Read, OneKey, atMillis.report, "key", "Stat"},
	{"persist", 2, Write, OneKey, persist, "key", "Persist"},
	{"select", 2, 0, NoKeys, selectDB, "index", "Select"},
	{"dbsize", 1, Read, NoKeys, dbsize, "", "DBSize"},
	{"flushdb", -1, Write, NoKeys, flush((*engine.Tx).FlushDB), "[ASYNC|SYNC]", "FlushDB"},
	{"flushall", -1, Write, NoKeys, flush((*engine.Tx).FlushAll), "[ASYNC|SYNC]", "FlushAll"},
	{"time", 1, 0, NoKeys, now, "", "Now"},
	{"memory", -2, 0, NoKeys, nil, "", ""},
	{"memory|usage", -3, Read, KeySpec{First: 2, Last: 2, Step: 1}, memoryUsage, "key [SAMPLES count]", "Stat"},
}}

func del(c *Call) error      { return c.integer(c.Tx.Del(c.Rest()...)) }
func rename(c *Call) error   { return c.ok(c.Tx.Rename(c.Next(), c.Next())) }
func renamenx(c *Call) error { return c.bit(c.Tx.RenameNX(c.Next(), c.Next())) }
func keys(c *Call) error     { return c.bulks(c.Tx.Keys(c.Next())) }
func persist(c *Call) error  { return c.bit(c.Tx.Persist(c.Next())) }
func dbsize(c *Call) error   { return c.integer(c.Tx.DBSize()) }

func exists(c *Call) error { return c.integer(c.existing(AllKeys)) }

// existing counts the keys among the words that exist.
func (c *Call) existing(keys KeySpec) (n int, err error) {
	for key := range keys.In(c.Words) {
		found, err := c.Tx.Exists(key)
		if err != nil {
			return 0, err
		}
		if found {
			n++
		}
	}
	return n, nil
}

func typeOf(c *Call) error {
	info, err := c.Tx.Stat(c.Next())
	c.Out.Status(info.Kind.String())
	return err
}

func (c *Call) database() int {
	index := c.Between(math.MinInt32, math.MaxInt32)
	c.Require(0 <= index && index < engine.Databases, errNoDatabase)
	return index
}

func selectDB(c *Call) error {
	index := c.database()
	if c.Err != nil {
		return c.Err
	}
	return c.ok(c.Tx.Select(index))
}

func copyKey(c *Call) error {
	from, to, index, replace := c.Next(), c.Next(), c.Tx.Selected(), false
	for c.More() {
		switch {
		case c.Flag("replace"):
			replace = true
		case c.Option("db", 1):
			index = c.database()
		default:
			c.Fail(ErrSyntax)
		}
	}
	c.Require(from != to || index != c.Tx.Selected(), Error("ERR source and destination objects are the same"))
	if c.Err != nil {
		return c.Err
	}
	return instead(c.bit(c.Tx.CopyTo(from, index, to, replace)), engine.ErrNoKey, nil)
}

func randomkey(c *Call) error {
	key, err := c.Tx.RandomKey()
	if errors.Is(err, engine.ErrNoKey) {
		c.Out.Null()
		return nil
	}
	return c.bulk(key, err)
}

func flush(op func(*engine.Tx) error) func(*Call) error {
	return func(c *Call) error {
		if c.More() {
			c.OneOf("async", "sync")
		}
		if err := c.Done(); err != nil {
			return err
		}
		return c.ok(op(c.Tx))
	}
}

func now(c *Call) error {
	t := c.Tx.Now()
	c.Out.Bulks(strconv.FormatInt(t.Unix(), 10), strconv.Itoa(t.Nanosecond()/1000))
	return nil
}

func memoryUsage(c *Call) error {
	key := c.Next()
	for c.More() {
		c.Require(c.Option("samples", 1), ErrSyntax)
		c.Require(c.Int() >= 0, ErrSyntax) // no sample is needed: values know their sizes
	}
	info, err := c.Tx.Stat(key)
	if info.Kind == engine.None {
		info.Size = -1
	}
	return cmp.Or(c.Err, err, c.index(info.Size))
}

// A timeUnit is one of the four ways to write a deadline.
type timeUnit struct {
	millis   int64
	relative bool
}

var (
	inSeconds = timeUnit{1000, true}
	inMillis  = timeUnit{1, true}
	atSeconds = timeUnit{1000, false}
	atMillis  = timeUnit{1, false}
)

func (u timeUnit) origin(c *Call) int64 {
	if u.relative {
		return c.Tx.Now().UnixMilli()
	}
	return 0
}

// deadline parses a word that must be least or more.
func (u timeUnit) deadline(c *Call, word string, least int64) time.Time {
	words := Args{Words: []string{word}}
	n, origin := words.Int64(), u.origin(c)
	c.Require(words.Err == nil, ErrNotInteger)
	if n < max(least, math.MinInt64/u.millis) || n > (math.MaxInt64-origin)/u.millis {
		c.Fail(Errorf("ERR invalid expire time in '%s' command", c.Command.Name))
	}
	return time.UnixMilli(origin + n*u.millis)
}

func (u timeUnit) expire(c *Call) error {
	key, word := c.Next(), c.Next()
	var when engine.When
	for c.More() {
		w := c.when()
		if when |= w; w == 0 {
			return Errorf("ERR Unsupported option %s", c.Next())
		}
	}
	c.Require(when&engine.IfMissing == 0 || when == engine.IfMissing, Error("ERR NX and XX, GT or LT options at the same time are not compatible"))
	c.Require(!both(when, engine.IfGreater, engine.IfLess), Error("ERR GT and LT options at the same time are not compatible"))
	deadline := u.deadline(c, word, math.MinInt64)
	if c.Err != nil {
		return c.Err
	}
	return c.bit(c.Tx.ExpireAtIf(key, when, deadline))
}

func (u timeUnit) report(c *Call) error {
	info, err := c.Tx.Stat(c.Next())
	switch {
	case info.Kind == engine.None:
		return c.integer(-2, err)
	case info.Deadline.IsZero():
		return c.integer(-1, err)
	}
	millis := info.Deadline.UnixMilli() - u.origin(c)
	return c.integer64(millis/u.millis+millis%u.millis/500, err) // to the nearest second
}
