package main

import (
	"bufio"
	"context"
	"io"
	"slices"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

func TestRun(t *testing.T) {
	want := []string{
		"no answer from busy@example.com on attempt 1",
		"no answer from gone@example.com on attempt 1",
		"no answer from gone@example.com on attempt 2",
		"no answer from gone@example.com on attempt 3",
		"sent to ann@example.com on attempt 1",
		"sent to busy@example.com on attempt 2",
	}
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	printed, out := io.Pipe()
	dir := t.TempDir()
	go func() { out.CloseWithError(run(ctx, dir, out)) }()

	var got []string
	lines := bufio.NewScanner(printed)
	for lines.Scan() {
		if got = append(got, lines.Text()); len(got) == len(want) {
			stop()
		}
	}
	expect.Is(t, lines.Err(), nil)
	slices.Sort(got)
	expect.Equal(t, got, want)
}
