package server_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/server"
)

// A search of a list on disk pauses its client, whose replies must stay in order.
func TestSearchOfListOnDisk(t *testing.T) {
	values, dir := make([]string, 20_000), t.TempDir()
	for i := range values {
		values[i] = fmt.Sprintf("%01000d", i)
	}
	db, err := persist.Open(dir)
	expect.Is(t, err, nil)
	expect.OK(t)(queue.New(db, "q").Push(t.Context(), values...))
	expect.Is(t, db.Close(), nil)
	db, err = persist.Open(dir, persist.ListCache(1))
	expect.Is(t, err, nil)
	s := serveWith(t, db, server.Config{}, nil)

	quitter, c := s.dial(), s.dial()
	quitter.Send("LPOS q absent\r\nQUIT\r\n")
	expect.Is(t, quitter.Close(), nil)
	c.Send(fmt.Sprintf("LPOS q %s\r\nPING\r\nLREM q 0 %[1]s\r\nLLEN q\r\nFQ.INDEXOF q %[1]s %s\r\n", values[15_000], values[19_000]))
	expect.Is(t, c.Conn.(*net.TCPConn).CloseWrite(), nil)
	for _, want := range []string{":15000", "+PONG", ":1", ":19999", "*[$-1 :18999]"} {
		replies(t, c.Receive(), want)
	}
}
