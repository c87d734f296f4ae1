package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/persist"
)

// A location is the flags that say where the data is.
type location struct {
	Dir string `short:"d" default:"./fastrq-data" env:"FASTRQ_DIR" placeholder:"DIR" help:"The data directory, by default ${default}."`
}

// use opens the data, passes it to work, and closes it.
//
// A command's only acknowledgement is its exit status, so it need not wait for
// the disk until it closes.
func (l location) use(work func(*engine.DB) error, options ...persist.Option) error {
	db, err := persist.Open(l.Dir, append(options, persist.SyncEvery(10*time.Millisecond))...)
	if errors.Is(err, persist.ErrLocked) {
		return fmt.Errorf("%w; if that is a server, use a Redis client", err)
	}
	if err != nil {
		return err
	}
	return closeAfter(db, work(db))
}

// closeAfter closes db, and adds any failure to err, the outcome of the work.
func closeAfter(db *engine.DB, err error) error {
	closeErr := db.Close()
	if err == nil || closeErr == nil || errors.Is(err, closeErr) {
		return cmp.Or(err, closeErr)
	}
	return fmt.Errorf("%w; %w", err, closeErr)
}
