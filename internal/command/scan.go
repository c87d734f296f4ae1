package command

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/glob"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A scanning is the arguments of SCAN or one of its kin.
type scanning struct {
	cursor   uint64
	count    int
	pattern  string
	kind     *string
	noValues bool
}

// scanning reads the arguments of a scan of the given key, or of all keys if kind
// is None.
func (c *Call) scanning(key string, kind engine.Kind) scanning {
	cursor, err := strconv.ParseUint(c.Next(), 10, 64)
	c.Require(err == nil, Error("ERR invalid cursor"))
	s := scanning{cursor: cursor, count: 10, pattern: "*"}
	if kind != engine.None {
		if info, _ := c.Tx.Stat(key); info.Kind != kind {
			return s // Redis answers for the key before it reads the options
		}
	}
	for c.More() {
		switch {
		case c.Option("count", 1):
			s.count = c.Int()
			c.Require(s.count > 0, ErrSyntax)
		case c.Option("match", 1):
			s.pattern = c.Next()
		case kind == engine.None && c.Option("type", 1):
			s.kind = new(c.Next())
		case c.Flag("novalues"):
			c.Require(kind == engine.Hash, Error("ERR NOVALUES option can only be used in HSCAN"))
			s.noValues = true
		default:
			c.Fail(ErrSyntax)
		}
	}
	return s
}

// page writes the start of a scan's reply, and returns the elements that belong in
// it. Each takes width replies.
func page[T any](c *Call, s scanning, elements []T, next uint64, width int, name func(T) string) []T {
	elements = slices.DeleteFunc(elements, func(element T) bool { return !glob.Match(s.pattern, name(element)) })
	c.Out.Array(2)
	c.Out.Bulk(strconv.FormatUint(next, 10))
	c.Out.Array(width * len(elements))
	return elements
}

func scan(c *Call) error {
	s := c.scanning("", engine.None)
	if c.Err != nil {
		return c.Err
	}
	infos, next, err := c.Tx.Scan(s.cursor, s.count)
	var keys []string
	for _, info := range infos {
		if s.kind == nil || equalFold(*s.kind, info.Kind.String()) {
			keys = append(keys, info.Name)
		}
	}
	return cmp.Or(err, each(c, page(c, s, keys, next, 1, itself), c.element))
}

func itself(s string) string           { return s }
func itemValue(item queue.Item) string { return item.Value }
func fieldName(f engine.Field) string  { return f.Name }

func sscan(c *Call) error {
	key := c.Next()
	s := c.scanning(key, engine.Set)
	if c.Err != nil {
		return c.Err
	}
	members, next, err := c.Tx.SScan(key, s.cursor, s.count)
	return cmp.Or(err, each(c, page(c, s, members, next, 1, itself), c.element))
}

func hscan(c *Call) error {
	key := c.Next()
	s := c.scanning(key, engine.Hash)
	if c.Err != nil {
		return c.Err
	}
	width, write := 2, c.field
	if s.noValues {
		width, write = 1, func(f engine.Field) error { return c.element(f.Name) }
	}
	fields, next, err := c.Tx.HScan(key, s.cursor, s.count)
	return cmp.Or(err, each(c, page(c, s, fields, next, width, fieldName), write))
}

func zscan(c *Call) error {
	key := c.Next()
	s := c.scanning(key, engine.SortedSet)
	if c.Err != nil {
		return c.Err
	}
	items, next, err := c.Tx.ZScan(key, s.cursor, s.count)
	return cmp.Or(err, each(c, page(c, s, items, next, 2, itemValue), func(item queue.Item) error {
		c.Out.Bulk(item.Value)
		c.Out.BulkDouble(item.Score)
		return nil
	}))
}

// random is SRANDMEMBER and its kin. If the option withPairs is given, pair writes
// each element in place of its name.
func random[T any](c *Call, withPairs string, pick func(*engine.Tx, string, int) ([]T, error), name func(T) string, pair func(T) error) error {
	key := c.Next()
	if !c.More() {
		picked, err := pick(c.Tx, key, 1)
		if len(picked) == 0 {
			c.Out.Null()
			return err
		}
		return c.element(name(picked[0]))
	}
	c.Require(pair != nil || c.Left() == 1, ErrSyntax)
	n, paired := c.signed(), c.Flag(withPairs)
	c.Require(c.Left() == 0, ErrSyntax)
	c.Require(!paired || max(n, -n) <= math.MaxInt/2, errOutOfRange)
	if c.Err != nil {
		return c.Err
	}
	picked, err := pick(c.Tx, key, n)
	if !paired {
		return cmp.Or(err, array(c, picked, func(element T) error { return c.element(name(element)) }))
	}
	c.Out.Pairs(len(picked))
	return cmp.Or(err, each(c, picked, func(element T) error {
		c.Out.Pair()
		return pair(element)
	}))
}
