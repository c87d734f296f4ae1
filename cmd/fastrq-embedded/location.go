package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
)

// A directory is the flag that names one.
type directory struct {
	Dir string `short:"d" default:"./fastrq-data" env:"FASTRQ_DIR" placeholder:"DIR" help:"The data directory, by default ${default}."`
}

// open passes the directory's engine to work, and closes it.
//
// A command's only acknowledgement is its exit status, so it need not wait for
// the disk until it closes.
func (d directory) open(work func(*engine.DB) error, options ...persist.Option) error {
	db, err := persist.Open(d.Dir, append(options, persist.SyncEvery(10*time.Millisecond))...)
	if errors.Is(err, persist.ErrLocked) {
		return fmt.Errorf("%w; if that is a server, use --url, as in --url redis://127.0.0.1:6379", err)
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

// A location is the flags that say where the data is: on a server if there is a URL,
// and otherwise in a directory.
type location struct {
	directory
	URL string `short:"u" env:"FASTRQ_URL" placeholder:"URL" help:"Use a server, not a directory: redis://[:PASSWORD@]HOST:PORT[/DB], rediss:// or unix://PATH."`
}

// AfterApply lets either flag override the environment.
func (l *location) AfterApply(parsed *kong.Context) error {
	switch dir, url := given(parsed, "dir"), given(parsed, "url"); {
	case dir && url:
		return errors.New("--dir and --url can't be used together")
	case url && l.URL == "":
		return errors.New("--url is empty")
	case dir:
		l.URL = ""
	}
	return nil
}

// given reports whether a flag is on the command line.
func given(parsed *kong.Context, flag string) bool {
	return slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == flag })
}

// collectRarely has the collector wait for 16 MiB more garbage, until restore is called.
// A command that streams keeps so little that it would spend half its time collecting.
// The block that does it is never touched, and so takes no memory itself.
func collectRarely() (restore func()) {
	block := make([]byte, 16<<20)
	return func() { runtime.KeepAlive(block) }
}

// use passes the data to work. The options are for a directory.
func (l *location) use(ctx context.Context, work func(queue.Backend) error, options ...persist.Option) error {
	defer collectRarely()()
	if l.URL == "" {
		return l.open(func(db *engine.DB) error { return work(db) }, options...)
	}
	return l.connect(ctx, func(db *remote.DB) error { return work(db) })
}

func (l *location) connect(ctx context.Context, work func(*remote.DB) error) error {
	db, err := l.dial(ctx, urlDatabase(l.URL))
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}

// dial opens one of the server's databases.
func (l *location) dial(ctx context.Context, number int) (*remote.DB, error) {
	db, err := remote.Open(ctx, clientURL(l.URL, number))
	if redis.HasErrorPrefix(err, "NOAUTH") { // its own words are about HELLO
		return nil, errors.New("the server needs a password: put it in the URL, as in FASTRQ_URL=redis://:PASSWORD@HOST:PORT")
	}
	return db, err
}
