package resp

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

func readAll(r *Reader, src io.Reader) (commands [][]string, err error) {
	for {
		r.Upcoming(nil, 2) // must make no difference
		words, err := r.Next()
		if words == nil && err == nil {
			err = r.Fill(src)
		}
		if err != nil {
			return commands, err
		}
		if words != nil {
			copied := slices.Clone(words)
			for i := range copied {
				copied[i] = strings.Clone(copied[i])
			}
			commands = append(commands, copied)
		}
	}
}

// FuzzReader checks that the way input is cut up changes nothing, and that what
// was parsed can be written and parsed again.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		"*2\r\n$4\r\nECHO\r\n$10\r\n0123456789\r\n*0\r\nPING\r\n",
		"set \"a\\x41\\n\" 'b\\'c' d\n\"open\n",
		"*1\r\n$9223372036854775807\r\n", "*1\r\n$-2\r\n", "*1\r\n\r\n\r\n\r\n", "GET / HTTP/1.1\r\n",
	} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, input string, guest bool) {
		if len(input) > MaxInline {
			t.Skip("a line over the limit is refused sooner or later by how it arrives")
		}
		whole, errWhole := readAll(&Reader{Guest: guest}, strings.NewReader(input))
		pieces, errPieces := readAll(&Reader{Guest: guest}, iotest.OneByteReader(strings.NewReader(input)))
		expect.Equal(t, pieces, whole)
		expect.Equal(t, errPieces, errWhole)

		var w Writer
		for _, words := range whole {
			w.Bulks(words...)
		}
		again, _ := readAll(new(Reader), strings.NewReader(string(w.Buf)))
		expect.Equal(t, again, whole)
	})
}

type choppy struct {
	*rand.Rand
	io.Reader
}

func (c choppy) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), 1<<c.IntN(18))]) }

func TestCommandsAcrossBuffers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var w Writer
	want := make([][]string, 300)
	for i := range want {
		for range 1 + rng.IntN(1<<rng.IntN(8)) {
			want[i] = append(want[i], strings.Repeat(string(rune('a'+rng.IntN(26))), rng.IntN(1<<rng.IntN(15))))
		}
		w.Bulks(want[i]...)
	}
	got, err := readAll(new(Reader), choppy{rng, strings.NewReader(string(w.Buf))})
	expect.Is(t, err, io.EOF)
	expect.Equal(t, got, want)
}

func TestEndlessLines(t *testing.T) {
	for prefix, want := range map[string]ProtocolError{
		"": "too big inline request", "*": "too big mbulk count string", "*1\r\n$": "too big bulk count string",
	} {
		var r Reader
		_, err := readAll(&r, strings.NewReader(prefix+strings.Repeat("1", 100*MaxInline)))
		if !errors.Is(err, want) || r.Size() > 4*MaxInline {
			t.Errorf("after %q: %v, holding %d bytes", prefix, err, r.Size())
		}
	}
}

func TestPipelineAllocatesNothing(t *testing.T) {
	var r Reader
	src, input := new(strings.Reader), strings.Repeat("*2\r\n$4\r\nLPOP\r\n$1\r\nq\r\n", 16)
	expect.Equal(t, testing.AllocsPerRun(100, func() {
		src.Reset(input)
		_ = r.Fill(src)
		for words, _ := r.Next(); words != nil; {
			words, _ = r.Next()
		}
	}), 0)
	expect.Equal(t, r.Buffered(), 0)
}

func TestUpcoming(t *testing.T) {
	var w Writer
	w.Bulks("GET", "a")
	w.Bulks("PING")
	w.Bulks("SET", "b", "c")
	var r Reader
	expect.Is(t, r.Fill(strings.NewReader(string(w.Buf)+"*3\r\n$3\r\nSET\r\n$1\r\nd\r\n")), nil)
	expect.Equal(t, r.Upcoming(nil, 2), []string{"a"})
	expect.Equal(t, r.Upcoming(nil, 9), []string{"a", "b"})
	expect.Slice(t, "GET", "a")(r.Next())
}
