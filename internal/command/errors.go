package command

import (
	"errors"
	"fmt"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// An Error is the text of an error reply, from its code on. Clients match on
// these texts, so they are Redis's. An error that wraps one must start with it.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf returns an Error.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// The errors that many commands have.
const (
	ErrSyntax     = Error("ERR syntax error")
	ErrNotInteger = Error("ERR value is not an integer or out of range")

	errNotFloat   = Error("ERR value is not a valid float")
	errNegative   = Error("ERR value is out of range, must be positive")
	errOutOfRange = Error("ERR value is out of range")
	errNumKeys    = Error("ERR numkeys should be greater than 0")
	errNoDatabase = Error("ERR DB index is out of range")
	errLongReply  = Error("ERR the reply would be over the limit of 1 GiB: ask for less at a time")
)

func arityError(name string) error {
	return Errorf("ERR wrong number of arguments for '%s' command", name)
}

var engineErrors = []struct {
	err  error
	text string
}{
	{queue.ErrWrongType, "WRONGTYPE Operation against a key holding the wrong kind of value"},
	{queue.ErrMemoryLimit, "OOM command not allowed when used memory > 'maxmemory'."},
	{queue.ErrDiskFull, "OOM command not allowed when the disk is nearly full."},
	{queue.ErrNoRoom, "NOROOM the queue has no room for all the items"},
	{queue.ErrFull, "FULL the queue is at its cap"},
	{queue.ErrLeaseLost, "LEASELOST the lease has run out, or the job was settled before"},
	{queue.ErrNaN, "ERR resulting score is not a number (NaN)"},
	{engine.ErrNoKey, "ERR no such key"},
	{engine.ErrOutOfRange, "ERR index out of range"},
	{engine.ErrNotInteger, string(ErrNotInteger)},
	{engine.ErrNotFloat, string(errNotFloat)},
	{engine.ErrOverflow, "ERR increment or decrement would overflow"},
	{engine.ErrNotFinite, "ERR increment would produce NaN or Infinity"},
}

// ErrorText returns the reply for any error.
func ErrorText(err error) string {
	if errors.As(err, new(Error)) {
		return err.Error()
	}
	for _, known := range engineErrors {
		if errors.Is(err, known.err) {
			return known.text
		}
	}
	return "ERR " + err.Error()
}

// instead returns replacement in place of target, and any other err as it is.
func instead(err, target, replacement error) error {
	if errors.Is(err, target) {
		return replacement
	}
	return err
}
