package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
)

// numbers returns the lines from first to last.
func numbers(first, last int) string {
	var lines strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintln(&lines, n)
	}
	return lines.String()
}

func TestPush(t *testing.T) {
	const many = 100_000 // lines, enough for several batches
	verifyScripts(t, map[string][]step{
		"arguments are exact": {
			{line: "push -- q a,b  -x \xff\r"},
			{line: "pop --all q", out: "a,b\n\n-x\n\xff\r\n"},
		},
		"front": {
			{line: "push --front q a b"},
			{line: "push --front q", in: "c\nd\n"},
			{line: "pop --all q", out: "d\nc\nb\na\n"},
		},
		"null": {
			{line: "push -0 q", in: "a\nb\x00\x00 \r\x00"},
			{line: "pop -0 --all q", out: "a\nb\x00\x00 \r\x00"},
		},
		"arguments fit a cap whole or not at all": {
			{line: "push --cap 2 q a b c", status: exitDeclined, err: "no room"},
			{line: "push --cap 2 q a b"},
			{line: "push --cap 2 q c", status: exitDeclined, err: "queue is full"},
			{line: "pop --all q", out: "a\nb\n"},
		},
		"lines fill a cap": {
			{line: "push --cap 77777 q", in: numbers(1, many), status: exitDeclined, err: "stopped at line 77778: queue is full"},
			{line: "pop --all q", out: numbers(1, 77777)},
		},
		"overflow prints the evicted": {
			{line: "push --overflow 3 q", in: numbers(1, many), out: numbers(1, many-3)},
			{line: "pop --all q", out: numbers(many-2, many)},
			{line: "push --overflow 1 --scores p", in: "2 b\n1 a\n", out: "2\tb\n"},
		},
		"an evicted value is absent": {
			{line: "push --overflow 2 --if absent q", in: "a\nb\na\nc\na\n", out: "a\nb\n"},
			{line: "pop --all q", out: "c\na\n"},
		},
		"absent": {
			{line: "push --if absent q a b a"},
			{line: "push --if absent q b"},
			{line: "push --if absent --cap 4 q", in: "a\nb\nc\na\n"},
			{line: "pop --all q", out: "a\nb\nc\n"},
		},
		"the key is tested once": {
			{line: "push --if key-exists q a", status: exitDeclined, err: `"q" does not exist`},
			{line: "push --if key-missing q", in: numbers(1, many)},
			{line: "push --if key-missing q", in: "a\n", status: exitDeclined, err: `"q" exists`},
			{line: "push --if key-exists q a"},
			{line: "pop --all q", out: numbers(1, many) + "a\n"},
		},
		"scores": {
			{line: "push --score -1 p b a"},
			{line: "push --scores p", in: "inf\tlast one\n1700000000000 time\n-inf first\n1e-9 small\n"},
			{line: "pop --all --scores p", out: "-Inf\tfirst\n-1\ta\n-1\tb\n1e-09\tsmall\n1700000000000\ttime\n+Inf\tlast one\n"},
		},
		"a bad score stops at its line": {
			{line: "push --scores p", in: "1 a\n\n1,5 b\n3 c\n", status: exitFailure, err: `line 3: want a score such as 2, -0.5 or inf, not "1,5"`},
			{line: "push --scores p 7", status: exitFailure, err: "want a score, a tab or space, and a value"},
			{line: "pop --all p", out: "a\n"},
		},
		"wrong type": {
			{line: "push q a"},
			{line: "push --score 1 q b", status: exitFailure, err: `"q" is a list`},
			{line: "pop --scores q", status: exitFailure, err: `"q" is a list`},
			{line: "pop --all q", out: "a\n"},
		},
	})
}

// stalled is input that has nothing more for now. Reading it calls the function.
type stalled func()

func (s stalled) Read([]byte) (int, error) {
	s()
	return 0, io.EOF
}

// notifier is output that calls the function on each write.
type notifier func()

func (n notifier) Write(p []byte) (int, error) {
	n()
	return len(p), nil
}

func TestInterruptedPushKeepsWhatItPushed(t *testing.T) {
	useTempDir(t)
	ctx, interrupt := context.WithCancel(t.Context())
	in := io.MultiReader(strings.NewReader("a\nb\nunfinished"), stalled(func() { <-t.Context().Done() }))
	// The eviction of a shows that b is in.
	step{line: "push --overflow 1 q", status: exitInterrupted, err: "interrupted"}.verifyWith(ctx, t, in, notifier(interrupt))
	step{line: "pop --all q", out: "b\n"}.verify(t)
}
