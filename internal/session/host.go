// Package session has what a client is to the server, short of its socket: its
// database, transaction, subscriptions and blocked command, and the commands
// that work on those.
//
// All of it belongs to the engine's writer, and is touched only in a turn. So it
// needs no lock, and each client gets replies and messages in the order of the
// steps that caused them.
package session

import (
	"crypto/sha256"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// The limits on one client, and on the keys tracked for all of them.
const (
	MaxQueuedCommands = 1 << 20
	MaxQueuedBytes    = 512 << 20
	MaxWatched        = 1 << 20
	MaxSubscriptions  = 1 << 20
	MaxUnreadMessages = 32 << 20 // bytes; a client further behind is dropped
	MaxTracked        = 1 << 20  // past it, some are invalidated early
	MaxName           = 1 << 10  // bytes in a client's name, or its library's
)

// Config is what a Host needs to know.
type Config struct {
	Password   string
	MaxClients int
	Logger     *slog.Logger
}

// A Host is the state that the clients of one server share.
type Host struct {
	config   Config
	password [sha256.Size]byte
	started  time.Time

	env        command.Env
	call       command.Call
	queuedCall command.Call // for the commands that EXEC runs
	turn       *engine.Turn
	current    *Session // the one whose command is running

	sessions           map[int64]*Session
	channels, patterns audience
	tracked            map[trackedKey]*readers

	// Counts of connections since the start. The first is also the latest ID.
	accepted, rejected, dropped int64
}

// NewHost returns a host that runs the commands of table, to which it adds its own.
func NewHost(table *command.Table, config Config) *Host {
	h := &Host{
		config: config, password: sha256.Sum256([]byte(config.Password)), started: time.Now(),
		sessions: map[int64]*Session{}, channels: audience{}, patterns: audience{}, tracked: map[trackedKey]*readers{},
	}
	h.env = command.Env{Table: table, OnPanic: func(cmd *command.Command, cause any) {
		config.Logger.Error("a command panicked", "command", cmd.Name, "panic", cause, "stack", string(debug.Stack()))
	}}
	h.resetCall()
	table.Add(h.transactionCommands(), h.pubsubCommands(), h.connectionCommands(), h.serverCommands())
	return h
}

func (h *Host) resetCall() { h.call = command.Call{Env: &h.env, MayBlock: true} }

// Table returns the commands that the host runs.
func (h *Host) Table() *command.Table { return h.env.Table }

// A Link is a client's connection. The writer calls its methods, so none may wait.
type Link interface {
	// Send takes what out holds, to be written once t allows. Writing starts when
	// the connection ends its next turn, or with Flush.
	Send(out *resp.Writer, t engine.Ticket)
	Flush()
	// Unread returns how many of the bytes sent have yet to be written.
	Unread() int
	// Wake has the connection take a turn.
	Wake()
	// Gone reports whether the client is known to have hung up.
	Gone() bool
	// Abort closes the connection, whatever is unread.
	Abort()
}

// ErrTooManyClients is Open's error.
const ErrTooManyClients = command.Error("ERR max number of clients reached")

// Open starts the session of a client at addr, which has reached the server at laddr.
func (h *Host) Open(_ *engine.Turn, link Link, addr, laddr string) (*Session, error) {
	if len(h.sessions) >= h.config.MaxClients {
		h.rejected++
		return nil, ErrTooManyClients
	}
	h.accepted++
	s := &Session{host: h, link: link, id: h.accepted, addr: addr, laddr: laddr, opened: time.Now()}
	s.active, s.guest = s.opened, h.config.Password != ""
	h.sessions[s.id] = s
	return s, nil
}

// method makes a command of a method of the session that runs it.
func (h *Host) method(run func(*Session, *command.Call) error) func(*command.Call) error {
	return func(c *command.Call) error { return run(h.current, c) }
}

// entry is a row of the table for such a command. None works on keys.
func (h *Host) entry(name string, arity int, flags command.Flags, run func(*Session, *command.Call) error, syntax string) command.Command {
	cmd := command.Command{Name: name, Arity: arity, Flags: flags, Syntax: syntax}
	if run != nil {
		cmd.Run = h.method(run)
	}
	return cmd
}

// Stats is the state of a server's clients.
type Stats struct {
	Clients, Blocked, Subscribed, Tracking, Watching int
	// Since the start: connections accepted, refused for their number, and dropped
	// for not reading, and commands run.
	Accepted, Rejected, Dropped, Commands int64
}

// Stats counts the clients.
func (h *Host) Stats(*engine.Turn) Stats {
	stats := Stats{Clients: len(h.sessions), Accepted: h.accepted, Rejected: h.rejected, Dropped: h.dropped, Commands: int64(h.env.Calls)}
	for _, s := range h.sessions {
		stats.Blocked += count(s.Blocked())
		stats.Subscribed += count(s.subscriptions() > 0)
		stats.Tracking += count(s.tracking != untracked)
		stats.Watching += count(len(s.watches) > 0)
	}
	return stats
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
