package remote

import (
	"context"
	"crypto/sha1"
	_ "embed" // for the scripts
	"encoding/hex"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/queue"
)

// once is a command that go-redis does not send again after a failure. It still
// follows a cluster's redirections, which come before a command runs.
type once struct{ *redis.Cmd }

func (once) NoRetry() bool { return true }

// Do sends any command, at most once, and returns its reply as [redis.Cmd] has it,
// or nil for a null. Its errors are those of the handles.
func (db *DB) Do(ctx context.Context, args ...any) (any, error) {
	return db.sendOnce(ctx, db.client, args)
}

// write is Do for a command that may share a pipeline, and has its key first.
func (db *DB) write(ctx context.Context, args ...any) (any, error) {
	return db.sendOnce(ctx, db.route(ctx, args[1].(string), args), args)
}

func (db *DB) sendOnce(ctx context.Context, by processor, args []any) (any, error) {
	cmd := redis.NewCmd(ctx, args...)
	err := db.send(ctx, by, once{cmd}, queue.ErrOutcomeUnknown)
	return cmd.Val(), err
}

// read is Do for a command that changes nothing, and so may be sent again.
func (db *DB) read(ctx context.Context, args ...any) (any, error) {
	cmd := redis.NewCmd(ctx, args...)
	err := db.send(ctx, db.client, cmd, queue.ErrUnavailable)
	return cmd.Val(), err
}

// A processor is a client or a convoy.
type processor interface {
	Process(ctx context.Context, cmd redis.Cmder) error
}

// send runs a command. lost is the error if no reply comes.
func (db *DB) send(ctx context.Context, by processor, cmd redis.Cmder, lost error) error {
	if err := db.enter(ctx); err != nil {
		return err
	}
	defer db.leave()
	return db.explain(ctx, by.Process(ctx, cmd), lost)
}

var (
	//go:embed queue.lua
	queueLua string
	//go:embed jobs.lua
	jobsLua string

	// A server at its memory limit refuses the scripts that add data, before they
	// have changed anything, and runs the others, so that consumers can drain it.
	pushScript  = newScript("#!lua\n" + queueLua)
	queueScript = newScript("#!lua flags=allow-oom\n" + queueLua)
	putScript   = newScript("#!lua\n" + jobsLua)
	jobsScript  = newScript("#!lua flags=allow-oom\n" + jobsLua)
)

type script struct{ source, digest any } // strings, converted once

func newScript(source string) *script {
	digest := sha1.Sum([]byte(source))
	return &script{source, hex.EncodeToString(digest[:])}
}

// eval runs a script, whose first argument names one of its operations.
func (db *DB) eval(ctx context.Context, s *script, keys []any, args ...any) (any, error) {
	args = slices.Concat([]any{"evalsha", s.digest, len(keys)}, keys, args)
	reply, err := db.sendOnce(ctx, db.route(ctx, keys[0].(string), args), args)
	if err != nil && redis.HasErrorPrefix(err, "NOSCRIPT") {
		args[0], args[1] = "eval", s.source
		return db.Do(ctx, args...)
	}
	return reply, err
}

// extended sends one of the FQ and JOB commands of this project's server. On other
// servers a script stands in for it, with the same arguments and the same reply.
func (db *DB) extended(ctx context.Context, standIn *script, keys []any, command ...any) (any, error) {
	if !db.scripted.Load() {
		if reply, err := db.write(ctx, command...); !errors.Is(err, errUnknownCommand) {
			return reply, err
		}
		db.scripted.Store(true)
	}
	return db.eval(ctx, standIn, keys, command...)
}
