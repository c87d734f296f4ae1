package redistest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// A Reply is a reply as it was on the wire, which client libraries do not tell.
type Reply struct {
	Kind     byte   // the first byte
	Text     string // a string, or the rest of the first line
	Elements []Reply
}

// IsError reports whether r is an error.
func (r Reply) IsError() bool { return r.Kind == '-' }

// Words returns the texts of the elements.
func (r Reply) Words() []string {
	words := make([]string, len(r.Elements))
	for i, e := range r.Elements {
		words[i] = e.Text
	}
	return words
}

// String shows a reply on one line, such as *["a" :1 $-1].
func (r Reply) String() string {
	switch {
	case r.Kind == '"':
		return strconv.Quote(r.Text)
	case r.Kind == '=':
		return "=" + strconv.Quote(r.Text)
	case r.Elements == nil:
		return string(r.Kind) + r.Text
	}
	shown := make([]string, len(r.Elements))
	for i, e := range r.Elements {
		shown[i] = e.String()
	}
	return string(r.Kind) + "[" + strings.Join(shown, " ") + "]"
}

// A Client is one connection, which fails the test if it breaks or stalls.
type Client struct {
	net.Conn
	tb testing.TB
	in *bufio.Reader
}

// Dial connects to addr until the test ends.
func Dial(tb testing.TB, addr string) *Client {
	tb.Helper()
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		tb.Fatal(err)
	}
	return NewClient(tb, conn)
}

// NewClient is Dial for a connection that is made.
func NewClient(tb testing.TB, conn net.Conn) *Client {
	tb.Cleanup(func() { _ = conn.Close() })
	return &Client{conn, tb, bufio.NewReader(conn)}
}

// Encode returns a command as a client sends it.
func Encode(words ...string) string {
	var w resp.Writer
	w.Bulks(words...)
	return string(w.Buf)
}

const patience = 30 * time.Second

// Send writes bytes.
func (c *Client) Send(data string) {
	c.tb.Helper()
	_ = c.SetWriteDeadline(time.Now().Add(patience))
	if _, err := io.WriteString(c.Conn, data); err != nil {
		c.tb.Fatalf("sending %.80q: %v", data, err)
	}
}

// Do sends a command and returns the next reply.
func (c *Client) Do(words ...string) Reply {
	c.tb.Helper()
	c.Send(Encode(words...))
	return c.Receive()
}

// Receive returns the next reply.
func (c *Client) Receive() Reply {
	c.tb.Helper()
	r, err := c.TryReceive()
	if err != nil {
		c.tb.Fatalf("receiving: %v", err)
	}
	return r
}

// TryReceive is Receive for a connection that may close. A bulk string that is
// not null has the Kind '"'.
func (c *Client) TryReceive() (Reply, error) {
	_ = c.SetReadDeadline(time.Now().Add(patience))
	line, err := c.in.ReadString('\n')
	if err != nil {
		return Reply{}, err
	}
	text, ok := strings.CutSuffix(line[1:], "\r\n")
	if !ok {
		return Reply{}, fmt.Errorf("malformed reply %q", line)
	}
	r := Reply{Kind: line[0], Text: text}
	n, _ := strconv.Atoi(text)
	switch {
	case n < 0:
	case r.Kind == '$' || r.Kind == '=':
		data := make([]byte, n+2)
		if _, err = io.ReadFull(c.in, data); r.Kind == '$' {
			r.Kind = '"'
		}
		r.Text = string(data[:n])
	case strings.IndexByte("*~>%", r.Kind) >= 0:
		if r.Kind == '%' {
			n *= 2
		}
		r.Text, r.Elements = "", make([]Reply, n)
		for i := 0; i < n && err == nil; i++ {
			r.Elements[i], err = c.TryReceive()
		}
	}
	return r, err
}

// Await returns once the server's INFO has a line, such as "blocked_clients:1".
func (c *Client) Await(line string) {
	c.tb.Helper()
	for deadline := time.Now().Add(patience); !strings.Contains(c.Do("INFO").Text, "\n"+line+"\r"); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			c.tb.Fatalf("INFO never had %s", line)
		}
	}
}
