package resp

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
)

// ErrHTTP means that the client speaks HTTP. A web page can make a browser send
// a request to loopback, with commands in its body.
var ErrHTTP = errors.New("the client speaks HTTP")

const spaces = " \t\n\v\f\r"

// inline parses a command as a person types it, and returns its size, or zero if
// it is unfinished.
func (r *Reader) inline(data []byte) (int, error) {
	end := bytes.IndexByte(data, '\n')
	switch {
	case end > MaxInline, end < 0 && len(data) > MaxInline:
		return 0, ProtocolError("too big inline request")
	case end < 0:
		return 0, nil
	}
	// Files of commands are piped in as editors save them.
	line := bytes.TrimPrefix(data[:end], []byte("\uFEFF"))
	for line = bytes.TrimLeft(line, spaces); len(line) > 0; line = bytes.TrimLeft(line, spaces) {
		word, rest, ok := unquote(line)
		if !ok {
			return 0, ProtocolError("unbalanced quotes in request")
		}
		r.args, line = append(r.args, view(word)), rest
	}
	if r.isHTTP() {
		return 0, ErrHTTP
	}
	return end + 1, nil
}

func (r *Reader) isHTTP() bool {
	switch {
	case len(r.args) == 0:
		return false
	case strings.EqualFold(r.args[0], "POST"), strings.EqualFold(r.args[0], "Host:"):
		return true
	}
	return !r.begun && len(r.args) == 3 && strings.HasPrefix(r.args[2], "HTTP/") && strings.ContainsAny(r.args[1], "/*:")
}

// unquote splits the first word off line, and undoes its quoting in place.
func unquote(line []byte) (word, rest []byte, ok bool) {
	var quote byte
	word = line[:0]
	for len(line) > 0 {
		c, width := line[0], 1
		switch {
		case quote == 0 && (c == '"' || c == '\''):
			quote, line = c, line[1:]
			continue
		case quote == 0 && (c == ' ' || c == '\t' || c == '\r'):
			return word, line, true
		case quote == 0:
		case c == quote:
			return word, line[1:], len(line) == 1 || strings.IndexByte(spaces, line[1]) >= 0
		case c == '\\' && len(line) > 1 && (quote == '"' || line[1] == quote):
			c, width = unescape(line)
		}
		word, line = append(word, c), line[width:]
	}
	return word, nil, quote == 0
}

func unescape(escape []byte) (c byte, width int) {
	if escape[1] == 'x' && len(escape) >= 4 {
		if n, err := strconv.ParseUint(string(escape[2:4]), 16, 8); err == nil {
			return byte(n), 4
		}
	}
	if i := strings.IndexByte("nrtba", escape[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return escape[1], 2
}
