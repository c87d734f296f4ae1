package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"sync/atomic"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/fastrq/fastrq-embedded/internal/visible"
)

// atomicWrite is Linux's PIPE_BUF: a pipe takes this much whole or not at all.
const atomicWrite = 4096

// A printer writes elements, each as a record.
type printer struct {
	out      io.Writer
	null     bool
	terminal bool
}

func newPrinter(out io.Writer, null bool) printer {
	return printer{out, null, isTerminal(out)}
}

// A formatter appends the record for an element.
type formatter[T any] func(p printer, buf []byte, element T) []byte

// appendValue ends a record with value, exactly unless it goes to a terminal.
func (p printer) appendValue(buf []byte, value string) []byte {
	if p.terminal {
		value = visible.String(value)
	}
	return append(append(buf, value...), framingOf(p.null).end())
}

// printAll writes elements and returns how many were certainly written whole. It
// returns as soon as ctx ends, even if the output is blocked.
func printAll[T any](ctx context.Context, p printer, elements []T, format formatter[T]) (int, error) {
	if len(elements) == 0 {
		return 0, nil
	}
	var printed atomic.Int64
	done := make(chan error, 1)
	go func() {
		var buf []byte
		var ends []int // of the records in buf
		flush := func() error {
			if len(ends) == 0 || ctx.Err() != nil {
				return ctx.Err()
			}
			size := ends[len(ends)-1]
			n, err := p.out.Write(buf[:size])
			for _, end := range ends {
				if end <= n {
					printed.Add(1)
				}
			}
			buf, ends = append(buf[:0], buf[size:]...), ends[:0]
			return err
		}
		for _, element := range elements {
			if buf = format(p, buf, element); len(buf) > atomicWrite {
				if err := flush(); err != nil {
					done <- err
					return
				}
			}
			ends = append(ends, len(buf))
		}
		done <- flush()
	}()
	select {
	case err := <-done:
		return int(printed.Load()), err
	case <-ctx.Done():
		return int(printed.Load()), errInterrupted
	}
}

// forJSON returns where to write JSON that has users' text in it.
func forJSON(out io.Writer) io.Writer {
	if isTerminal(out) {
		return jsonEscaper{out}
	}
	return out
}

// A jsonEscaper escapes the characters that JSON allows in a string, but that a terminal
// would hide or obey. A write must not split a character.
type jsonEscaper struct{ out io.Writer }

func (e jsonEscaper) Write(text []byte) (int, error) {
	var escaped []byte
	for _, r := range string(text) {
		if r == '\n' || strconv.IsPrint(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	if _, err := e.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(text), nil
}
