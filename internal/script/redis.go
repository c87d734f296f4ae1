package script

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/lua"
	"github.com/fastrq/fastrq-embedded/internal/number"
)

// logLevels has the meaning of each of redis.LOG_DEBUG to redis.LOG_WARNING.
var logLevels = [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}

var constants = map[string]lua.Value{
	"LOG_DEBUG":   lua.Number(0),
	"LOG_VERBOSE": lua.Number(1),
	"LOG_NOTICE":  lua.Number(2),
	"LOG_WARNING": lua.Number(3),
}

// writeSize is about what a write adds to the undo log and the journal, beyond its bytes.
const writeSize = 64

// functions returns those of the table redis.
func (r *runner) functions() map[string]lua.Function {
	return map[string]lua.Function{
		"call": func(c lua.Call) int {
			reply, failed := r.command(c)
			if failed {
				c.Raise(reply)
			}
			return c.Return(reply)
		},
		"pcall": func(c lua.Call) int {
			reply, _ := r.command(c)
			return c.Return(reply)
		},
		"error_reply": replyMaker(func(c lua.Call, text string) lua.Value {
			if text = strings.TrimPrefix(text, "-"); !strings.Contains(text, " ") {
				text = "ERR " + text
			}
			return failure(c, strings.TrimRight(text, "\r\n"))
		}),
		"status_reply": replyMaker(func(c lua.Call, _ string) lua.Value { return wrap(c, "ok", c.Arg(1)) }),
		"sha1hex":      sha1hex,
		"setresp":      r.setresp,
		"log":          r.writeLog,
		// Old scripts ask for their effects to be logged, not their text. They always are.
		"replicate_commands": func(c lua.Call) int { return c.Return(lua.Bool(true)) },
	}
}

func failure(c lua.Call, text string) lua.Value { return wrap(c, "err", c.NewString(text)) }

// command runs the command that c's arguments spell.
func (r *runner) command(c lua.Call) (reply lua.Value, failed bool) {
	defer func() { clear(r.words) }()
	cmd, err := r.find(c)
	if err != nil {
		return failure(c, err.Error()), true
	}
	r.replies.Buf = r.replies.Buf[:0]
	grown := r.call.Tx.Grown()
	r.call.Run(cmd, r.words)
	if cmd.Flags&command.Read == 0 {
		// What it wrote or removed is held until the script ends.
		size := 0
		for _, word := range r.words {
			size += len(word)
		}
		c.Pin(writeSize + len(r.replies.Buf) + max(size, r.call.Tx.Grown()-grown))
	}
	// The strings of a reply are cut from one copy of it.
	data := view(r.replies.Buf)
	if data[0] != ':' {
		c.Charge(len(data))
		data = strings.Clone(data)
	}
	reply, _ = toLua(c, data)
	return reply, r.replies.Buf[0] == '-'
}

// find puts c's arguments in r.words, and returns their command if the script may run it.
func (r *runner) find(c lua.Call) (*command.Command, error) {
	r.words = r.words[:0]
	for i := range c.Len() {
		switch v := c.Arg(i + 1).(type) {
		case lua.String:
			r.words = append(r.words, string(v))
		case lua.Number:
			if v == 0 {
				v = 0 // and not -0, which is no integer to a command
			}
			var text [32]byte
			r.words = append(r.words, string(number.AppendFloat(text[:0], float64(v))))
		default:
			return nil, command.Error("ERR Lua redis lib command arguments must be strings or integers")
		}
	}
	if len(r.words) == 0 {
		return nil, command.Error("ERR Please specify at least one argument for this redis lib call")
	}
	switch cmd, err := r.call.Table.Find(r.words); {
	case errors.Is(err, command.ErrUnknown):
		return nil, command.Error("ERR Unknown Redis command called from script")
	case err != nil:
		return nil, command.Error("ERR Wrong number of args calling Redis command from script")
	case cmd.Flags&command.NoScript != 0:
		return nil, command.Error("ERR This Redis command is not allowed from script")
	case r.readOnly && (cmd.Flags&command.Write != 0 || cmd.Name == "publish"):
		return nil, command.Error("ERR Write commands are not allowed from read-only scripts.")
	default:
		return cmd, nil
	}
}

func replyMaker(build func(c lua.Call, text string) lua.Value) lua.Function {
	return func(c lua.Call) int {
		text, ok := c.Arg(1).(lua.String)
		if !ok || c.Len() != 1 {
			return c.Return(failure(c, "ERR wrong number or type of arguments"))
		}
		return c.Return(build(c, string(text)))
	}
}

func sha1hex(c lua.Call) int {
	if c.Len() != 1 {
		c.Raise(failure(c, "ERR wrong number of arguments"))
	}
	text, _ := lua.AsString(c.Arg(1))
	digest := digestOf(text)
	return c.Return(lua.String(digest[:]))
}

func (r *runner) setresp(c lua.Call) int {
	if c.Len() != 1 {
		c.Raise(failure(c, "ERR redis.setresp() requires one argument."))
	}
	version, _ := lua.AsNumber(c.Arg(1))
	if version != 2 && version != 3 {
		c.Raise(failure(c, "ERR RESP version must be 2 or 3."))
	}
	r.replies.RESP3 = version == 3
	return 0
}

func (r *runner) writeLog(c lua.Call) int {
	const longest = 1024 // as in Redis
	switch level, ok := lua.AsNumber(c.Arg(1)); {
	case c.Len() < 2:
		c.Raise(failure(c, "ERR redis.log() requires two arguments or more."))
	case !ok:
		c.Raise(failure(c, "ERR First argument must be a number (log level)."))
	case level >= 0 && level < float64(len(logLevels)):
		var line string
		for i := 2; i <= c.Len() && len(line) < longest; i++ {
			if text, ok := lua.AsString(c.Arg(i)); ok {
				line += " " + text[:min(len(text), longest-len(line))]
			}
		}
		r.log.Log(context.Background(), logLevels[int(level)], "script says", "text", strings.TrimPrefix(line, " "))
	default:
		c.Raise(failure(c, "ERR Invalid log level."))
	}
	return 0
}
