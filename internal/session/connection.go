package session

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/number"
)

func (h *Host) connectionCommands() command.Group {
	const (
		own   = command.NoScript
		entry = command.NoScript | command.NoAuth
		exit  = entry | command.NoQueue | command.Listening
	)
	return command.Group{Name: "connection", Title: "Connections", Commands: []command.Command{
		h.entry("hello", -1, entry, (*Session).hello, "[protocol [AUTH username password] [SETNAME name]]"),
		h.entry("auth", -2, entry, (*Session).auth, "[username] password"),
		h.entry("ping", -1, command.Listening, (*Session).ping, "[message]"),
		{Name: "echo", Arity: 2, Run: echo, Syntax: "message"},
		h.entry("quit", -1, exit, (*Session).quit, ""),
		h.entry("reset", 1, exit, (*Session).reset, ""),
		{Name: "client", Arity: -2},
		h.entry("client|id", 2, own, (*Session).clientID, ""),
		h.entry("client|getname", 2, own, (*Session).clientGetName, ""),
		h.entry("client|setname", 3, own, (*Session).clientSetName, "name"),
		h.entry("client|setinfo", 4, own, (*Session).clientSetInfo, "LIB-NAME|LIB-VER value"),
		h.entry("client|info", 2, own, (*Session).clientInfo, ""),
		h.entry("client|list", -2, own, (*Session).clientList, "[TYPE type|ID id [id ...]]"),
		h.entry("client|kill", -3, own, (*Session).clientKill, "[ID id] [ADDR addr] [LADDR addr] [TYPE type] [USER name] [MAXAGE seconds] [SKIPME YES|NO]"),
		h.entry("client|unblock", -3, own, (*Session).clientUnblock, "id [TIMEOUT|ERROR]"),
		h.entry("client|tracking", -3, own, (*Session).clientTracking, "ON|OFF [OPTIN|OPTOUT]"),
		h.entry("client|caching", 3, own, (*Session).clientCaching, "YES|NO"),
	}}
}

func (s *Session) hello(c *command.Call) error {
	resp3, name := s.out.RESP3, s.name
	if c.More() {
		version, ok := number.ParseInt(c.Next())
		c.Require(ok, command.Error("ERR Protocol version is not an integer or out of range"))
		c.Require(version == 2 || version == 3, command.Error("NOPROTO unsupported protocol version"))
		resp3 = version == 3
	}
	var credentials []string
	for c.More() {
		switch {
		case c.Option("auth", 2):
			credentials = c.Take(2)
		case c.Option("setname", 1):
			name = readName(c, "Client names")
		default:
			c.Fail(command.Errorf("ERR Syntax error in HELLO option '%.128s'", c.Next()))
		}
	}
	if c.Err == nil && credentials != nil {
		c.Fail(s.authenticate(credentials[0], credentials[1]))
	}
	c.Require(!s.guest, command.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol version at the same time"))
	if c.Err != nil {
		return c.Err
	}
	s.out.RESP3, s.name = resp3, name

	out := c.Out
	text := func(key, value string) {
		out.Bulk(key)
		out.Bulk(value)
	}
	out.Map(7)
	text("server", "redis")
	text("version", redisVersion)
	out.Bulk("proto")
	out.Int(s.protocol())
	out.Bulk("id")
	out.Int64(s.id)
	text("mode", "standalone")
	text("role", "master")
	out.Bulk("modules")
	out.Array(0)
	return nil
}

func (s *Session) protocol() int { return 2 + count(s.out.RESP3) }

// readName reads a word that CLIENT LIST will print.
func readName(c *command.Call, what string) string {
	name := c.Next()
	if strings.ContainsFunc(name, func(r rune) bool { return r < '!' || r > '~' }) {
		c.Fail(command.Errorf("ERR %s cannot contain spaces, newlines or special characters.", what))
	}
	if len(name) > MaxName {
		c.Fail(command.Errorf("ERR %s cannot be longer than %d bytes.", what, MaxName))
	}
	return strings.Clone(name)
}

func (s *Session) auth(c *command.Call) error {
	user := "default"
	switch {
	case c.Left() > 2:
		return command.ErrSyntax
	case c.Left() == 2:
		user = c.Next()
	case s.host.config.Password == "":
		return command.Error("ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?")
	}
	c.Out.OK()
	return s.authenticate(user, c.Next())
}

func (s *Session) authenticate(user, password string) error {
	// Comparing digests hides the length of the password too.
	given := sha256.Sum256([]byte(password))
	if user != "default" || s.host.config.Password != "" && subtle.ConstantTimeCompare(given[:], s.host.password[:]) == 0 {
		return command.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	s.guest = false
	return nil
}

func (s *Session) ping(c *command.Call) error {
	switch {
	case c.Left() > 1:
		return c.WrongArity()
	case s.listening():
		c.Out.Bulks("pong", strings.Join(c.Rest(), ""))
	case c.More():
		return echo(c)
	default:
		c.Out.Status("PONG")
	}
	return nil
}

func echo(c *command.Call) error {
	c.Out.Bulk(c.Next())
	return nil
}

func (s *Session) quit(c *command.Call) error {
	s.closing = true
	c.Out.OK()
	return nil
}

func (s *Session) reset(c *command.Call) error {
	s.forget()
	s.name, s.out.RESP3, s.guest = "", false, s.host.config.Password != ""
	c.Out.Status("RESET")
	return c.Tx.Select(0)
}
