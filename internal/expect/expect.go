// Package expect checks, in one line of a test, a call that returns a value and
// an error:
//
//	expect.Value(t, "a")(q.Pop(ctx))
//	expect.Error(t, queue.ErrEmpty)(q.Pop(ctx))
//
// A check that fails ends the test.
package expect

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// OK expects no error.
func OK(t testing.TB) func(any, error) { return Error(t, nil) }

// Error expects an error that is target.
func Error(t testing.TB, target error) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		Is(t, err, target)
	}
}

// Is is Error for a call that returns nothing else.
func Is(t testing.TB, err, target error) {
	if !errors.Is(err, target) {
		t.Helper()
		t.Fatalf("got error %v, want %v", err, target)
	}
}

// Value expects want and no error.
func Value[T any](t testing.TB, want T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		Is(t, err, nil)
		Equal(t, got, want)
	}
}

// Slice is Value for a slice with these elements.
func Slice[T any](t testing.TB, want ...T) func([]T, error) { return Value(t, want) }

// Equal expects two values to be the same. A nil slice equals an empty one.
func Equal[T any](t testing.TB, got, want T) {
	if spell(got) != spell(want) {
		t.Helper()
		t.Fatalf("got %.1000s, want %.1000s", spell(got), spell(want))
	}
}

func spell(v any) string { return strings.ReplaceAll(fmt.Sprintf("%#v", v), "(nil)", "{}") }

// A Call is a call on a goroutine of its own.
type Call[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// Go starts a Call.
func Go[T any](call func() (T, error)) *Call[T] {
	c := &Call[T]{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.value, c.err = call()
	}()
	return c
}

// Result waits for the call to return.
func (c *Call[T]) Result() (T, error) {
	<-c.done
	return c.value, c.err
}

// Returned reports whether the call has returned.
func (c *Call[T]) Returned() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}
