package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fastrq/fastrq-embedded/queue"
)

var errCondition = errors.New("nothing was pushed")

var conditions = map[string]queue.Cond{
	"always": queue.Always, "absent": queue.Absent, "key-exists": queue.KeyExists, "key-missing": queue.KeyMissing,
}

type pushCommand struct {
	location
	Key    string   `arg:"" help:"The name of the queue."`
	Values []string `arg:"" optional:"" name:"value" help:"The values, pushed all or none. Without any, each line of standard input is one."`

	Front    bool           `xor:"order" help:"Push at the front, as on a stack."`
	Score    *float64       `xor:"order" type:"score" placeholder:"N" help:"Push to a priority queue, with this score."`
	Scores   bool           `xor:"order" help:"Push to a priority queue; each value starts with its score and a tab or space."`
	Cap      *int           `xor:"limit" placeholder:"N" help:"Refuse to grow the queue past N."`
	Overflow *int           `xor:"limit" placeholder:"N" help:"Evict down to N, and print what was evicted."`
	If       string         `enum:"always,absent,key-exists,key-missing" default:"always" placeholder:"COND" help:"Push only values that are 'absent' from the queue, or only if 'key-exists' or 'key-missing'."`
	TTL      *time.Duration `placeholder:"DURATION" help:"Delete the whole queue this long after the push, as in 90s or 24h."`
	Null     bool           `short:"0" help:"Values end with NUL, not a newline, and are taken byte for byte."`
}

func (c *pushCommand) Validate() error {
	if c.TTL != nil && *c.TTL <= 0 {
		return fmt.Errorf("--ttl must be positive, not %v", *c.TTL)
	}
	return c.limit().Validate()
}

func (c *pushCommand) limit() queue.Limit {
	switch {
	case c.Cap != nil:
		return queue.Cap(*c.Cap)
	case c.Overflow != nil:
		return queue.Overflow(*c.Overflow)
	}
	return queue.Limit{}
}

func (c *pushCommand) Run(ctx context.Context, std streams) error {
	return c.use(ctx, func(db queue.Backend) error { return c.push(ctx, db, std) })
}

func (c *pushCommand) push(ctx context.Context, backend queue.Backend, std streams) error {
	parse := parseScored
	switch {
	case c.Score != nil:
		parse = func(text string) (queue.Item, error) { return queue.Item{Value: text, Score: *c.Score}, nil }
	case !c.Scores:
		asIs := func(text string) (string, error) { return text, nil }
		return pushTo(ctx, c, std, backend, backend.Lists(), asIs, printer.appendValue)
	}
	return pushTo(ctx, c, std, backend, backend.SortedSets(), parse, printer.appendScored)
}

// A pusher carries out a pushCommand on elements of type T.
type pusher[T any] struct {
	*pushCommand
	keys  queue.KeyStore
	store queue.Store[T]
	parse func(string) (T, error)

	cond    queue.Cond
	evicted []T // and yet to be printed
}

func pushTo[T any](ctx context.Context, c *pushCommand, std streams, backend queue.Backend,
	store queue.Store[T], parse func(string) (T, error), format formatter[T],
) error {
	p := &pusher[T]{pushCommand: c, keys: backend.Keys(), store: store, parse: parse, cond: conditions[c.If]}
	out := newPrinter(std.out, c.Null)
	printEvicted := func(outcome error) error {
		if _, err := printAll(ctx, out, p.evicted, format); err != nil {
			return fmt.Errorf("printing the evicted values: %w", err)
		}
		p.evicted = nil
		return outcome
	}
	if len(c.Values) > 0 {
		return printEvicted(p.pushArguments(ctx))
	}
	return readBatches(ctx, std.in, framingOf(c.Null), func(batch []record) error {
		return printEvicted(p.pushRecords(ctx, batch))
	})
}

func (p *pusher[T]) pushArguments(ctx context.Context) (err error) {
	values := make([]T, len(p.Values))
	for i, text := range p.Values {
		if values[i], err = p.parse(text); err != nil {
			return err
		}
	}
	return p.pushValues(ctx, values)
}

// pushRecords pushes records up to the first that is malformed or refused.
func (p *pusher[T]) pushRecords(ctx context.Context, records []record) error {
	values := make([]T, 0, len(records))
	for _, r := range records {
		value, err := p.parse(r.text)
		if err != nil {
			return cmp.Or(p.pushEach(ctx, values, records), framingOf(p.Null).at(r.number, err))
		}
		values = append(values, value)
	}
	return p.pushEach(ctx, values, records)
}

// pushEach has the outcome of pushing the values one at a time, so that it does
// not depend on how the input happened to be batched.
func (p *pusher[T]) pushEach(ctx context.Context, values []T, records []record) error {
	if len(values) == 0 {
		return nil
	}
	// Whether a repeated value is still inside depends on the evictions before it.
	apart := p.Overflow != nil && (p.cond == queue.Absent || p.Score != nil || p.Scores)
	if len(values) == 1 || !apart {
		err := p.pushValues(ctx, values)
		switch {
		case err == nil, errors.Is(err, errCondition):
			return err
		case len(values) == 1 || !errors.Is(err, queue.ErrNoRoom) && !errors.Is(err, queue.ErrTooLarge):
			return framingOf(p.Null).at(records[0].number, err)
		}
	}
	half := len(values) / 2
	if err := p.pushEach(ctx, values[:half], records); err != nil {
		return err
	}
	return p.pushEach(ctx, values[half:], records[half:])
}

// pushValues pushes all of the values or none.
func (p *pusher[T]) pushValues(ctx context.Context, values []T) error {
	push := queue.Push[T]{To: queue.Target{Key: p.Key, End: endOf(!p.Front), Limit: p.limit()}, Values: values, Cond: p.cond}
	if err := p.store.Push(ctx, &push); err != nil {
		return err
	}
	p.evicted = append(p.evicted, push.Evicted...)
	switch {
	case !push.Accepted && p.cond == queue.KeyExists:
		return fmt.Errorf("%w: %.64q does not exist", errCondition, p.Key)
	case !push.Accepted && p.cond == queue.KeyMissing:
		return fmt.Errorf("%w: %.64q exists", errCondition, p.Key)
	case p.cond != queue.Absent:
		p.cond = queue.Always // a test of the key is for the command, not for each batch
	}
	if p.TTL == nil || !push.Accepted {
		return nil
	}
	_, err := p.keys.Expire(context.WithoutCancel(ctx), p.Key, *p.TTL)
	return err
}

func endOf(back bool) queue.End {
	if back {
		return queue.Back
	}
	return queue.Front
}
