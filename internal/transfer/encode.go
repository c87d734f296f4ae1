package transfer

import (
	"io"
	"strconv"
	"strings"
)

// fullLine is the size past which a key goes on in another line.
const fullLine = 256 << 10

// An encoder writes keys as lines. It writes only whole lines, so a key that is begun
// and not ended is either missing from the output or visibly cut short.
type encoder struct {
	out   io.Writer
	buf   []byte
	start int // in buf, of the line that is open
	head  line
	count int // of the elements in that line
}

// begin starts a key. It ignores head.words and head.more.
func (e *encoder) begin(head line) {
	e.head, e.start, e.count = head, len(e.buf), 0
	buf := e.buf
	buf = append(buf, '{')
	if head.db != Unnamed {
		buf = append(strconv.AppendInt(append(buf, `"db":`...), int64(head.db), 10), ',')
	}
	buf = appendText(append(buf, `"key":`...), head.key)
	buf = append(append(append(buf, `,"type":"`...), head.kind.name...), '"')
	if head.deadline != 0 {
		buf = strconv.AppendInt(append(buf, `,"deadline_ms":`...), head.deadline, 10)
	}
	buf = append(append(append(buf, `,"`...), head.kind.field...), `":`...)
	if head.kind.shape != single {
		buf = append(buf, '[')
	}
	e.buf = buf
}

func (e *encoder) add(words []string) error {
	shape := e.head.kind.shape
	for ; len(words) > 0; words = words[shape.width():] {
		if e.count > 0 && len(e.buf)-e.start >= fullLine {
			if err := e.closeLine(`],"more":true}`); err != nil {
				return err
			}
			e.begin(e.head)
		}
		if e.count++; e.count > 1 {
			e.buf = append(e.buf, ',')
		}
		e.buf = appendElement(e.buf, shape, words)
	}
	return nil
}

func appendElement(buf []byte, shape shape, words []string) []byte {
	switch shape {
	case pairs:
		buf = append(appendText(append(buf, '['), words[0]), ',')
		return append(appendText(buf, words[1]), ']')
	case scored:
		buf = append(appendText(append(buf, '['), words[1]), ',')
		if strings.HasSuffix(words[0], "inf") {
			return append(appendText(buf, words[0]), ']')
		}
		return append(append(buf, words[0]...), ']')
	}
	return appendText(buf, words[0])
}

func (e *encoder) end() error {
	if e.head.kind.shape == single {
		return e.closeLine(`}`)
	}
	return e.closeLine(`]}`)
}

func (e *encoder) closeLine(ending string) error {
	if e.buf = append(append(e.buf, ending...), '\n'); len(e.buf) < fullLine {
		return nil
	}
	return e.flush()
}

// flush must not be called within a key.
func (e *encoder) flush() error {
	_, err := e.out.Write(e.buf)
	e.buf = e.buf[:0]
	return err
}
