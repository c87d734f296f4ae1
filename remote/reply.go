package remote

import (
	"fmt"
	"strconv"

	"github.com/fastrq/fastrq-embedded/queue"
)

// A reader takes a reply apart. RESP2 and RESP3 nest the same values differently, so
// it reads them as one flat sequence. After an error it returns zeros.
type reader struct {
	rest []any
	err  error
}

func readerOf(reply any, err error) *reader {
	r := &reader{err: err}
	if values, ok := reply.([]any); ok {
		r.rest = values
	} else if reply != nil {
		r.rest = []any{reply}
	}
	return r
}

func (r *reader) more() bool { return r.err == nil && r.peek() }

// peek opens arrays until a plain value comes first, and reports whether one does.
func (r *reader) peek() bool {
	for len(r.rest) > 0 {
		if _, nested := r.rest[0].([]any); !nested {
			return true
		}
		r.rest = flatten(make([]any, 0, 2*len(r.rest)), r.rest)
	}
	return false
}

func flatten(flat, values []any) []any {
	for _, value := range values {
		if nested, ok := value.([]any); ok {
			flat = flatten(flat, nested)
		} else {
			flat = append(flat, value)
		}
	}
	return flat
}

func (r *reader) next() (value any) {
	if r.more() {
		value, r.rest = r.rest[0], r.rest[1:]
	}
	return value
}

// as returns value as a T, or has r fail.
func as[T any](r *reader, value any) T {
	typed, ok := value.(T)
	if !ok && r.err == nil {
		r.err = fmt.Errorf("%w: the reply has %T where %T belongs", queue.ErrOutcomeUnknown, value, typed)
	}
	return typed
}

func (r *reader) int64() int64   { return as[int64](r, r.next()) }
func (r *reader) int() int       { return int(r.int64()) }
func (r *reader) bool() bool     { return r.int64() != 0 }
func (r *reader) string() string { return as[string](r, r.next()) }

func (r *reader) item() queue.Item {
	value, score := r.string(), r.next()
	if text, ok := score.(string); ok {
		if parsed, err := strconv.ParseFloat(text, 64); err == nil {
			score = parsed
		}
	}
	return queue.Item{Value: value, Score: as[float64](r, score)}
}

// one reads a reply that is one value, or returns queue.ErrEmpty if it has none.
func one[T any](r *reader, read func(*reader) T) (T, error) {
	if r.err == nil && !r.more() {
		r.err = queue.ErrEmpty
	}
	return result(r, read(r))
}

// all reads the rest of a reply.
func all[T any](r *reader, read func(*reader) T) ([]T, error) {
	var values []T
	for r.more() {
		values = append(values, read(r))
	}
	return result(r, values)
}

// result returns what has been read from r, unless r has failed.
func result[T any](r *reader, value T) (T, error) {
	if r.err != nil {
		var zero T
		return zero, r.err
	}
	return value, nil
}

func integer(reply any, err error) (int, error) {
	r := reader{err: err}
	return result(&r, int(as[int64](&r, reply)))
}

func boolean(reply any, err error) (bool, error) {
	n, err := integer(reply, err)
	return n != 0, err
}

// fieldsOf returns a map, which RESP2 and scripts give as an array.
func fieldsOf(reply any) map[any]any {
	pairs, isArray := reply.([]any)
	if !isArray {
		fields, _ := reply.(map[any]any)
		return fields
	}
	fields := make(map[any]any, len(pairs)/2)
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		if name, ok := pairs[0].(string); ok {
			fields[name] = pairs[1]
		}
	}
	return fields
}
