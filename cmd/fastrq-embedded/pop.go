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

// The most elements in a batch, and the bytes that one aims for.
const batchCount, batchBytes = 8192, 1 << 20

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
	return c.use(ctx, func(db queue.Backend) error { return c.pop(ctx, db, std) }, persist.MustExist())
}

func (c *popCommand) pop(ctx context.Context, backend queue.Backend, std streams) error {
	format := printer.appendScored
	if !c.Scores {
		if _, err := backend.Lists().Len(ctx, c.Key); !errors.Is(err, queue.ErrWrongType) {
			size := func(value string) int { return len(value) }
			return popper[string]{c, std, backend, backend.Lists(), printer.appendValue, size, queue.Always}.run(ctx)
		}
		format = printer.appendUnscored
	}
	size := func(item queue.Item) int { return len(item.Value) }
	// An item that is put back must not undo a score that it has been given since.
	return popper[queue.Item]{c, std, backend, backend.SortedSets(), format, size, queue.Absent}.run(ctx)
}

// A popper carries out a popCommand on elements of type T.
type popper[T any] struct {
	*popCommand
	std       streams
	backend   queue.Backend
	store     queue.Store[T]
	format    formatter[T]
	size      func(T) int
	putBackIf queue.Cond
}

func (p popper[T]) run(ctx context.Context) error {
	deliver := p.popThenPrint
	if _, alone := p.backend.(*engine.DB); alone {
		deliver = p.printThenPop
	}
	out, popped := newPrinter(p.std.out, p.Null), 0
	for n := 1; popped < p.wanted(); {
		batch, err := deliver(ctx, out, min(n, p.wanted()-popped))
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			break
		}
		popped += len(batch)
		n = p.nextCount(batch)
	}
	if popped == 0 && !p.All {
		return queue.ErrEmpty
	}
	return nil
}

// nextCount sizes a batch by the one before, as a list may be larger than memory.
func (p popper[T]) nextCount(last []T) int {
	size := 1
	for _, element := range last {
		size += p.size(element)
	}
	return max(min(4*len(last), batchCount, batchBytes*len(last)/size), 1)
}

func (p popper[T]) source() queue.Source { return queue.Source{Key: p.Key, End: endOf(p.Back)} }

// printThenPop delivers up to n elements, and loses none whatever happens. It is
// only for a queue that nobody else can change meanwhile.
func (p popper[T]) printThenPop(ctx context.Context, out printer, n int) ([]T, error) {
	start, stop := 0, n-1
	if p.Back {
		start, stop = -n, -1
	}
	batch, err := p.store.Range(ctx, p.Key, start, stop)
	if err != nil {
		return nil, err
	}
	if p.Back {
		slices.Reverse(batch)
	}
	printed, printErr := printAll(ctx, out, batch, p.format)
	if _, err := p.store.PopN(context.WithoutCancel(ctx), p.source(), printed); err != nil {
		return nil, err
	}
	if printErr != nil {
		return nil, fmt.Errorf("%w; what was not printed is still in the queue", printErr)
	}
	return batch, nil
}

// popThenPrint delivers up to n elements of a queue that has other consumers.
func (p popper[T]) popThenPrint(ctx context.Context, out printer, n int) ([]T, error) {
	// Popping the last element takes the deadline with it.
	ttl, err := p.backend.Keys().TTL(ctx, p.Key)
	if err != nil {
		return nil, err
	}
	var deadline time.Time
	if ttl >= 0 {
		deadline = time.Now().Add(ttl)
	}
	uninterrupted := context.WithoutCancel(ctx)
	batch, err := p.store.PopN(uninterrupted, p.source(), n)
	if err != nil {
		return nil, err
	}
	if printed, err := printAll(ctx, out, batch, p.format); err != nil {
		return nil, fmt.Errorf("%w; %s", err, p.rescue(uninterrupted, batch[printed:], deadline))
	}
	return batch, nil
}

// rescue puts back elements that could not be printed, or failing that writes
// them to standard error. It returns an account of what became of them.
func (p popper[T]) rescue(ctx context.Context, unprinted []T, deadline time.Time) string {
	push := queue.Push[T]{To: queue.Target{Key: p.Key, End: endOf(p.Back)}, Values: slices.Clone(unprinted), Cond: p.putBackIf}
	slices.Reverse(push.Values)
	if err := p.store.Push(ctx, &push); err != nil {
		_, _ = printAll(ctx, newPrinter(p.std.err, p.Null), unprinted, p.format) // there is nowhere else to turn
		return fmt.Sprintf("the %d values above were not printed, and putting them back failed: %v", len(unprinted), err)
	}
	account := fmt.Sprintf("put back %d that were not printed", len(unprinted))
	if !deadline.IsZero() && push.Len == len(unprinted) {
		if _, err := p.backend.Keys().ExpireAt(ctx, p.Key, deadline); err != nil {
			return fmt.Sprintf("%s, but without the queue's deadline: %v", account, err)
		}
	}
	return account
}
