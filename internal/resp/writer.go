// Package resp is the server's side of Redis's protocol: a Reader that parses
// commands in place, and a Writer of replies in RESP2 or RESP3.
package resp

import (
	"slices"
	"strconv"

	"github.com/fastrq/fastrq-embedded/internal/number"
)

// A Writer appends replies to Buf. What RESP2 lacks, it writes as Redis would.
type Writer struct {
	Buf   []byte
	RESP3 bool
}

func (w *Writer) header(kind byte, n int) {
	if 0 <= n && n <= 9 {
		w.Buf = append(w.Buf, kind, byte('0'+n), '\r', '\n')
		return
	}
	w.Buf = append(strconv.AppendInt(append(w.Buf, kind), int64(n), 10), '\r', '\n')
}

func (w *Writer) either(resp2, resp3 byte) byte {
	if w.RESP3 {
		return resp3
	}
	return resp2
}

// line writes text that cannot hold a line break: any becomes a space.
func (w *Writer) line(kind byte, text string) {
	w.Buf = append(w.Buf, kind)
	for i := range len(text) {
		c := text[i]
		if c == '\r' || c == '\n' {
			c = ' '
		}
		w.Buf = append(w.Buf, c)
	}
	w.Buf = append(w.Buf, '\r', '\n')
}

// OK writes the status OK.
func (w *Writer) OK() { w.Buf = append(w.Buf, "+OK\r\n"...) }

// Status writes a simple string.
func (w *Writer) Status(text string) { w.line('+', text) }

// Error writes an error, whose text starts with a code such as ERR.
func (w *Writer) Error(text string) { w.line('-', text) }

// Int writes an integer.
func (w *Writer) Int(n int) { w.header(':', n) }

// Int64 writes an integer.
func (w *Writer) Int64(n int64) {
	w.Buf = append(strconv.AppendInt(append(w.Buf, ':'), n, 10), '\r', '\n')
}

// Bit writes the integer 1 for true and 0 for false.
func (w *Writer) Bit(set bool) {
	if set {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bulk writes a string of any bytes.
func (w *Writer) Bulk(s string) { bulk(w, s) }

// Bytes is Bulk for a slice.
func (w *Writer) Bytes(b []byte) { bulk(w, b) }

// framing is more than a bulk string adds to its bytes.
const framing = 16

func bulk[T string | []byte](w *Writer, s T) {
	if need := len(s) + framing; need > cap(w.Buf)-len(w.Buf) {
		w.Buf = slices.Grow(w.Buf, max(need, len(w.Buf))) // append would copy a long reply many times
	}
	w.header('$', len(s))
	w.Buf = append(append(w.Buf, s...), '\r', '\n')
}

// Bulks writes an array of strings.
func (w *Writer) Bulks(values ...string) {
	w.Array(len(values))
	for _, s := range values {
		w.Bulk(s)
	}
}

// Encode returns bulk strings back to back, for an array that goes to many clients.
func Encode(values ...string) []byte {
	size := 0
	for _, s := range values {
		size += len(s) + framing
	}
	w := Writer{Buf: make([]byte, 0, size)}
	for _, s := range values {
		w.Bulk(s)
	}
	return w.Buf
}

// Text writes a string that is meant to be shown as it is.
func (w *Writer) Text(s string) {
	if !w.RESP3 {
		w.Bulk(s)
		return
	}
	w.header('=', len("txt:")+len(s))
	w.Buf = append(append(append(w.Buf, "txt:"...), s...), '\r', '\n')
}

// Double writes a floating-point number.
func (w *Writer) Double(f float64) {
	if w.RESP3 {
		w.Buf = append(number.AppendFloat(append(w.Buf, ','), f), '\r', '\n')
		return
	}
	w.BulkDouble(f)
}

// BulkDouble writes a floating-point number as a string in either protocol.
func (w *Writer) BulkDouble(f float64) {
	var text [32]byte
	w.Bytes(number.AppendFloat(text[:0], f))
}

// Null writes the absence of a string.
func (w *Writer) Null() { w.null("$-1\r\n") }

// NullArray writes the absence of an array.
func (w *Writer) NullArray() { w.null("*-1\r\n") }

func (w *Writer) null(resp2 string) {
	if w.RESP3 {
		w.Buf = append(w.Buf, "_\r\n"...)
	} else {
		w.Buf = append(w.Buf, resp2...)
	}
}

// Array starts an array of n replies.
func (w *Writer) Array(n int) { w.header('*', n) }

// Set starts a set of n replies.
func (w *Writer) Set(n int) { w.header(w.either('*', '~'), n) }

// Push starts a message of n replies that answers no command.
func (w *Writer) Push(n int) { w.header(w.either('*', '>'), n) }

// Map starts n keys, each followed by its value.
func (w *Writer) Map(n int) {
	if w.RESP3 {
		w.header('%', n)
	} else {
		w.Array(2 * n)
	}
}

// Pairs starts an array of n pairs, each of which starts with Pair. RESP3 nests
// them and RESP2 does not.
func (w *Writer) Pairs(n int) {
	if !w.RESP3 {
		n *= 2
	}
	w.Array(n)
}

// Pair starts one of Pairs.
func (w *Writer) Pair() {
	if w.RESP3 {
		w.Array(2)
	}
}
