package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/fastrq/fastrq-embedded/queue"
)

func readAll(ctx context.Context, in io.Reader, null bool) (texts []string, err error) {
	err = readBatches(ctx, in, framingOf(null), func(batch []record) error {
		for _, r := range batch {
			texts = append(texts, r.text)
		}
		return nil
	})
	return texts, err
}

func TestSavedFilesReadAsCleanOnes(t *testing.T) {
	want := []string{"a", " é "}
	for name, file := range map[string]string{
		"clean":           "a\n é \n",
		"no last newline": "a\n é ",
		"CRLF":            "a\r\n é \r\n",
		"blank lines":     "\n\na\n \t\r\n é \n\n",
		"UTF-8 mark":      "\ufeffa\n é \n",
		"UTF-16LE":        "\xff\xfea\x00\r\x00\n\x00 \x00\xe9\x00 \x00\r\x00\n\x00",
		"UTF-16BE":        "\xfe\xff\x00a\x00\n\x00 \x00\xe9\x00 \x00\n",
	} {
		for _, in := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
			if got, err := readAll(t.Context(), in, false); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

// endless is a line that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestBadInputStopsAtItsLine(t *testing.T) {
	for want, rest := range map[error]io.Reader{
		errNUL:            strings.NewReader("\x00c\n"),
		errLoneCR:         strings.NewReader("\rc\r"),
		io.ErrClosedPipe:  iotest.ErrReader(io.ErrClosedPipe),
		queue.ErrTooLarge: endless{},
	} {
		got, err := readAll(t.Context(), io.MultiReader(strings.NewReader("a\n\nb"), rest), false)
		if !errors.Is(err, want) || !strings.Contains(err.Error(), "line 3") || !slices.Equal(got, []string{"a"}) {
			t.Errorf("got %.20q and %v, want one line and %v", got, err, want)
		}
	}
}

func TestLinesAreNotHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, typed := io.Pipe()
		defer typed.Close()
		batches := make(chan []record, 1)
		go func() {
			_ = readBatches(t.Context(), in, &textLines, func(batch []record) error { batches <- batch; return nil })
		}()
		for i, piece := range []string{"1\n", "2\r\n3", "\n"} {
			_, err := io.WriteString(typed, piece)
			check(t, err)
			// If the line is held back, this deadlocks, which synctest reports.
			if batch := <-batches; !slices.Equal(batch, []record{{string(rune('1' + i)), i + 1}}) {
				t.Errorf("after %q, got %v", piece, batch)
			}
		}
	})
}

// FuzzReadBatches checks that how input is cut up does not matter, and that NUL
// terminated values keep every byte.
func FuzzReadBatches(f *testing.F) {
	f.Add("a\r\n\n\xffb")
	f.Add("\xff\xfea\x00\n\x00")
	f.Add("\x00\x00" + strings.Repeat("long", 3000))
	f.Fuzz(func(t *testing.T, input string) {
		whole, wholeErr := readAll(t.Context(), strings.NewReader(input), false)
		cut, cutErr := readAll(t.Context(), iotest.OneByteReader(strings.NewReader(input)), false)
		if !slices.Equal(whole, cut) || (wholeErr == nil) != (cutErr == nil) {
			t.Errorf("whole: %q, %v; byte by byte: %q, %v", whole, wholeErr, cut, cutErr)
		}
		exact, err := readAll(t.Context(), strings.NewReader(input+"\x00"), true)
		if err != nil || !slices.Equal(exact, strings.Split(input, "\x00")) {
			t.Errorf("with --null: %q, %v", exact, err)
		}
	})
}

func FuzzScoredRoundTrip(f *testing.F) {
	f.Add("-0.5 a b")
	f.Add("1e300\t")
	f.Fuzz(func(t *testing.T, text string) {
		item, err := parseScored(text)
		if err != nil {
			return
		}
		line := printer{}.appendScored(nil, item)
		if again, err := parseScored(string(line[:len(line)-1])); err != nil || again != item {
			t.Errorf("%v printed as %q, which reads as %v, %v", item, line, again, err)
		}
	})
}
