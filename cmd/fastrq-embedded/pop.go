package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

// popBatch bounds the elements that are out of the queue but not yet printed.
const popBatch = 1024

type popCommand struct {
	location
	Key string `arg:"" help:"The name of the queue."`

	Count  *int `short:"n" xor:"count" placeholder:"N" help:"Pop up to N values, not one."`
	All    bool `short:"a" xor:"count" help:"Pop until the queue is empty. It is no error if it already is."`
	Back   bool `help:"Pop from the back, or the highest score."`
	Scores bool `help:"Start each value of a priority queue with its score and a tab."`
	Null   bool `short:"0" help:"End each value with NUL, not a newline."`
}

func (c *popCommand) Validate() error {
	if c.Count != nil && *c.Count < 1 {
		return fmt.Errorf("--count must be at least 1, not %d", *c.Count)
	}
	return nil
}

func (c *popCommand) wanted() int {
	switch {
	case c.All:
		return math.MaxInt
	case c.Count != nil:
		return *c.Count
	}
	return 1
}

func (c *popCommand) Run(ctx context.Context, std streams) error {
	return c.use(func(db *engine.DB) error { return c.pop(ctx, db, std) }, persist.MustExist())
}

func (c *popCommand) pop(ctx context.Context, backend queue.Backend, std streams) error {
	format := printer.appendScored
	if !c.Scores {
		if _, err := backend.Lists().Len(ctx, c.Key); !errors.Is(err, queue.ErrWrongType) {
			return popper[string]{c, backend.Keys(), backend.Lists(), printer.appendValue, queue.Always}.run(ctx, std)
		}
		format = printer.appendUnscored
	}
	// An item that is put back must not undo a score that it has been given since.
	return popper[queue.Item]{c, backend.Keys(), backend.SortedSets(), format, queue.Absent}.run(ctx, std)
}

// A popper carries out a popCommand on elements of type T.
type popper[T any] struct {
	*popCommand
	keys      queue.KeyStore
	store     queue.Store[T]
	format    formatter[T]
	putBackIf queue.Cond
}

func (p popper[T]) run(ctx context.Context, std streams) error {
	// Popping the last element takes the deadline with it.
	ttl, err := p.keys.TTL(ctx, p.Key)
	if err != nil {
		return err
	}
	var deadline time.Time
	if ttl >= 0 {
		deadline = time.Now().Add(ttl)
	}

	out, popped := newPrinter(std.out, p.Null), 0
	for popped < p.wanted() {
		batch, err := p.store.PopN(ctx, queue.Source{Key: p.Key, End: endOf(p.Back)}, min(p.wanted()-popped, popBatch))
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			break
		}
		popped += len(batch)
		if n, err := printAll(ctx, out, batch, p.format); err != nil {
			return fmt.Errorf("%w; %s", err, p.rescue(context.WithoutCancel(ctx), batch[n:], deadline, std))
		}
	}
	if popped == 0 && !p.All {
		return queue.ErrEmpty
	}
	return nil
}

// rescue puts back elements that could not be printed, or failing that writes
// them to standard error. It returns an account of what became of them.
func (p popper[T]) rescue(ctx context.Context, unprinted []T, deadline time.Time, std streams) string {
	push := queue.Push[T]{To: queue.Target{Key: p.Key, End: endOf(p.Back)}, Values: slices.Clone(unprinted), Cond: p.putBackIf}
	slices.Reverse(push.Values)
	if err := p.store.Push(ctx, &push); err != nil {
		_, _ = printAll(ctx, newPrinter(std.err, p.Null), unprinted, p.format) // there is nowhere else to turn
		return fmt.Sprintf("the %d values above were not printed, and putting them back failed: %v", len(unprinted), err)
	}
	account := fmt.Sprintf("put back %d that were not printed", len(unprinted))
	if !deadline.IsZero() && push.Len == len(unprinted) {
		if _, err := p.keys.ExpireAt(ctx, p.Key, deadline); err != nil {
			return fmt.Sprintf("%s, but without the queue's deadline: %v", account, err)
		}
	}
	return account
}
