package resp

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"unsafe"

	"github.com/fastrq/fastrq-embedded/internal/number"
)

// The limits on a command.
const (
	MaxArgs   = 4 << 20
	MaxBulk   = 64 << 20  // bytes in an argument
	MaxInline = 64 << 10  // bytes in an inline command
	MaxInput  = 512 << 20 // bytes read and not yet parsed, and so in a command

	// Those before a client has given the password.
	MaxGuestArgs  = 10
	MaxGuestBulk  = 16 << 10
	MaxGuestInput = 256 << 10
)

const (
	minBuffer = 1 << 10
	// maxReadAhead is how far the buffer grows only because reads fill it. A long
	// pipeline then takes few reads, and few syncs.
	maxReadAhead = 1 << 20
	// redisMaxBulk is the length past which Redis takes a header for a mistake.
	redisMaxBulk = 512 << 20
)

// A ProtocolError means that the input cannot be parsed any further.
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

// A Reader splits input into commands. It takes memory as bytes arrive, never on
// the word of a header. The zero value is ready to use.
type Reader struct {
	// Guest applies the small limits.
	Guest bool

	buf   []byte
	start int // of what has not been parsed
	args  []string
	begun bool // a command has been returned

	// An unfinished command is well formed up to offset checked, and lacks this
	// many arguments, so a long one is not parsed again after every read.
	checked, lacking int
}

// Buffered returns how many bytes have been read and not yet parsed.
func (r *Reader) Buffered() int { return len(r.buf) - r.start }

// Size returns how many bytes of memory the reader holds.
func (r *Reader) Size() int { return cap(r.buf) + cap(r.args)*int(unsafe.Sizeof("")) }

// Release gives up the reader's memory, unless it holds input.
func (r *Reader) Release() {
	if r.Buffered() == 0 {
		r.buf, r.start, r.args = nil, 0, nil
	}
}

// Fill reads from src once. It overwrites the arguments that Next has returned.
func (r *Reader) Fill(src io.Reader) error {
	unparsed, size := r.buf[r.start:], cap(r.buf)
	switch full := len(r.buf) == size; {
	case len(unparsed) >= MaxInput, r.Guest && len(unparsed) >= MaxGuestInput:
		return ProtocolError("too much input that cannot be run yet")
	case full && (size < maxReadAhead && !r.Guest || len(unparsed) >= size/2):
		r.buf = append(make([]byte, 0, min(max(2*size, minBuffer), MaxInput)), unparsed...)
		r.start = 0
	case full || r.start >= len(unparsed):
		r.buf, r.start = append(r.buf[:0], unparsed...), 0
	}
	n, err := src.Read(r.buf[len(r.buf):cap(r.buf)])
	if r.buf = r.buf[:len(r.buf)+n]; n > 0 {
		return nil
	}
	return err
}

// Next returns the next command, or nil if that needs more input. The slice is
// valid until the next call, and its strings until Fill: they are not copies.
func (r *Reader) Next() ([]string, error) {
	for r.start < len(r.buf) {
		parse, data := (*Reader).inline, r.buf[r.start:]
		if data[0] == '*' {
			parse = (*Reader).array
		}
		r.args = r.args[:0]
		n, err := parse(r, data)
		if n == 0 {
			return nil, err
		}
		if r.start += n; len(r.args) > 0 {
			r.begun = true
			return r.args, nil
		}
	}
	return nil, nil
}

// Upcoming appends the first arguments, which are keys as a rule, of up to n commands
// that Next has yet to return. Like Next, it overwrites the slice that Next returned.
func (r *Reader) Upcoming(keys []string, n int) []string {
	ahead := *r
	for ; n > 0 && ahead.lacking == 0 && ahead.Buffered() > 0 && ahead.buf[ahead.start] == '*'; n-- {
		ahead.args = ahead.args[:0]
		size, _ := ahead.array(ahead.buf[ahead.start:]) // Next will meet the same error
		if size == 0 {
			break
		}
		if ahead.start += size; len(ahead.args) > 1 {
			keys = append(keys, ahead.args[1])
		}
	}
	r.args = ahead.args
	return keys
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// array parses a command and returns its size, or zero if it is unfinished.
func (r *Reader) array(data []byte) (int, error) {
	if r.lacking > 0 {
		if err := r.bulks(data); err != nil || r.lacking > 0 {
			return 0, err
		}
		r.args = r.args[:0]
	}
	count, size, ok := header(data)
	switch {
	case size == 0 && len(data) > MaxInline:
		return 0, ProtocolError("too big mbulk count string")
	case size == 0:
		return 0, nil
	case !ok || count > math.MaxInt32:
		return 0, ProtocolError("invalid multibulk length")
	case r.Guest && count > MaxGuestArgs:
		return 0, ProtocolError("unauthenticated multibulk length")
	case count > MaxArgs:
		return 0, ProtocolError(fmt.Sprintf("invalid multibulk length: the limit is %d arguments", MaxArgs))
	}
	r.checked, r.lacking = size, int(max(count, 0))
	if err := r.bulks(data); err != nil || r.lacking > 0 {
		return 0, err
	}
	return r.checked, nil
}

// bulks takes as many of the lacking arguments as data has.
func (r *Reader) bulks(data []byte) error {
	for ; r.lacking > 0; r.lacking-- {
		rest := data[r.checked:]
		length, size, ok := header(rest)
		switch {
		case size == 0 && len(rest) > MaxInline:
			return ProtocolError("too big bulk count string")
		case size == 0:
			return nil
		case rest[0] != '$':
			return ProtocolError("expected '$', got '" + string(rest[:1]) + "'")
		case !ok || length < 0 || length > redisMaxBulk:
			return ProtocolError("invalid bulk length")
		case r.Guest && length > MaxGuestBulk:
			return ProtocolError("unauthenticated bulk length")
		case length > MaxBulk:
			return ProtocolError(fmt.Sprintf("invalid bulk length: the limit is %d bytes", MaxBulk))
		}
		end := size + int(length)
		if len(rest) < end+2 {
			return nil
		}
		if rest[end] != '\r' || rest[end+1] != '\n' {
			return ProtocolError("an argument is longer than its bulk length")
		}
		r.args = append(r.args, view(rest[size:end]))
		r.checked += end + 2
	}
	return nil
}

// header reads a line of one character and a number. Its size is zero if the line
// is unfinished.
func header(data []byte) (n int64, size int, ok bool) {
	// Nearly every number has one digit or two.
	if len(data) >= 5 && data[0] != '\r' {
		switch first, second := data[1]-'0', data[2]-'0'; {
		case first <= 9 && data[2] == '\r':
			return int64(first), 4, true
		case first-1 < 9 && second <= 9 && data[3] == '\r':
			return int64(10*first + second), 5, true
		}
	}
	end := bytes.IndexByte(data, '\r')
	if end < 0 || end+2 > len(data) {
		return 0, 0, false
	}
	n, ok = number.ParseInt(view(data[min(1, end):end]))
	return n, end + 2, ok
}
