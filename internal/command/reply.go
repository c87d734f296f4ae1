package command

import (
	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// MaxReply is the most bytes in a reply, give or take one value.
const MaxReply = 1 << 30

// These take what a method of Tx returns. Run replaces the reply if there is an error.

func (c *Call) ok(err error) error {
	c.Out.OK()
	return err
}

func (c *Call) integer(n int, err error) error {
	c.Out.Int(n)
	return err
}

func (c *Call) integer64(n int64, err error) error {
	c.Out.Int64(n)
	return err
}

func (c *Call) bit(set bool, err error) error {
	c.Out.Bit(set)
	return err
}

func (c *Call) bulk(s string, err error) error {
	c.Out.Bulk(s)
	return err
}

func (c *Call) bulkOrNull(s string, ok bool, err error) error {
	if ok {
		c.Out.Bulk(s)
	} else {
		c.Out.Null()
	}
	return err
}

func (c *Call) scoreOrNull(score float64, ok bool, err error) error {
	if ok {
		c.Out.Double(score)
	} else {
		c.Out.Null()
	}
	return err
}

// each writes the elements of a reply whose header is written. Only a command that
// has changed nothing can give up on a reply for its size.
func each[T any](c *Call, elements []T, write func(T) error) error {
	for _, element := range elements {
		if err := write(element); err != nil {
			return err
		}
		if len(c.Out.Buf) > MaxReply && c.Command.Flags&Write == 0 {
			return errLongReply
		}
	}
	return nil
}

// array is each, with the header.
func array[T any](c *Call, elements []T, write func(T) error) error {
	c.Out.Array(len(elements))
	return each(c, elements, write)
}

func (c *Call) element(s string) error { return c.bulk(s, nil) }

func (c *Call) bulks(values []string, err error) error {
	if err != nil {
		return err
	}
	return array(c, values, c.element)
}

func (c *Call) members(members []string, err error) error {
	if err != nil {
		return err
	}
	c.Out.Set(len(members))
	return each(c, members, c.element)
}

// elements writes those of a view with no header.
func (c *Call) elements(view engine.View) error {
	for value := range view.All {
		if c.Out.Bytes(value); len(c.Out.Buf) > MaxReply {
			return errLongReply
		}
	}
	return nil
}

func (c *Call) view(view engine.View) error {
	c.Out.Array(view.Len())
	return c.elements(view)
}

func (c *Call) item(item queue.Item) error {
	c.Out.Bulk(item.Value)
	c.Out.Double(item.Score)
	return nil
}

func (c *Call) nestedItem(item queue.Item) error {
	c.Out.Array(2)
	return c.item(item)
}

func (c *Call) items(items []queue.Item, withScores bool) error {
	if !withScores {
		return array(c, items, func(item queue.Item) error { return c.element(item.Value) })
	}
	c.Out.Pairs(len(items))
	return each(c, items, func(item queue.Item) error {
		c.Out.Pair()
		return c.item(item)
	})
}

func (c *Call) field(f engine.Field) error {
	c.Out.Bulk(f.Name)
	c.Out.Bulk(f.Value)
	return nil
}
