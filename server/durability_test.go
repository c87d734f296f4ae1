package server_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/server"
)

// A slowDisk is an empty storage whose every sync waits for the test's verdict.
type slowDisk struct {
	engine.Storage
	syncing chan string // the record
	verdict chan error
}

func (slowDisk) Seek(_, _ []byte, _ func(_, _ []byte) error) error { return nil }
func (slowDisk) Scan([]byte, func(_, _ []byte) error) error        { return nil }
func (slowDisk) Replay(func([]byte) error) error                   { return nil }
func (slowDisk) Checkpoint() (engine.Checkpoint, error)            { return nil, errors.New("not needed") }
func (slowDisk) Size() int64                                       { return 0 }
func (slowDisk) Room() int64                                       { return 1 << 40 }
func (slowDisk) Close() error                                      { return nil }

func (d slowDisk) Append(record []byte) error {
	d.syncing <- string(record)
	return <-d.verdict
}

func serveOnSlowDisk(t *testing.T) (served, slowDisk) {
	disk := slowDisk{syncing: make(chan string), verdict: make(chan error)}
	db, err := engine.Open(disk, engine.Config{})
	expect.Is(t, err, nil)
	return serveWith(t, db, server.Config{}, nil), disk
}

func silent(t *testing.T, clients ...*redistest.Client) {
	t.Helper()
	for _, c := range clients {
		_ = c.SetReadDeadline(time.Now().Add(20 * time.Millisecond))
		if n, _ := c.Read(make([]byte, 1)); n > 0 {
			t.Error("a reply came before its sync")
		}
	}
}

func TestNothingIsToldBeforeItsSync(t *testing.T) {
	s, disk := serveOnSlowDisk(t)
	writer, reader, waiter, subscriber := s.dial(), s.dial(), s.dial(), s.dial()
	subscriber.Do("SUBSCRIBE", "c")
	waiter.Send("BLPOP q 0\r\n")
	reader.Await("blocked_clients:1")

	writer.Send("MULTI\r\nRPUSH q first\r\nPUBLISH c done\r\nSET k second\r\nEXEC\r\n")
	if record := <-disk.syncing; !strings.Contains(record, "first") || !strings.Contains(record, "second") {
		t.Errorf("a transaction was split between records: %q", record)
	}
	reader.Send("GET k\r\n")
	silent(t, writer, reader, waiter, subscriber)

	disk.verdict <- nil
	replies(t, writer.Receive(), "+OK")
	replies(t, reader.Receive(), `"second"`)
	replies(t, waiter.Receive(), `*["q" "first"]`)
	replies(t, subscriber.Receive(), `*["message" "c" "done"]`)
}

func TestFailedSyncIsNeverAcknowledged(t *testing.T) {
	s, disk := serveOnSlowDisk(t)
	c := s.dial()
	c.Send("RPUSH q a\r\nRPUSH q b\r\n")
	<-disk.syncing
	disk.verdict <- errors.New("broken")
	replies(t, c.Receive(), "-ERR storage failed: broken")
	expect.Equal(t, nextReply(c), "closed")
}
