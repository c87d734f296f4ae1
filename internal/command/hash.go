package command

import (
	"cmp"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/number"
)

var hashCommands = Group{"hash", "Hashes", []Command{
	{"hset", -4, Write, OneKey, hset, "key field value [field value ...]", "HSet"},
	{"hmset", -4, Write, OneKey, hmset, "key field value [field value ...]", "HSet"},
	{"hsetnx", 4, Write, OneKey, hsetnx, "key field value", "HGet HSet"},
	{"hget", 3, Read, OneKey, hget, "key field", "HGet"},
	{"hmget", -3, Read, OneKey, hmget, "key field [field ...]", "HGet"},
	{"hgetdel", -5, Write, OneKey, hgetdel, "key FIELDS numfields field [field ...]", "HGet HDel"},
	{"hexists", 3, Read, OneKey, hexists, "key field", "HGet"},
	{"hstrlen", 3, Read, OneKey, hstrlen, "key field", "HGet"},
	{"hdel", -3, Write, OneKey, hdel, "key field [field ...]", "HDel"},
	{"hlen", 2, Read, OneKey, hlen, "key", "HLen"},
	{"hgetall", 2, Read, OneKey, hgetall, "key", "HGetAll"},
	{"hkeys", 2, Read, OneKey, hcolumn(fieldName), "key", "HGetAll"},
	{"hvals", 2, Read, OneKey, hcolumn(func(f engine.Field) string { return f.Value }), "key", "HGetAll"},
	{"hincrby", 4, Write, OneKey, hincrby, "key field increment", "HIncrBy"},
	{"hincrbyfloat", 4, Write, OneKey, hincrbyfloat, "key field increment", "HIncrByFloat"},
	{"hrandfield", -2, Read, OneKey, hrandfield, "key [count [WITHVALUES]]", "HRandField"},
	{"hscan", -3, Read, OneKey, hscan, "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", "HScan"},
}}

func hset(c *Call) error { return c.integer(c.setFields()) }
func hget(c *Call) error { return c.bulkOrNull(c.Tx.HGet(c.Next(), c.Next())) }
func hdel(c *Call) error { return c.integer(c.Tx.HDel(c.Next(), c.Rest()...)) }
func hlen(c *Call) error { return c.integer(c.Tx.HLen(c.Next())) }

func hmset(c *Call) error {
	_, err := c.setFields()
	return c.ok(err)
}

func (c *Call) setFields() (added int, err error) {
	key := c.Next()
	if c.Left()%2 != 0 {
		return 0, c.WrongArity()
	}
	fields := make([]engine.Field, 0, 8)
	for c.More() {
		fields = append(fields, engine.Field{Name: c.Next(), Value: c.Next()})
	}
	return c.Tx.HSet(key, fields...)
}

func hsetnx(c *Call) error {
	if _, found, err := c.Tx.HGet(c.Words[1], c.Words[2]); found || err != nil {
		return c.integer(0, err)
	}
	return hset(c)
}

func hmget(c *Call) error {
	key := c.Next()
	return array(c, c.Rest(), func(name string) error { return c.bulkOrNull(c.Tx.HGet(key, name)) })
}

func hgetdel(c *Call) error {
	key := c.Next()
	_, err := c.Tx.HLen(key)
	c.Fail(err)
	c.Require(c.Flag("fields"), Error("ERR Mandatory argument FIELDS is missing or not at the right position"))
	n := c.AtLeast(1, Error("ERR Number of fields must be a positive integer"))
	c.Require(n == c.Left(), Error("ERR The `numfields` parameter must match the number of arguments"))
	if c.Err != nil {
		return c.Err
	}
	return array(c, c.Rest(), func(name string) error {
		err := c.bulkOrNull(c.Tx.HGet(key, name))
		if err == nil {
			_, err = c.Tx.HDel(key, name)
		}
		return err
	})
}

func hexists(c *Call) error {
	_, found, err := c.Tx.HGet(c.Next(), c.Next())
	return c.bit(found, err)
}

func hstrlen(c *Call) error {
	value, _, err := c.Tx.HGet(c.Next(), c.Next())
	return c.integer(len(value), err)
}

func hgetall(c *Call) error {
	fields, err := c.Tx.HGetAll(c.Next())
	c.Out.Map(len(fields))
	return cmp.Or(err, each(c, fields, c.field))
}

func hcolumn(column func(engine.Field) string) func(*Call) error {
	return func(c *Call) error {
		fields, err := c.Tx.HGetAll(c.Next())
		return cmp.Or(err, array(c, fields, func(f engine.Field) error { return c.element(column(f)) }))
	}
}

func hincrby(c *Call) error {
	key, name, by := c.Next(), c.Next(), c.Int64()
	if c.Err != nil {
		return c.Err
	}
	return instead(c.integer64(c.Tx.HIncrBy(key, name, by)), engine.ErrNotInteger, Error("ERR hash value is not an integer"))
}

func hincrbyfloat(c *Call) error {
	key, name, by := c.Next(), c.Next(), c.Next()
	switch step, ok := number.ParseDecimal(by); {
	case !ok:
		return errNotFloat
	case step.IsInf():
		return Error("ERR value is NaN or Infinity")
	}
	return instead(c.bulk(c.Tx.HIncrByFloat(key, name, by)), engine.ErrNotFloat, Error("ERR hash value is not a float"))
}

func hrandfield(c *Call) error {
	return random(c, "withvalues", (*engine.Tx).HRandField, fieldName, c.field)
}
