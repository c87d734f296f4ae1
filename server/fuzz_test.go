package server_test

import (
	"bytes"
	"io"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/server"
)

// FuzzCommands looks for input that makes a command panic, or a connection hang.
func FuzzCommands(f *testing.F) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 1))}
	for _, group := range server.New(nil, server.Config{}).Groups() {
		var input strings.Builder
		for i := range 3 * len(group.Commands) {
			input.WriteString(strings.Join(g.command(&group.Commands[i%len(group.Commands)], group.Name), " ") + "\n")
		}
		f.Add(input.String())
	}
	f.Fuzz(func(t *testing.T, input string) {
		var errorLog bytes.Buffer
		db := engine.New(engine.MaxMemory(64 << 20))
		defer db.Close()
		s := server.New(db, server.Config{Logger: slog.New(slog.NewTextHandler(&errorLog, &slog.HandlerOptions{Level: slog.LevelError}))})
		conn, err := s.Dial(t.Context(), "", "")
		expect.Is(t, err, nil)
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		_, _ = io.WriteString(conn, input+"\nQUIT\n") // the input may have closed it
		_ = conn.SetDeadline(time.Now().Add(20 * time.Millisecond))
		_, _ = io.Copy(io.Discard, conn)
		expect.Is(t, s.Close(), nil)
		expect.Equal(t, errorLog.String(), "")
	})
}
