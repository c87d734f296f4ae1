// Package script is EVAL and its relatives. A script's redis.call goes through
// the same table of commands as a client's request.
package script

import (
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/lua"
	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// The limits past which a script is stopped, and its writes are undone.
const (
	TimeLimit   = 5 * time.Second
	MemoryLimit = 256 << 20
)

// How large the scratch buffers may be to outlast a script.
const (
	keptReplies = 1 << 20
	keptWords   = 4 << 10
)

const errNoScript = command.Error("NOSCRIPT No matching script. Please use EVAL.")

// A runner runs scripts, one at a time.
type runner struct {
	log       *slog.Logger
	timeLimit time.Duration
	cache     cache
	vm        *lua.VM      // made on first use
	finish    lua.Function // r.reply, bound once

	// The script that is running.
	caller   *resp.Writer
	call     command.Call
	replies  resp.Writer // of its commands, in the protocol that it has chosen
	words    []string
	readOnly bool
}

// Commands returns the scripting commands, with a cache of their own. What
// scripts pass to redis.log goes to log.
func Commands(log *slog.Logger) command.Group {
	return (&runner{log: log, timeLimit: TimeLimit}).commands()
}

func (r *runner) commands() command.Group {
	eval := func(name, first string, find finder, readOnly bool) command.Command {
		return command.Command{
			Name: name, Arity: -3, Flags: command.NoScript, Keys: command.KeySpec{Counted: 2},
			Syntax: first + " numkeys [key ...] [arg ...]",
			Run:    func(c *command.Call) error { return r.eval(c, find, readOnly) },
		}
	}
	return command.Group{Name: "scripting", Title: "Scripts", Commands: []command.Command{
		eval("eval", "script", r.bySource, false),
		eval("eval_ro", "script", r.bySource, true),
		eval("evalsha", "sha1", r.byDigest, false),
		eval("evalsha_ro", "sha1", r.byDigest, true),
		{Name: "script", Arity: -2, Flags: command.NoScript},
		{Name: "script|exists", Arity: -3, Flags: command.NoScript, Run: r.exists, Syntax: "sha1 [sha1 ...]"},
		{Name: "script|flush", Arity: -2, Flags: command.NoScript, Run: r.flush, Syntax: "[ASYNC|SYNC]"},
		{Name: "script|kill", Arity: 2, Flags: command.NoScript, Run: kill},
		{Name: "script|load", Arity: 3, Flags: command.NoScript, Run: r.load, Syntax: "script"},
	}}
}

// A finder returns the script that a command's first argument stands for.
type finder func(string) (*script, error)

// bySource returns a script from the cache, after putting it there if it is new.
func (r *runner) bySource(source string) (*script, error) {
	digest := digestOf(source)
	if s := r.cache.find(view(digest[:])); s != nil {
		return s, nil
	}
	access, body, err := cutShebang(strings.TrimPrefix(source, "\uFEFF"))
	if err != nil {
		return nil, err
	}
	if r.vm == nil {
		r.vm, r.finish = lua.New(r.timeLimit, MemoryLimit), r.reply
		r.vm.Register("redis", r.functions(), constants)
	}
	program, err := r.vm.Compile(body)
	if err != nil {
		return nil, command.Errorf("ERR Error compiling script (new function): %v", err)
	}
	s := &script{digest: string(digest[:]), program: program, access: access}
	r.cache.add(s)
	return s, nil
}

func (r *runner) byDigest(digest string) (*script, error) {
	if s := r.cache.find(digest); s != nil {
		return s, nil
	}
	return nil, errNoScript
}

func (r *runner) eval(c *command.Call, find finder, readOnly bool) error {
	name, keys := c.Next(), c.Int()
	c.Require(keys <= c.Left(), command.Error("ERR Number of keys can't be greater than number of args"))
	c.Require(keys >= 0, command.Error("ERR Number of keys can't be negative"))
	if c.Err != nil {
		return c.Err
	}
	s, err := find(name)
	if err != nil {
		return err
	}
	if readOnly && s.access == declaresWrites {
		return command.Error("ERR Can not execute a script with write flag using *_ro command.")
	}
	r.readOnly = readOnly || s.access == declaresNoWrites
	return r.run(c, s, c.Take(keys), c.Rest())
}

func (r *runner) run(c *command.Call, s *script, keys, argv []string) error {
	r.caller, r.call, r.replies.RESP3 = c.Out, c.Nested(&r.replies), false
	defer r.release()

	// As in Redis, a script that fails keeps the writes that it has made.
	var raised *lua.Error
	database := c.Tx.Selected()
	stopped := c.Atomically(func() error {
		err := r.vm.Run(s.program, keys, argv, r.finish)
		if raised, _ = errors.AsType[*lua.Error](err); raised != nil {
			return nil
		}
		return err
	})
	switch err := c.Tx.Select(database); {
	case stopped != nil:
		return command.Errorf("ERR %v, and its writes were undone. script: %s", stopped, s.digest)
	case raised != nil:
		return command.Errorf("%s script: %s, on @%s:%d.", errorText(raised.Value), s.digest, lua.ChunkName, raised.Line)
	default:
		return err
	}
}

// release lets go of what belongs to the caller, and of large buffers.
func (r *runner) release() {
	r.caller, r.call = nil, command.Call{}
	if cap(r.replies.Buf) > keptReplies || cap(r.words) > keptWords {
		r.replies.Buf, r.words = nil, nil
	}
}

func errorText(raised lua.Value) string {
	t, ok := raised.(*lua.Table)
	if !ok {
		return "ERR " + lua.ToString(raised)
	}
	if text, ok := lua.AsString(t.RawGetString("err")); ok {
		return text
	}
	return "ERR unknown error"
}

func (r *runner) load(c *command.Call) error {
	s, err := r.bySource(c.Next())
	if err == nil {
		r.cache.favor(s)
		c.Out.Bulk(s.digest)
	}
	return err
}

func (r *runner) exists(c *command.Call) error {
	c.Out.Array(c.Left())
	for _, digest := range c.Rest() {
		c.Out.Bit(r.cache.find(digest) != nil)
	}
	return nil
}

func (r *runner) flush(c *command.Call) error {
	if c.OneOf("async", "sync"); c.Left() > 0 {
		return command.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	r.cache = cache{}
	c.Out.OK()
	return nil
}

// kill has nothing to kill: no command runs until a script has ended or been stopped.
func kill(*command.Call) error { return command.Error("NOTBUSY No scripts in execution right now.") }
