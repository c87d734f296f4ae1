package engine_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

var errBroken = errors.New("broken on purpose")

func errorOf[T any](_ T, err error) error { return err }

func inMemory(t testing.TB) *engine.DB {
	db := engine.New()
	t.Cleanup(func() { expect.Is(t, db.Close(), nil) })
	return db
}

func onDisk(t testing.TB, dir string, options ...persist.Option) *engine.DB {
	t.Helper()
	db, err := persist.Open(dir, options...)
	expect.Is(t, err, nil)
	t.Cleanup(func() { expect.Is(t, db.Close(), nil) })
	return db
}

// inBubble runs test on an engine in memory, with a fake clock.
func inBubble(t *testing.T, test func(t *testing.T, db *engine.DB)) {
	synctest.Test(t, func(t *testing.T) { test(t, inMemory(t)) })
}

func update(t testing.TB, db *engine.DB, fn func(tx *engine.Tx)) {
	t.Helper()
	expect.Is(t, db.Update(t.Context(), func(tx *engine.Tx) error {
		fn(tx)
		return nil
	}), nil)
}

func stats(t testing.TB, db *engine.DB) (s engine.Stats) {
	t.Helper()
	update(t, db, func(tx *engine.Tx) {
		var err error
		s, err = tx.Stats()
		expect.Is(t, err, nil)
	})
	return s
}

// filled pushes values to a key, and returns a plain queue on it.
func filled(t testing.TB, db *engine.DB, key string, values ...string) *queue.Queue {
	t.Helper()
	q := queue.New(db, key)
	expect.OK(t)(q.Push(t.Context(), values...))
	return q
}

// holds expects a list to have just these values.
func holds(t testing.TB, db *engine.DB, key string, values ...string) {
	t.Helper()
	expect.Slice(t, values...)(queue.New(db, key).Range(t.Context(), 0, -1))
}

// blocked starts a call in a bubble, and expects it to wait.
func blocked[T any](t *testing.T, call func() (T, error)) *expect.Call[T] {
	t.Helper()
	c := expect.Go(call)
	stillWaits(t, c)
	return c
}

func stillWaits[T any](t *testing.T, c *expect.Call[T]) {
	t.Helper()
	if synctest.Wait(); c.Returned() {
		value, err := c.Result()
		t.Fatalf("the call should be waiting, but returned %v, %v", value, err)
	}
}
