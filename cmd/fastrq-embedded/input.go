package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fastrq/fastrq-embedded/queue"
)

const (
	// readSize bounds a batch, but for one long record.
	readSize = 256 << 10
	// chunkSize is the most that one short record keeps from being freed.
	chunkSize = 32 << 10
	// maxRecord leaves room for a score and a line ending.
	maxRecord = queue.MaxValueSize + 1<<10
)

var (
	errLongRecord = fmt.Errorf("value is %w: the limit is %d bytes", queue.ErrTooLarge, queue.MaxValueSize)
	errNUL        = errors.New("a NUL byte is not text: use --null if it ends each value, or save the file as UTF-8")
	errLoneCR     = errors.New("a carriage return inside a line: end lines with LF or CRLF, or use --null to keep every byte")
)

// A framing is how input is split into records.
type framing struct {
	// text means lines, of which blank ones are dropped, after a byte-order mark that is
	// heeded. Otherwise records are exact bytes, ended by NUL.
	text    bool
	clean   func(line []byte) ([]byte, error)
	max     int
	errLong error
}

var (
	textLines = framing{true, cleanLine, maxRecord, errLongRecord}
	nulEnded  = framing{false, nil, maxRecord, errLongRecord}
)

func framingOf(null bool) *framing {
	if null {
		return &nulEnded
	}
	return &textLines
}

// A record is a value as it was read, with its position from 1.
type record struct {
	text   string
	number int
}

// readBatches passes the records of in to visit. A batch is whatever has arrived, so
// input that trickles in is not held back. The records before a bad one are visited.
func readBatches(ctx context.Context, in io.Reader, f *framing, visit func([]record) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Reading has its own goroutine because a read cannot be interrupted.
	batches, done := make(chan []record), make(chan error, 1)
	go func() {
		var batch []record
		flush := func() error {
			if len(batch) > 0 {
				select {
				case batches <- batch:
					batch = make([]record, 0, len(batch))
				case <-ctx.Done():
				}
			}
			return ctx.Err()
		}
		source := bufio.NewReaderSize(hookedReader{in, flush}, readSize)
		err := readRecords(source, f, func(r record) { batch = append(batch, r) })
		_ = flush() // fails only once nobody listens
		done <- err
	}()
	for {
		select {
		case batch := <-batches:
			if err := visit(batch); err != nil {
				return err
			}
		case err := <-done:
			return err
		case <-ctx.Done():
			return errInterrupted
		}
	}
}

// A hookedReader calls before ahead of each read, which might block.
type hookedReader struct {
	io.Reader
	before func() error
}

func (r hookedReader) Read(p []byte) (int, error) {
	if err := r.before(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func readRecords(in io.Reader, f *framing, emit func(record)) error {
	if f.text {
		in = transform.NewReader(in, prompt{unicode.BOMOverride(transform.Nop)})
	}
	reader := bufio.NewReaderSize(in, chunkSize)
	var texts chunk
	for number, last := 1, false; !last; number++ {
		data, err := f.read(reader)
		if last = errors.Is(err, io.EOF); last {
			err = nil
		}
		keep := !last || len(data) > 0
		if err == nil && f.text {
			data, err = f.clean(data)
			keep = len(bytes.TrimSpace(data)) > 0
		}
		if err != nil {
			return f.at(number, err)
		}
		if keep {
			emit(record{texts.add(data), number})
		}
	}
	return nil
}

// A chunk makes many short strings of one allocation.
type chunk struct{ strings.Builder }

func (c *chunk) add(data []byte) string {
	if c.Cap()-c.Len() < len(data) {
		c.Reset()
		c.Grow(max(len(data), chunkSize))
	}
	c.Write(data)
	return c.String()[c.Len()-len(data):]
}

// read returns the bytes before the next end, valid until the next read.
func (f *framing) read(reader *bufio.Reader) ([]byte, error) {
	var long []byte
	end := f.end()
	for {
		data, err := reader.ReadSlice(end)
		full := errors.Is(err, bufio.ErrBufferFull)
		if full || long != nil {
			long = append(long, data...)
			data = long
		}
		switch {
		case len(data) > f.max:
			return nil, f.errLong
		case !full:
			return bytes.TrimSuffix(data, []byte{end}), err
		}
	}
}

// cleanLine drops the CR of a CRLF, and refuses what is probably several values.
func cleanLine(line []byte) ([]byte, error) {
	line = bytes.TrimRight(line, "\r")
	switch {
	case bytes.IndexByte(line, 0) >= 0:
		return nil, errNUL
	case bytes.IndexByte(line, '\r') >= 0:
		return nil, errLoneCR
	}
	return line, nil
}

// prompt lets a first line of one character through at once. BOMOverride would
// hold it back while it waits for a third byte.
type prompt struct{ transform.Transformer }

func (p prompt) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	return p.Transformer.Transform(dst, src, atEOF || len(src) == 2 && src[0] < utf8.RuneSelf && src[1] == '\n')
}

func (f *framing) end() byte {
	if f.text {
		return '\n'
	}
	return 0
}

// at says where the reading of input stopped.
func (f *framing) at(number int, err error) error {
	unit := "value"
	if f.text {
		unit = "line"
	}
	return fmt.Errorf("stopped at %s %d: %w", unit, number, err)
}
