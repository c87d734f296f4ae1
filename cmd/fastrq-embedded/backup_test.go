package main

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/server"
)

func TestBackupOfADirectory(t *testing.T) {
	useTempDir(t)
	file := filepath.Join(t.TempDir(), "backup.tar")
	verifyAll(t,
		step{line: "import", in: everyType},
		step{line: "backup " + file},
		step{line: "restore " + file, status: exitFailure, err: "it has a store"},
	)
	useTempDir(t)
	step{line: "restore " + file}.verify(t)
	expect.Equal(t, sortedExport(t), everyType)
}

func TestBackupOfARunningServer(t *testing.T) {
	db, err := persist.Open(t.TempDir())
	check(t, err)
	addr := serveEngine(t, db, server.Config{})
	values := strings.Repeat(strings.Repeat("x", 1000)+"\n", 5000) // many pieces
	step{line: "push q --url redis://" + addr, in: values}.verify(t)
	archive := output(t, "backup --url redis://"+addr)
	useTempDir(t)
	verifyAll(t, step{line: "restore", in: archive}, step{line: "pop --all q", out: values})
}

func TestServersWithNothingToBackUp(t *testing.T) {
	addr := serveEngine(t, engine.New(), server.Config{})
	step{line: "backup --url redis://" + addr, status: exitFailure, err: "in memory"}.verify(t)
	step{line: "backup --url redis://" + redistest.Start(t, "redis-server").Addr, status: exitFailure, err: "use export"}.verify(t)
}

func TestAStalledPipeDoesNotHoldUpASignal(t *testing.T) {
	interrupted := func(line, start string) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		stall := func() {
			interrupt()
			<-t.Context().Done()
		}
		in := io.MultiReader(strings.NewReader(start), stalled(stall))
		step{line: line, status: exitInterrupted, err: "interrupted"}.verifyWith(ctx, t, in, notifier(stall))
	}
	useTempDir(t)
	step{line: "push q a"}.verify(t)
	interrupted("export", "")
	interrupted("backup", "")
	archive := output(t, "backup")
	useTempDir(t)
	interrupted("restore", archive[:len(archive)/2])
	verifyAll(t, step{line: "restore", in: archive}, step{line: "pop q", out: "a\n"})
}
