package bench

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// patience is how long a server may take over anything.
const patience = time.Minute

// A wire is a connection that speaks just enough RESP2 to load a server.
type wire struct {
	net.Conn
	in    *bufio.Reader
	renew time.Time // when the deadline is next moved
}

func newWire(conn net.Conn, buffer int) *wire {
	return &wire{Conn: conn, in: bufio.NewReaderSize(conn, buffer)}
}

func (w *wire) send(requests []byte) error {
	if now := time.Now(); now.After(w.renew) {
		w.renew = now.Add(time.Second)
		if err := w.SetDeadline(now.Add(patience)); err != nil {
			return err
		}
	}
	_, err := w.Write(requests)
	return err
}

// call sends one command and checks its reply.
func (w *wire) call(want reply, words ...string) error {
	request := appendHeader(nil, '*', len(words))
	for _, word := range words {
		request = appendBulk(request, word)
	}
	if err := w.send(request); err != nil {
		return err
	}
	if err := w.expect(want); err != nil {
		return fmt.Errorf("%s: %w", words[0], err)
	}
	return nil
}

func (w *wire) expect(want reply) error {
	kind, n, err := w.skip()
	if err == nil && !want.accepts(kind, n) {
		return unexpected(kind, n)
	}
	return err
}

func unexpected(kind byte, n int) error { return fmt.Errorf("unexpected reply %c%d", kind, n) }

// skip passes over a reply without allocating, and returns its type with its value
// or length. An error or a null anywhere in it is an error.
func (w *wire) skip() (kind byte, n int, err error) {
	for unread, first := 1, true; unread > 0; unread, first = unread-1, false {
		line, err := w.in.ReadSlice('\n')
		if err != nil {
			return 0, 0, err
		}
		k, size, ok := parseHeader(line)
		if !ok {
			return 0, 0, fmt.Errorf("unexpected reply %.200q", strings.TrimSpace(string(line)))
		}
		if first {
			kind, n = k, size
		}
		switch k {
		case '*':
			unread += size
		case '$':
			if _, err := w.in.Discard(size + len("\r\n")); err != nil {
				return 0, 0, err
			}
		}
	}
	return kind, n, nil
}

func parseHeader(line []byte) (kind byte, n int, ok bool) {
	const maxLength = 1 << 30
	if len(line) < len(":0\r\n") {
		return 0, 0, false
	}
	if kind = line[0]; kind == '+' {
		return kind, 0, true
	}
	n, err := strconv.Atoi(string(line[1 : len(line)-len("\r\n")]))
	return kind, n, err == nil && (kind == ':' || (kind == '$' || kind == '*') && 0 <= n && n <= maxLength)
}

func appendHeader(buf []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(buf, kind), int64(n), 10), '\r', '\n')
}

func appendBulk[T string | []byte](buf []byte, word T) []byte {
	return append(append(appendHeader(buf, '$', len(word)), word...), '\r', '\n')
}

// A request is a command encoded in advance, but for the words that change.
type request []struct {
	encoded []byte
	then    hole // or nil
}

func newRequest(command string, c *cursor) request {
	words := strings.Fields(command)
	r := request{{encoded: appendHeader(nil, '*', len(words))}}
	for _, word := range words {
		switch last, h := &r[len(r)-1], holes[word]; {
		case h == nil:
			last.encoded = appendBulk(last.encoded, word)
		case c.constant(word):
			last.encoded = appendBulk(last.encoded, h(c, nil))
		default:
			last.then = h
			r = append(r, make(request, 1)...)
		}
	}
	return r
}

func (r request) appendTo(buf []byte, c *cursor) []byte {
	for _, part := range r {
		if buf = append(buf, part.encoded...); part.then != nil {
			c.scratch = part.then(c, c.scratch[:0])
			buf = appendBulk(buf, c.scratch)
		}
	}
	return buf
}

// pipelined sends depth commands in one write, and then reads their replies.
func pipelined(w *wire, c *cursor, steps []step, depth int) batch {
	requests := make([]request, len(steps))
	for i, s := range steps {
		requests[i] = newRequest(s.command, c)
	}
	var out []byte
	var sent []int
	return func(context.Context) (int, error) {
		for out, sent = out[:0], sent[:0]; len(sent) < depth; {
			i, ok := c.next()
			if !ok {
				break
			}
			out, sent = requests[i].appendTo(out, c), append(sent, i)
		}
		if len(sent) == 0 {
			return 0, nil
		}
		if err := w.send(out); err != nil {
			return 0, err
		}
		for _, i := range sent {
			if err := w.expect(steps[i].want); err != nil {
				return 0, fmt.Errorf("%s: %w", steps[i].command, err)
			}
		}
		return len(sent), nil
	}
}
