// Package transfer lists keys, and moves them to and from JSON Lines. It uses only
// Redis's own commands, so the same code serves this project, Redis, Valkey and their
// clusters. The file docs/cli.md has the format.
package transfer

import (
	"context"
	"encoding/base64"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
)

// MaxLine is the most bytes in a line. It fits the longest field with the longest
// value, neither of which more than doubles as JSON.
const MaxLine = 4*queue.MaxValueSize + 1<<20

// Unnamed stands for the number of a database where none was given.
const Unnamed = -1

// Databases returns a client for one database of a server, the same one each time.
type Databases func(ctx context.Context, number int) (*remote.DB, error)

// A line is a key with its contents, or with a part of them.
type line struct {
	db       int
	key      string
	kind     *kind
	words    []string // as kind.add takes them, so a score comes before its member
	deadline int64    // in Unix milliseconds, or zero
	more     bool     // the next line has more of this key
}

// appendText appends s as a JSON string if it is text, and as {"base64": ...} if not.
func appendText(buf []byte, s string) []byte {
	var classes byte
	for i := range len(s) {
		classes |= byteClasses[s[i]]
	}
	switch {
	case classes == 0:
		return append(append(append(buf, '"'), s...), '"')
	case classes&control == 0 && utf8.ValidString(s):
		buf, _ = jsontext.AppendQuote(buf, s) // it fails only on what is not UTF-8
		return buf
	}
	return append(base64.StdEncoding.AppendEncode(append(buf, `{"base64":"`...), []byte(s)), `"}`...)
}

const (
	special = 1 << iota // needs an escape, or a check for UTF-8
	control             // would take six bytes in a JSON string
)

var byteClasses = func() (classes [256]byte) {
	for b := range classes {
		switch {
		case b == '\t', b == '\n', b == '\r', b == '"', b == '\\', b >= utf8.RuneSelf:
			classes[b] = special
		case b < ' ':
			classes[b] = control
		}
	}
	return classes
}()
