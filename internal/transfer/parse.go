package transfer

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fastrq/fastrq-embedded/internal/number"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A parser reads lines. Unlike encoding/json, its decoder refuses bytes that are not
// UTF-8 and halves of surrogate pairs, rather than replace them.
//
// The first mistake is kept in err, and later reads return zeros.
type parser struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	source  string
	err     error
}

// parse returns a line whose strings may be parts of source.
func (p *parser) parse(source string) (line, error) {
	p.source, p.err = source, nil
	p.input.Reset()
	p.input.WriteString(source)
	p.decoder.Reset(&p.input)

	l, hasKey := line{db: Unnamed}, false
	var contents *kind
	for p.expect('{', "a JSON object"); p.before('}'); {
		switch name := p.string("a name"); name {
		case "db":
			l.db = int(p.integer(name, 0, math.MaxInt32))
		case "key":
			l.key, hasKey = p.text(), true
		case "type":
			named := p.string("a type")
			if l.kind = kindNamed(named); l.kind == nil {
				p.fail("unknown type %.64q: want list, zset, string, hash or set", named)
			}
		case "deadline_ms":
			l.deadline = p.integer(name, 1, math.MaxInt64)
		case "more":
			if l.more = p.decoder.PeekKind() == 't'; l.more {
				p.expect('t', "")
			} else {
				p.expect('f', "true or false")
			}
		default:
			switch k := kindWhere(func(k *kind) bool { return k.field == name }); {
			case k == nil:
				p.fail("unknown field %.64q", name)
			case contents != nil:
				p.fail("it has both %q and %q", contents.field, name)
			default:
				contents, l.words = k, p.contents(k.shape)
			}
		}
	}
	switch {
	case p.err != nil:
	case strings.Trim(source[p.decoder.InputOffset():], " \t\r") != "":
		p.fail("something follows the object: each needs a line of its own, ended by LF or CRLF")
	case !hasKey:
		p.fail(`"key" is missing`)
	case l.kind == nil:
		p.fail(`"type" is missing`)
	case l.kind != contents || len(l.words) == 0:
		p.fail("a %s needs %q, with something in it", l.kind.name, l.kind.field)
	case l.more && l.kind.shape == single:
		p.fail("a string must be on one line")
	}
	return l, p.err
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *parser) check(err error) {
	if err == nil {
		return
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		p.fail("the JSON is cut short: a line must have a whole object")
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		p.fail("bad JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	p.fail("%w", err)
}

// expect reads a token of the given kind, and returns its source. what describes it.
func (p *parser) expect(kind jsontext.Kind, what string) string {
	if p.err != nil {
		return ""
	}
	start := p.decoder.InputOffset()
	token, err := p.decoder.ReadToken()
	if p.check(err); err != nil {
		return ""
	}
	raw := p.source[start:p.decoder.InputOffset()]
	for raw[0] == ',' || raw[0] == ':' || raw[0] <= ' ' {
		raw = raw[1:]
	}
	if token.Kind() != kind {
		p.fail("at byte %d, want %s, not %.64s", int(p.decoder.InputOffset())-len(raw)+1, what, raw)
		return ""
	}
	return raw
}

// before reports whether an array or object goes on. If not, it reads the end.
func (p *parser) before(end jsontext.Kind) bool {
	if p.err == nil && p.decoder.PeekKind() != end {
		return true
	}
	p.expect(end, "")
	return false
}

func (p *parser) string(what string) string {
	quoted := p.expect('"', what)
	switch {
	case p.err != nil:
		return ""
	case !strings.Contains(quoted, `\`):
		return quoted[1 : len(quoted)-1]
	}
	unquoted, err := jsontext.AppendUnquote(nil, quoted)
	p.check(err)
	return string(unquoted)
}

// text reads what appendText writes.
func (p *parser) text() (s string) {
	const what = `a string, or {"base64": "..."}`
	if p.decoder.PeekKind() != '{' {
		s = p.string(what)
	} else {
		if p.expect('{', what); p.string(what) != "base64" {
			p.fail("want %s", what)
		}
		decoded, err := base64.StdEncoding.DecodeString(p.string(what))
		p.check(err)
		p.expect('}', "}")
		s = string(decoded)
	}
	if len(s) > queue.MaxValueSize {
		p.fail("a value of %d bytes is %w: the limit is %d", len(s), queue.ErrTooLarge, queue.MaxValueSize)
	}
	return s
}

func (p *parser) integer(name string, least, most int64) int64 {
	digits := p.expect('0', "a number")
	n, ok := number.ParseInt(digits)
	if !ok || n < least || n > most {
		p.fail("%q must be a whole number from %d to %d, not %.64s", name, least, most, digits)
	}
	return n
}

func (p *parser) score() (score string) {
	const what = `a score: a number, "inf" or "-inf"`
	var ok bool
	if p.decoder.PeekKind() == '"' {
		score = p.string(what)
		ok = score == "inf" || score == "-inf"
	} else {
		score = p.expect('0', what)
		_, ok = number.ParseFloat(score)
	}
	if !ok {
		p.fail("want %s, not %.64q", what, score)
	}
	return score
}

func (p *parser) contents(shape shape) (words []string) {
	if shape == single {
		return []string{p.text()}
	}
	for p.expect('[', "an array"); p.before(']'); {
		if shape == values {
			words = append(words, p.text())
			continue
		}
		p.expect('[', "a pair")
		if first := p.text(); shape == scored {
			words = append(words, p.score(), first)
		} else {
			words = append(words, first, p.text())
		}
		p.expect(']', "the end of a pair")
	}
	return words
}
