package script

import (
	"bufio"
	"context"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// A client sends a command and returns the reply as it is on the wire.
type client func(words ...string) string

// ours returns a client of a new database.
func ours(t testing.TB, resp3 bool, timeLimit time.Duration) client {
	db := engine.New()
	t.Cleanup(func() { db.Close() })
	env := &command.Env{Table: command.NewTable(), OnPanic: func(_ *command.Command, cause any) { t.Errorf("panic: %v", cause) }}
	env.Table.Add((&runner{log: slog.New(slog.DiscardHandler), timeLimit: timeLimit}).commands())
	out := resp.Writer{RESP3: resp3}
	call := command.Call{Env: env, Out: &out}
	return func(words ...string) string {
		out.Buf = out.Buf[:0]
		cmd, err := env.Table.Find(words)
		if err == nil {
			err = db.Update(context.Background(), func(tx *engine.Tx) error {
				call.Tx = tx
				call.Run(cmd, words)
				return nil
			})
		}
		if err != nil {
			out.Error(command.ErrorText(err))
		}
		return string(out.Buf)
	}
}

// redis returns a client of a new Redis server.
func redis(t testing.TB, resp3 bool) client {
	conn, err := net.Dial("tcp", redistest.Start(t, "redis-server").Addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	in := bufio.NewReader(conn)
	send := func(words ...string) (reply string) {
		const mark = "end of the reply"
		var request, end resp.Writer
		request.Bulks(words...)
		request.Bulks("ECHO", mark)
		end.Bulk(mark)
		_, err := conn.Write(request.Buf)
		for err == nil && !strings.HasSuffix(reply, string(end.Buf)) {
			var line string
			line, err = in.ReadString('\n')
			reply += line
		}
		if err != nil {
			t.Fatalf("%q: %v", words, err)
		}
		return strings.TrimSuffix(reply, string(end.Buf))
	}
	if resp3 {
		send("HELLO", "3")
	}
	return send
}
