package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/queue"
)

// ErrCrossSlot means that a move or a PopAny has keys that a cluster keeps apart.
// It wraps queue.ErrInvalid.
var ErrCrossSlot = fmt.Errorf("%w: a cluster can use keys together only if they have the same hash tag, "+
	"which is the part of a name in braces, as in {mail}:new and {mail}:working", queue.ErrInvalid)

var (
	errUnknownCommand = errors.New("the server lacks a command")
	errRedirected     = fmt.Errorf("%w: the key is moving to another node", queue.ErrUnavailable)
)

// refusals has what error replies mean, by how they start. Those that are terse
// say nothing that their meaning does not.
var refusals = []struct {
	prefix  string
	meaning error
	terse   bool
}{
	{"FULL ", queue.ErrFull, true},
	{"NOROOM ", queue.ErrNoRoom, true},
	{"LEASELOST ", queue.ErrLeaseLost, true},
	{"CROSSSLOT ", ErrCrossSlot, true},
	{"WRONGTYPE ", queue.ErrWrongType, false},
	{"OOM command not allowed when the disk", queue.ErrDiskFull, true},
	{"OOM ", queue.ErrMemoryLimit, true},
	{"unknown command", errUnknownCommand, false},
	{queue.ErrStorage.Error(), queue.ErrOutcomeUnknown, false},
	{queue.ErrClosed.Error(), queue.ErrUnavailable, false},
	{"MOVED ", errRedirected, false},
	{"ASK ", errRedirected, false},
	{"TRYAGAIN ", errRedirected, false},
	{"CLUSTERDOWN ", queue.ErrUnavailable, false},
	{"MASTERDOWN ", queue.ErrUnavailable, false},
	{"NOREPLICAS ", queue.ErrUnavailable, false},
	{"READONLY ", queue.ErrUnavailable, false},
	{"UNBLOCKED ", queue.ErrUnavailable, false},
	{"LOADING ", queue.ErrUnavailable, false},
	{"MISCONF ", queue.ErrUnavailable, false},
	{"BUSY ", queue.ErrUnavailable, false},
	{"max number of clients", queue.ErrUnavailable, false},
}

// explain turns an error of go-redis into one of package queue.
func (db *DB) explain(ctx context.Context, err, lost error) error {
	if err == nil || errors.Is(err, redis.Nil) {
		return nil
	}
	err = db.classify(ctx, err, lost)
	// go-redis learns of a new primary by retrying, which is just what it may not do here.
	if db.cluster != nil && (errors.Is(err, queue.ErrUnavailable) || errors.Is(err, queue.ErrOutcomeUnknown)) {
		db.cluster.ReloadState(ctx)
	}
	return err
}

// classify takes a command to have been sent unless the error proves otherwise.
func (db *DB) classify(ctx context.Context, err, lost error) error {
	if reply, ok := errors.AsType[redis.Error](err); ok {
		return refusal(reply)
	}
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == ctx.Err(): //nolint:errorlint // it comes bare only from before the command was written
		return err
	case errors.Is(err, redis.ErrClosed) && db.cluster == nil: // a cluster closes the clients of nodes that have left
		return fmt.Errorf("%w: %w", queue.ErrClosed, err)
	case op != nil && op.Op == "dial", errors.Is(err, redis.ErrClosed), errors.Is(err, redis.ErrPoolTimeout),
		errors.Is(err, redis.ErrPoolExhausted), errors.Is(err, redis.ErrClusterTopologyUnhealthy):
		lost = queue.ErrUnavailable
	}
	// The cause is not wrapped: a context's error within it would promise that nothing changed.
	return fmt.Errorf("%w: %s", lost, err.Error())
}

func refusal(reply redis.Error) error {
	text := strings.TrimPrefix(reply.Error(), "ERR ")
	for _, r := range refusals {
		switch {
		case !strings.HasPrefix(text, r.prefix):
		case r.terse:
			return r.meaning
		default:
			return fmt.Errorf("%w: %w", r.meaning, reply)
		}
	}
	return reply
}
