package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/remote"
)

type backupCommand struct {
	location
	File string `arg:"" optional:"" help:"Where to write the tar archive, if not to standard output."`
}

func (c *backupCommand) Run(ctx context.Context, std streams) error {
	if isStandard(c.File) && isTerminal(std.out) {
		return errors.New("an archive is not for a terminal: name a file, or redirect the output")
	}
	var size byteCount
	defer showProgress(std.err, size.String)()
	return writeTo(ctx, c.File, std.out, func(out io.Writer) error {
		out = io.MultiWriter(out, &size)
		if c.URL != "" {
			return c.connect(ctx, func(db *remote.DB) error { return download(ctx, db, out) })
		}
		return c.open(func(db *engine.DB) error { return db.Backup(ctx, out) }, persist.MustExist())
	})
}

// download copies a backup from this project's server.
func download(ctx context.Context, db *remote.DB, out io.Writer) error {
	id, err := db.Do(ctx, "fq.backup", "start")
	if redis.HasErrorPrefix(err, "unknown command") {
		return errors.New("that server is not " + program + ": use export")
	} else if err != nil {
		return err
	}
	for {
		reply, err := db.Do(ctx, "fq.backup", "read", id)
		piece, more := reply.(string)
		if !more {
			return err
		}
		if piece == "" {
			time.Sleep(time.Millisecond) // for the server's disk
		} else if _, err := io.WriteString(out, piece); err != nil {
			return err
		}
	}
}

type restoreCommand struct {
	directory
	File string `arg:"" optional:"" help:"The archive that backup wrote, if it is not on standard input."`
}

func (c *restoreCommand) Run(ctx context.Context, std streams) error {
	if isStandard(c.File) && isTerminal(std.in) {
		return errors.New("name an archive, or redirect the input")
	}
	var size byteCount
	defer showProgress(std.err, size.String)()
	return readFrom(c.File, std.in, func(in io.Reader) error {
		return persist.Restore(c.Dir, io.TeeReader(interruptible{ctx, in.Read}, &size))
	})
}

// A byteCount counts what is written to it.
type byteCount struct{ atomic.Int64 }

func (c *byteCount) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

func (c *byteCount) String() string { return fmt.Sprintf("%d MiB", c.Load()>>20) }
