package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

func TestPop(t *testing.T) {
	script := func(push string, in string) []step {
		return []step{
			{line: push, in: in},
			{line: "pop q", out: "a\n"},
			{line: "pop --back -n 2 q", out: "e\nd\n"},
			{line: "pop -n 9 q", out: "b\nc\n"},
			{line: "pop q", status: exitDeclined, err: "queue is empty"},
			{line: "pop -n 2 q", status: exitDeclined, err: "queue is empty"},
			{line: "pop --all q"},
		}
	}
	verifyScripts(t, map[string][]step{
		"list":     script("push q", "a\nb\nc\nd\ne\n"),
		"priority": script("push --scores q", "3 c\n1 a\n5 e\n2 b\n4 d\n"),
		"count over a batch": {
			{line: "push q", in: numbers(1, 3000)},
			{line: "pop -n 2500 q", out: numbers(1, 2500)},
			{line: "pop --all q", out: numbers(2501, 3000)},
		},
	})
}

// A smallDisk takes room bytes, then calls full and fails.
type smallDisk struct {
	strings.Builder
	room int
	full func()
}

func (d *smallDisk) Write(p []byte) (int, error) {
	n, _ := d.Builder.Write(p[:min(len(p), d.room-d.Len())])
	if n == len(p) {
		return n, nil
	}
	if d.full != nil {
		d.full()
	}
	return n, errors.New("disk full")
}

func TestPopLeavesWhatItCannotPrint(t *testing.T) {
	all := numbers(10000, 13000)
	for name, c := range map[string]struct{ push, pop string }{
		"front":    {"push", "pop"},
		"back":     {"push --front", "pop --back"},
		"priority": {"push --score 1", "pop"},
	} {
		for _, room := range []int{0, 5, 6, 5000, len(all) - 1} {
			t.Run(fmt.Sprint(name, "/", room), func(t *testing.T) {
				useTempDir(t)
				step{line: c.push + " --ttl 1h q", in: all}.verify(t)
				disk := &smallDisk{room: room}
				step{line: c.pop + " --all q", status: exitFailure, err: "disk full"}.verifyWith(t.Context(), t, nil, disk)
				if keys := listKeys(t); len(keys) != 1 || keys[0].Deadline == 0 {
					t.Errorf("the keys are %+v, want one with a deadline", keys)
				}
				whole := strings.LastIndex(disk.String(), "\n") + 1
				step{line: c.pop + " --all q", out: all[whole:]}.verify(t)
			})
		}
	}
}

func TestInterruptedPopLosesNothing(t *testing.T) {
	useTempDir(t)
	step{line: "push q a b"}.verify(t)
	ctx, interrupt := context.WithCancel(t.Context())
	blocked := notifier(func() {
		interrupt()
		<-t.Context().Done()
	})
	step{line: "pop --all q", status: exitInterrupted, err: "interrupted"}.verifyWith(ctx, t, nil, blocked)
	step{line: "pop --all q", out: "a\nb\n"}.verify(t)
}

// shared is a backend that others may be using too.
type shared struct{ queue.Backend }

func TestSharedPopPutsBackWhatItCannotPrint(t *testing.T) {
	for back, want := range map[bool][]string{false: {"c", "d"}, true: {"a", "b"}} {
		ctx, db := t.Context(), engine.New()
		q := queue.New(db, "q")
		_, pushErr := q.Push(ctx, "a", "b", "c", "d")
		_, expireErr := q.Expire(ctx, time.Hour)
		check(t, errors.Join(pushErr, expireErr))
		err := (&popCommand{Key: "q", All: true, Back: back}).pop(ctx, shared{db}, streams{out: &smallDisk{room: 5}})
		if err == nil || !strings.Contains(err.Error(), "disk full; put back 2") {
			t.Errorf("got error %v", err)
		}
		left, rangeErr := q.Range(ctx, 0, -1)
		ttl, ttlErr := q.TTL(ctx)
		check(t, errors.Join(rangeErr, ttlErr, db.Close()))
		if !slices.Equal(left, want) || ttl <= 0 {
			t.Errorf("%q is left, for %v; want %q with its deadline", left, ttl, want)
		}
	}
}

func TestSharedPopShowsWhatItCannotPutBack(t *testing.T) {
	db := engine.New()
	_, err := queue.New(db, "q").Push(t.Context(), "a", "b", "c")
	check(t, err)
	var stderr strings.Builder
	disk := &smallDisk{room: 2, full: func() { _ = db.Close() }}
	err = (&popCommand{Key: "q", All: true}).pop(t.Context(), shared{db}, streams{nil, disk, &stderr})
	if err == nil || !strings.Contains(err.Error(), "putting them back failed") || stderr.String() != "b\nc\n" {
		t.Errorf("got error %v and standard error %q", err, &stderr)
	}
}

func TestPopSurvivesAClosedPipe(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no SIGPIPE")
	}
	useTempDir(t)
	const last = 200_000 // more than a pipe holds
	step{line: "push q", in: numbers(1, last)}.verify(t)
	var stderr strings.Builder
	cmd := process(t, "pop", "--all", "q")
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	_, err = bufio.NewReader(pipe).ReadString('\n')
	check(t, errors.Join(err, pipe.Close()))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailure || !strings.Contains(stderr.String(), "broken pipe") {
		t.Fatalf("%v: %s", cmd.ProcessState, &stderr)
	}
	step{line: "pop --all q", out: numbers(last-listKeys(t)[0].Length+1, last)}.verify(t)
}

func TestTerminalGetsNoControlCharacters(t *testing.T) {
	got := string(printer{terminal: true}.appendValue(nil, "a\x1b[2J\nb"))
	if want := `"a\x1b[2J\nb"` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
