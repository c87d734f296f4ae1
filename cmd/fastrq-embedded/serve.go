package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/net/netutil"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/monitor"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/server"
)

// shutdownGrace is how long clients have to take their last replies. It leaves
// time to sync within the ten seconds that Docker allows.
const shutdownGrace = 5 * time.Second

// The limits of --http. Its clients must not use up the files that the storage needs.
const (
	maxHTTPClients = 1000
	maxRequestHead = 256 << 10 // an address may have the longest key in it
	httpPatience   = time.Minute
)

type serveCommand struct {
	directory
	Memory    bool       `env:"FASTRQ_MEMORY" help:"Keep the data in memory only."`
	Sync      syncPolicy `env:"FASTRQ_SYNC" default:"always" placeholder:"WHEN" help:"Sync before each reply ('always', the default), or at an interval such as 10ms."`
	MaxMemory byteSize   `env:"FASTRQ_MAX_MEMORY" placeholder:"SIZE" help:"Refuse to grow while the data in memory takes this much, such as 2GiB."`
	ListCache *byteSize  `env:"FASTRQ_LIST_CACHE" placeholder:"SIZE" help:"How much of the lists on disk to keep in memory, by default 32MiB."`

	network
	PasswordFile string `env:"FASTRQ_PASSWORD_FILE" placeholder:"FILE" help:"Require the password in this file. Otherwise it is $$FASTRQ_PASSWORD, if set."`
	MaxClients   int    `env:"FASTRQ_MAX_CLIENTS" default:"10000" placeholder:"N" help:"The most connections at a time, by default ${default}."`
	Log          string `env:"FASTRQ_LOG" enum:"text,json" default:"text" placeholder:"FORMAT" help:"Log to standard error as 'text', the default, or 'json'."`
}

// A syncPolicy is the interval between syncs, or zero for one before each reply.
type syncPolicy time.Duration

func (p *syncPolicy) UnmarshalText(text []byte) error {
	interval, err := time.ParseDuration(string(text))
	if string(text) != "always" && (err != nil || interval <= 0) {
		return fmt.Errorf("want 'always' or an interval such as 10ms, not %q", text)
	}
	*p = syncPolicy(interval)
	return nil
}

func (p syncPolicy) String() string {
	if p == 0 {
		return "always"
	}
	return time.Duration(p).String()
}

func (c *serveCommand) Validate(parsed *kong.Context) error {
	if c.MaxClients < 1 {
		return fmt.Errorf("--max-clients must be at least 1, not %d", c.MaxClients)
	}
	// Whoever names a directory must not be left with nothing in it. Only a flag
	// overrides the environment.
	inEnvironment := os.Getenv("FASTRQ_DIR") != "" || os.Getenv("FASTRQ_SYNC") != ""
	wantsDisk := given(parsed, "dir") || given(parsed, "sync") || inEnvironment && !given(parsed, "memory")
	if c.Memory && wantsDisk {
		return errors.New("--memory can't be used with --dir or --sync, as flags or from the environment")
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context, std streams) error {
	password, err := c.password()
	if err != nil {
		return err
	}
	log := c.logger(std.err)
	config := server.Config{Password: password, MaxClients: c.MaxClients, Logger: log}
	listeners, err := c.listen(config)
	if err != nil {
		return err
	}
	defer listeners.close()
	db, err := c.openEngine(log)
	if err != nil {
		return err
	}
	if err := closeAfter(db, serve(ctx, db, config, listeners)); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}

func (c *serveCommand) password() (string, error) {
	if c.PasswordFile == "" {
		return os.Getenv("FASTRQ_PASSWORD"), nil
	}
	file, err := os.Open(c.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("--password-file: %w", err)
	}
	defer file.Close()
	var password string
	lines := 0
	err = readRecords(file, &textLines, func(r record) { password, lines = r.text, lines+1 })
	if err == nil && lines != 1 {
		err = fmt.Errorf("want one line, not %d", lines)
	}
	if err != nil {
		return "", fmt.Errorf("--password-file %s: %w", c.PasswordFile, err)
	}
	return password, nil
}

func (c *serveCommand) logger(out io.Writer) *slog.Logger {
	if c.Log == "json" {
		return slog.New(slog.NewJSONHandler(out, nil))
	}
	return slog.New(slog.NewTextHandler(out, nil))
}

func (c *serveCommand) openEngine(log *slog.Logger) (*engine.DB, error) {
	if c.Memory {
		log.Info("starting", "version", version(), "memory", true)
		return engine.New(engine.MaxMemory(int(c.MaxMemory))), nil
	}
	log.Info("starting", "version", version(), "dir", c.Dir, "sync", c.Sync.String())
	options := []persist.Option{persist.MaxMemory(int(c.MaxMemory))}
	if c.Sync > 0 {
		options = append(options, persist.SyncEvery(time.Duration(c.Sync)))
	}
	if c.ListCache != nil {
		options = append(options, persist.ListCache(int(*c.ListCache)))
	}
	return persist.Open(c.Dir, options...)
}

// serve answers clients until ctx ends, or the storage or a listener fails.
func serve(ctx context.Context, db *engine.DB, config server.Config, on listeners) (err error) {
	srv, log := server.New(db, config), config.Logger
	ended := make(chan error, len(on.resp)+1)
	for _, listener := range on.resp {
		log.Info("listening", "address", listener.Addr().String())
		go func() { ended <- srv.Serve(listener) }()
	}
	if on.http != nil {
		watcher := monitor.New(db, monitor.Config{Password: config.Password, Server: srv})
		defer watcher.Close()
		web := &http.Server{
			Handler: watcher, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: maxRequestHead,
			ReadTimeout: httpPatience, WriteTimeout: httpPatience, IdleTimeout: 2 * httpPatience,
		}
		defer web.Close() // it only reads, so nothing is lost with a reply
		log.Info("listening for HTTP", "address", on.http.Addr().String())
		go func() { ended <- web.Serve(netutil.LimitListener(on.http, maxHTTPClients)) }()
	}
	select {
	case <-ctx.Done():
		log.Info("shutting down")
	case err = <-ended:
		log.Error("shutting down", "error", err)
	case <-db.Failed():
		err = db.Err()
		log.Error("shutting down", "error", err)
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if srv.Shutdown(grace) != nil {
		log.Warn("dropped clients that did not take their replies", "after", shutdownGrace)
	}
	return err
}
