package command

import (
	"cmp"

	"github.com/fastrq/fastrq-embedded/engine"
)

func (c *Call) inputKeys() []string {
	n := c.Int()
	if n < 1 {
		c.Fail(Errorf("ERR at least 1 input key is needed for '%s' command", c.Command.Name))
	}
	if keys := c.Take(n); c.Err == nil {
		return keys
	}
	return nil
}

// mistakeAfter returns the mistake in the options that follow keys, unless a key
// is of the wrong type: Redis looks at those first.
func (c *Call) mistakeAfter(keys []string) error {
	if len(keys) == 0 {
		return c.Err
	}
	_, err := c.Tx.ZInterCard(1, keys...)
	return cmp.Or(err, c.Err)
}

// zcombine is ZUNION and its kin, or the form that stores if the command writes.
func zcombine(op engine.SetOp) func(*Call) error {
	return func(c *Call) error {
		var destination string
		store, withScores := c.Command.Flags&Write != 0, false
		if store {
			destination = c.Next()
		}
		how := engine.Combination{Op: op, Keys: c.inputKeys()}
		for c.More() {
			switch {
			case op != engine.Difference && c.Option("weights", len(how.Keys)):
				how.Weights = make([]float64, len(how.Keys))
				for i := range how.Weights {
					how.Weights[i] = c.Float(Error("ERR weight value is not a float"))
				}
			case op != engine.Difference && c.Option("aggregate", 1):
				how.Aggregate = engine.Aggregate(c.OneOf("sum", "min", "max", "count"))
			case !store && c.Flag("withscores"):
				withScores = true
			default:
				c.Fail(ErrSyntax)
			}
		}
		if c.Err != nil {
			return c.mistakeAfter(how.Keys)
		}
		items, err := c.Tx.ZCombine(how)
		if store && err == nil {
			return c.integer(c.Tx.ZStore(destination, items))
		}
		return cmp.Or(err, c.items(items, withScores))
	}
}

func zintercard(c *Call) error {
	keys, limit := c.inputKeys(), c.cardLimit()
	if c.Err != nil {
		return c.mistakeAfter(keys)
	}
	return c.integer(c.Tx.ZInterCard(limit, keys...))
}

func (c *Call) cardLimit() (limit int) {
	for c.More() {
		c.Require(c.Option("limit", 1), ErrSyntax)
		limit = c.AtLeast(0, Error("ERR LIMIT can't be negative"))
	}
	return limit
}
