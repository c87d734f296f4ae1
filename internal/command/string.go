package command

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

const (
	comparisonSyntax = "IFEQ value|IFNE value|IFDEQ digest|IFDNE digest"
	deadlineSyntax   = "EX seconds|PX milliseconds|EXAT unix-seconds|PXAT unix-milliseconds"
)

var keysAndValues = KeySpec{First: 1, Last: -1, Step: 2}

var stringCommands = Group{"string", "Strings", []Command{
	{"get", 2, Read, OneKey, get, "key", "Get"},
	{"mget", -2, Read, AllKeys, mget, "key [key ...]", "Get"},
	{"getdel", 2, Write, OneKey, getdel, "key", "Get Del"},
	{"getex", -2, Write, OneKey, getex, "key [" + deadlineSyntax + "|PERSIST]", "Get ExpireAt Persist"},
	{"getset", 3, Write, OneKey, getset, "key value", "Get Set"},
	{"set", -3, Write, OneKey, set, "key value [NX|XX|" + comparisonSyntax + "] [GET] [" + deadlineSyntax + "|KEEPTTL]", "Set SetKeepTTL ExpireAt"},
	{"setnx", 3, Write, OneKey, msetnx, "key value", "Exists Set"},
	{"setex", 4, Write, OneKey, inSeconds.set, "key seconds value", "Set Expire"},
	{"psetex", 4, Write, OneKey, inMillis.set, "key milliseconds value", "Set Expire"},
	{"mset", -3, Write, keysAndValues, mset, "key value [key value ...]", "Set"},
	{"msetnx", -3, Write, keysAndValues, msetnx, "key value [key value ...]", "Exists Set"},
	{"delex", -2, Write, OneKey, delex, "key [" + comparisonSyntax + "]", "Get Del"},
	{"digest", 2, Read, OneKey, digest, "key", "Get"},
	{"incr", 2, Write, OneKey, incr(1), "key", "IncrBy"},
	{"decr", 2, Write, OneKey, incr(-1), "key", "IncrBy"},
	{"incrby", 3, Write, OneKey, incr(1), "key increment", "IncrBy"},
	{"decrby", 3, Write, OneKey, incr(-1), "key decrement", "IncrBy"},
	{"incrbyfloat", 3, Write, OneKey, incrbyfloat, "key increment", "IncrByFloat"},
	{"append", 3, Write, OneKey, appendString, "key value", "Append"},
	{"strlen", 2, Read, OneKey, strlen, "key", "StrLen"},
	{"getrange", 4, Read, OneKey, getrange, "key start end", "GetRange"},
	{"substr", 4, Read, OneKey, getrange, "key start end", "GetRange"},
	{"setrange", 4, Write, OneKey, setrange, "key offset value", "SetRange"},
	{"bitfield", -2, Write, OneKey, bitfield, "key [GET type offset|SET type offset value|INCRBY type offset increment|OVERFLOW WRAP|SAT|FAIL ...]", "GetRange SetRange"},
	{"bitfield_ro", -2, Read, OneKey, bitfield, "key [GET type offset ...]", "GetRange"},
}}

func get(c *Call) error          { return c.stringAt(c.Next()) }
func strlen(c *Call) error       { return c.integer(c.Tx.StrLen(c.Next())) }
func appendString(c *Call) error { return c.integer(c.Tx.Append(c.Next(), c.Next())) }
func incrbyfloat(c *Call) error  { return c.bulk(c.Tx.IncrByFloat(c.Next(), c.Next())) }

func (c *Call) stringAt(key string) error {
	value, ok, err := c.Tx.GetView(key)
	if ok {
		c.Out.Bytes(value)
	} else {
		c.Out.Null()
	}
	return err
}

func mget(c *Call) error {
	return array(c, c.Rest(), func(key string) error { return instead(c.stringAt(key), queue.ErrWrongType, nil) })
}

func getdel(c *Call) error {
	key := c.Next()
	err := c.bulkOrNull(c.Tx.Get(key))
	if err == nil {
		_, err = c.Tx.Del(key)
	}
	return err
}

func getset(c *Call) error {
	key := c.Next()
	if err := c.bulkOrNull(c.Tx.Get(key)); err != nil {
		return err
	}
	return c.Tx.Set(key, c.Next())
}

// An expiry is the option of SET or GETEX that says what becomes of the deadline.
type expiry struct {
	keyword string
	unit    timeUnit // zero for KEEPTTL and PERSIST
	word    string
}

var expiries = []expiry{{"ex", inSeconds, ""}, {"px", inMillis, ""}, {"exat", atSeconds, ""}, {"pxat", atMillis, ""}}

// read takes such an option if one is next. It may repeat, but not change.
func (e *expiry) read(c *Call, plain string) bool {
	for _, next := range expiries {
		if (e.keyword == "" || e.keyword == next.keyword) && c.Option(next.keyword, 1) {
			*e = expiry{next.keyword, next.unit, c.Next()}
			return true
		}
	}
	if !e.timed() && c.Flag(plain) {
		e.keyword = plain
		return true
	}
	return false
}

func (e *expiry) timed() bool { return e.unit != timeUnit{} }

func (e *expiry) deadline(c *Call) (deadline time.Time) {
	if e.timed() {
		deadline = e.unit.deadline(c, e.word, 1)
	}
	return deadline
}

func getex(c *Call) error {
	key := c.Next()
	var e expiry
	for c.More() {
		c.Require(e.read(c, "persist"), ErrSyntax)
	}
	if c.Err != nil {
		return c.Err
	}
	value, found, err := c.Tx.Get(key)
	if err := c.bulkOrNull(value, found, err); !found {
		return err
	}
	switch deadline := e.deadline(c); {
	case c.Err != nil:
		return c.Err
	case e.timed():
		_, err = c.Tx.ExpireAt(key, deadline)
	case e.keyword != "":
		_, err = c.Tx.Persist(key)
	}
	return err
}

// A condition is the option of SET or DELEX that says whether it goes ahead.
type condition struct{ keyword, operand string }

// read takes such an option if one is next. It may repeat, but not change.
func (cond *condition) read(c *Call, operands int, keywords ...string) bool {
	for _, keyword := range keywords {
		if (cond.keyword == "" || cond.keyword == keyword) && c.Option(keyword, operands) {
			if cond.keyword = keyword; operands > 0 {
				cond.operand = c.Next()
			}
			return true
		}
	}
	return false
}

var comparisons = []string{"ifeq", "ifne", "ifdeq", "ifdne"}

func (cond *condition) holds(c *Call, key string) (bool, error) {
	switch cond.keyword {
	case "":
		return true, nil
	case "nx", "xx":
		found, err := c.Tx.Exists(key)
		return found == (cond.keyword == "xx"), err
	}
	value, found, err := c.Tx.Get(key)
	same := found && value == cond.operand
	if found && (cond.keyword == "ifdeq" || cond.keyword == "ifdne") {
		if len(cond.operand) != 16 {
			return false, Error("ERR must be exactly 16 hexadecimal characters")
		}
		same = equalFold(cond.operand, digestOf(value))
	}
	return err == nil && same == (cond.keyword == "ifeq" || cond.keyword == "ifdeq"), err
}

func digestOf(value string) string { return fmt.Sprintf("%016x", xxh3.HashString(value)) }

func digest(c *Call) error {
	value, found, err := c.Tx.Get(c.Next())
	return c.bulkOrNull(digestOf(value), found, err)
}

func set(c *Call) error {
	key, value, withOld := c.Next(), c.Next(), false
	var e expiry
	var cond condition
	for c.More() {
		if c.Flag("get") {
			withOld = true
		} else {
			c.Require(e.read(c, "keepttl") || cond.read(c, 0, "nx", "xx") || cond.read(c, 1, comparisons...), ErrSyntax)
		}
	}
	deadline := e.deadline(c)
	if withOld && c.Err == nil {
		c.Fail(c.bulkOrNull(c.Tx.Get(key)))
	}
	if c.Err != nil {
		return c.Err
	}
	holds, err := cond.holds(c, key)
	switch {
	case withOld:
	case holds:
		c.Out.OK()
	default:
		c.Out.Null()
	}
	switch {
	case !holds:
		return err
	case e.keyword == "keepttl":
		return c.Tx.SetKeepTTL(key, value)
	}
	return c.setUntil(key, value, deadline)
}

func (c *Call) setUntil(key, value string, deadline time.Time) error {
	err := c.Tx.Set(key, value)
	if err == nil && !deadline.IsZero() {
		_, err = c.Tx.ExpireAt(key, deadline)
	}
	return err
}

func (u timeUnit) set(c *Call) error {
	key, deadline := c.Next(), u.deadline(c, c.Next(), 1)
	if c.Err != nil {
		return c.Err
	}
	return c.ok(c.setUntil(key, c.Next(), deadline))
}

func delex(c *Call) error {
	key := c.Next()
	if c.Left() != 0 && c.Left() != 2 {
		return c.WrongArity()
	}
	var cond condition
	info, err := c.Tx.Stat(key)
	switch {
	case info.Kind == engine.None:
		return c.integer(0, err)
	case !c.More():
	case info.Kind != engine.String:
		return Error("ERR Key should be of string type if conditions are specified")
	case !cond.read(c, 1, comparisons...):
		return Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
	}
	if holds, err := cond.holds(c, key); !holds {
		return c.integer(0, err)
	}
	return c.integer(c.Tx.Del(key))
}

func mset(c *Call) error { return c.ok(c.setAll()) }

func msetnx(c *Call) error {
	if n, err := c.existing(keysAndValues); n > 0 && c.Left()%2 == 0 || err != nil {
		return c.bit(false, err)
	}
	return c.bit(true, c.setAll())
}

func (c *Call) setAll() error {
	if c.Left()%2 != 0 {
		return c.WrongArity()
	}
	return c.Atomically(func() error {
		for c.More() {
			c.Fail(c.Tx.Set(c.Next(), c.Next()))
		}
		return c.Err
	})
}

func incr(sign int64) func(*Call) error {
	return func(c *Call) error {
		key, by := c.Next(), int64(1)
		if c.More() {
			by = c.Int64()
		}
		c.Require(sign > 0 || by != math.MinInt64, Error("ERR decrement would overflow"))
		if c.Err != nil {
			return c.Err
		}
		return c.integer64(c.Tx.IncrBy(key, sign*by))
	}
}

func getrange(c *Call) error {
	key, start, end := c.Next(), c.Int(), c.Int()
	value, err := c.Tx.GetRange(key, start, end)
	return c.bulk(value, cmp.Or(c.Err, err))
}

func setrange(c *Call) error {
	key, offset := c.Next(), c.Int()
	c.Require(offset >= 0, Error("ERR offset is out of range"))
	if c.Err != nil {
		return c.Err
	}
	n, err := c.Tx.SetRange(key, offset, c.Next())
	if errors.Is(err, queue.ErrTooLarge) && len(key) <= queue.MaxKeySize {
		return Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	}
	return c.integer(n, err)
}
