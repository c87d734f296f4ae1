package server

import (
	"bufio"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
)

const (
	maxBackups     = 8 // at a time
	backupPiece    = 256 << 10
	backupReadyMax = 8           // pieces that are read from disk ahead of the client
	backupPatience = time.Minute // after which a client is taken to have left

	errNoBackup       = command.Error("ERR no such backup: it has ended, or was not read for a minute")
	errTooManyBackups = command.Error("ERR too many backups are under way")
)

// backups lets clients download [engine.DB.Backup]. A command runs as the writer, and
// cannot wait for the disk, so it only hands over what another goroutine has ready.
type backups struct {
	db    *engine.DB
	open  context.Context
	close context.CancelFunc
	byID  map[string]*backup // belongs to the writer
}

type backup struct {
	pieces chan []byte
	err    error // set before pieces is closed

	wanted context.Context
	idle   *time.Timer // ends wanted
}

func newBackups(db *engine.DB) *backups {
	b := &backups{db: db, byID: map[string]*backup{}}
	b.open, b.close = context.WithCancel(context.Background())
	return b
}

func (b *backups) commands() command.Group {
	return command.Group{Name: "module", Title: "Backup", Commands: []command.Command{
		{Name: "fq.backup", Arity: -2},
		{Name: "fq.backup|start", Arity: 2, Flags: command.NoScript, Run: b.start, Go: "engine.DB.Backup"},
		{Name: "fq.backup|read", Arity: 3, Flags: command.NoScript, Run: b.read, Syntax: "id"},
	}}
}

// start replies with an ID for read.
func (b *backups) start(c *command.Call) error {
	maps.DeleteFunc(b.byID, func(_ string, old *backup) bool { return old.wanted.Err() != nil })
	if len(b.byID) >= maxBackups {
		return errTooManyBackups
	}
	wanted, abandon := context.WithCancel(b.open)
	id, next := rand.Text(), &backup{pieces: make(chan []byte, backupReadyMax), wanted: wanted, idle: time.AfterFunc(backupPatience, abandon)}
	b.byID[id] = next
	go func() {
		defer close(next.pieces)
		out := bufio.NewWriterSize(next, backupPiece)
		if next.err = b.db.Backup(wanted, out); next.err == nil {
			next.err = out.Flush()
		}
	}()
	c.Out.Bulk(id)
	return nil
}

// read replies with the next piece, which is empty if none is ready, or with nil at the end.
func (b *backups) read(c *command.Call) error {
	id := c.Next()
	from := b.byID[id]
	if from == nil || from.wanted.Err() != nil {
		return errNoBackup
	}
	select {
	case piece, more := <-from.pieces:
		if !more {
			delete(b.byID, id)
			from.idle.Reset(0)
			c.Out.Null()
			return from.err
		}
		c.Out.Bytes(piece)
	default:
		c.Out.Bulk("")
	}
	from.idle.Reset(backupPatience)
	return nil
}

func (b *backup) Write(piece []byte) (int, error) {
	select {
	case b.pieces <- slices.Clone(piece):
		return len(piece), nil
	case <-b.wanted.Done():
		return 0, b.wanted.Err()
	}
}
