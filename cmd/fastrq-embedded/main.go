// Command fastrq-embedded serves a directory of queues to Redis clients, and
// works on one from the shell. Run it with --help, or see docs/cli.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/redis/go-redis/v9/logging"

	"github.com/fastrq/fastrq-embedded/internal/visible"
	"github.com/fastrq/fastrq-embedded/queue"
)

const program = "fastrq-embedded"

const (
	exitFailure     = 1
	exitUsage       = 2
	exitDeclined    = 3 // the queue was empty or full, or a condition did not hold
	exitInterrupted = 130
)

var errInterrupted = errors.New("interrupted")

type commandLine struct {
	Version kong.VersionFlag `help:"Print the version."`

	Serve   serveCommand   `cmd:"" help:"Serve the queues to Redis clients."`
	Push    pushCommand    `cmd:"" help:"Add values to a queue, from the arguments or standard input."`
	Pop     popCommand     `cmd:"" help:"Take values from a queue and print them."`
	Ls      lsCommand      `cmd:"" help:"List the keys, with their types, lengths and deadlines."`
	Jobs    jobsCommand    `cmd:"" help:"Count jobs, and deal with the dead."`
	Export  exportCommand  `cmd:"" help:"Write the keys as JSON Lines."`
	Import  importCommand  `cmd:"" help:"Make keys from the lines that export wrote."`
	Backup  backupCommand  `cmd:"" help:"Write an archive of a directory, or of a running server's."`
	Restore restoreCommand `cmd:"" help:"Make a directory from such an archive."`
	Bench   benchCommand   `cmd:"" help:"Compare speed and memory with Redis and Valkey."`
}

// streams are a command's standard input, output and error.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	// A closed pipe must be an error that pop can recover from, not sudden death.
	signal.Ignore(syscall.SIGPIPE)
	logging.Disable() // go-redis would print what it also returns
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr}))
}

// run carries out a command line and returns the exit status.
func run(ctx context.Context, args []string, std streams) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	answered := false // by --help or --version
	command, err := kong.Must(new(commandLine),
		kong.Name(program),
		kong.Description("Durable queues with the semantics of Redis's lists and sorted sets."),
		kong.Vars{"version": program + " " + version()},
		kong.Writers(std.out, std.err),
		kong.Exit(func(int) { answered = true }),
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeString)),
		kong.NamedMapper("score", kong.MapperFunc(decodeScore)),
		kong.BindFor(ctx),
		kong.Bind(std),
	).Parse(args)
	if answered {
		return 0
	}
	if err != nil {
		fmt.Fprintf(std.err, "%s: %s (see --help)\n", program, visible.String(err.Error()))
		return exitUsage
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(std.err, "%s: %s\n", program, visible.String(err.Error()))
		return exitStatus(err)
	}
	return 0
}

func exitStatus(err error) int {
	switch {
	case errors.Is(err, queue.ErrStorage):
		return exitFailure
	case errors.Is(err, queue.ErrEmpty), errors.Is(err, queue.ErrFull), errors.Is(err, errCondition),
		errors.Is(err, errKept), errors.Is(err, errNotDone):
		return exitDeclined
	case errors.Is(err, errInterrupted), errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	return exitFailure
}

// decodeString keeps an argument's bytes. Kong's own mapper goes through JSON,
// which replaces those that are not UTF-8.
func decodeString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(fmt.Sprint(token.Value))
	}
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
