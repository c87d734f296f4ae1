package command

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/number"
	"github.com/fastrq/fastrq-embedded/internal/resp"
	"github.com/fastrq/fastrq-embedded/internal/scratch"
	"github.com/fastrq/fastrq-embedded/queue"
)

// An Env is what a call shares with those that it makes, as EXEC and scripts do.
type Env struct {
	Table *Table
	// OnRead, if set, is told each key that a Read command has read.
	OnRead func(key string)
	// OnPanic is told of a bug in a command, whose client gets an error.
	OnPanic func(cmd *Command, cause any)
	// Calls counts the commands that have run.
	Calls int

	deferred, deferredAnyway []func(engine.Ticket)
}

// Defer has fn called by EndStep, unless the work that asked is rolled back.
func (e *Env) Defer(fn func(engine.Ticket)) { e.deferred = append(e.deferred, fn) }

// DeferAnyway is Defer for what no rollback cancels.
func (e *Env) DeferAnyway(fn func(engine.Ticket)) { e.deferredAnyway = append(e.deferredAnyway, fn) }

// EndStep calls what was deferred in the step that has the ticket t.
func (e *Env) EndStep(t engine.Ticket) {
	if len(e.deferred)+len(e.deferredAnyway) == 0 {
		return
	}
	e.deferred = append(e.deferred, e.deferredAnyway...)
	for _, fn := range e.deferred {
		fn(t)
	}
	e.deferred, e.deferredAnyway = scratch.Emptied(e.deferred, 8), nil
}

// A Call runs commands, one at a time, on Tx, and writes their replies to Out.
type Call struct {
	*Env
	Tx  *engine.Tx
	Out *resp.Writer
	// MayBlock lets a blocking command wait. Otherwise it times out at once, as it
	// does in MULTI and in scripts.
	MayBlock bool

	Args
	Command    *Command
	wait       Wait
	itemBuffer [4]queue.Item // spares most ZADDs an allocation
}

// A Wait is what a command that has blocked asks for. It should be run again
// when one of its needs is met, and gets a null array if it times out.
type Wait struct {
	Needs   []engine.Need
	Timeout time.Duration // zero for none
}

var errBlocked = errors.New("blocked")

// Run runs cmd, which Find returned for words. It writes a reply, which may be an
// error that is then in Err too, unless it returns a Wait.
func (c *Call) Run(cmd *Command, words []string) (wait *Wait) {
	c.Command, c.Args = cmd, Args{Words: words, at: 1}
	if strings.IndexByte(cmd.Name, '|') >= 0 {
		c.at++
	}
	c.Calls++
	start := len(c.Out.Buf)
	if err := c.guarded(); errors.Is(err, errBlocked) {
		return &c.wait
	} else if err != nil {
		c.Err, c.Out.Buf = err, c.Out.Buf[:start]
		c.Out.Error(ErrorText(err))
	}
	if c.OnRead != nil && cmd.Flags&Read != 0 {
		for key := range cmd.Keys.In(words) {
			c.OnRead(key)
		}
	}
	return nil
}

func (c *Call) guarded() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.OnPanic(c.Command, cause)
			err = Error("ERR internal error: see the server's log")
		}
	}()
	if len(c.Out.Buf) > MaxReply {
		return errLongReply
	}
	return c.Command.Run(c)
}

// Nested returns a call for the commands that this one runs, with replies to out.
func (c *Call) Nested(out *resp.Writer) Call { return Call{Env: c.Env, Tx: c.Tx, Out: out} }

// Atomically runs fn, and undoes its writes and its messages unless it returns nil.
func (c *Call) Atomically(fn func() error) error {
	return c.Tentatively(func() error { return c.Tx.Atomically(fn) })
}

// Tentatively runs fn, and cancels its messages unless it returns nil.
func (e *Env) Tentatively(fn func() error) error {
	before := len(e.deferred)
	err := fn()
	if err != nil {
		e.deferred = slices.Delete(e.deferred, before, len(e.deferred))
	}
	return err
}

// Block ends a command that has nothing to pop. The needs' keys may be its words.
func (c *Call) Block(timeout time.Duration, needs ...engine.Need) error {
	if !c.MayBlock {
		c.Out.NullArray()
		return nil
	}
	c.wait = Wait{append(c.wait.Needs[:0], needs...), timeout}
	return errBlocked
}

// Timeout reads a blocking command's seconds to wait.
func (c *Call) Timeout() time.Duration { return c.timeoutIn(c.Next()) }

func (c *Call) timeoutIn(word string) time.Duration {
	seconds, ok := number.ParseSeconds(word)
	c.Require(ok, Error("ERR timeout is not a float or out of range"))
	millis := math.Ceil(seconds * 1000)
	c.Require(millis >= 0, Error("ERR timeout is negative"))
	const century = 100 * 365 * 24 * 3600 * 1000
	if millis > century {
		c.Require(millis < float64(math.MaxInt64-c.Tx.Now().UnixMilli()), Error("ERR timeout is out of range"))
		return 0
	}
	return time.Duration(millis) * time.Millisecond
}

// WrongArity returns the error for a wrong number of words.
func (c *Call) WrongArity() error { return arityError(c.Command.Name) }
