package engine

import (
	"context"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
)

// This file has what package server needs beyond Tx.

// A Turn lets a server run many commands each time that it becomes the writer,
// and block them without holding a goroutine. Programs have no need of it: they
// use the handles and Update.
//
// Unlike Update, a turn does not roll back, and does not wait for the disk.
type Turn struct {
	Tx
	upcoming []string
}

// Turn runs fn as the writer, unless the engine has stopped. fn may run on
// another goroutine, and must not panic.
func (db *DB) Turn(fn func(*Turn)) error {
	if db.begin(context.Background()) {
		db.takeTurn(fn)
		db.loop.Leave()
		return nil
	}
	var err error
	db.exclusively(func() {
		if err = db.err; err == nil {
			db.takeTurn(fn)
		}
	})
	return err
}

func (db *DB) takeTurn(fn func(*Turn)) {
	db.turn.Tx = Tx{db: db, keys: db.keys}
	fn(&db.turn)
	db.turn.keys = nil
	db.settle()
}

// Step ends an atomic step: waiters are served and time moves on. Nothing that
// the turn has done or seen so far may be told until the ticket's Wait returns.
func (t *Turn) Step() Ticket { return t.db.settle() }

// Warm makes the next commands quicker where there are many keys. upcoming should
// append the keys of the next n commands to its slice, and may not be called. Warm returns n.
func (t *Turn) Warm(upcoming func(keys []string, n int) []string) (n int) {
	if t.keys.Cold(t.index) {
		t.upcoming = upcoming(t.upcoming[:0], keyspace.WarmBatch)
		t.keys.Warm(t.index, t.upcoming)
		clear(t.upcoming)
	}
	return keyspace.WarmBatch
}

// Block has retry called after each step that meets one of needs, oldest waiter
// first, until it returns no further needs. Then the writer calls wake, as it
// does if the engine stops, and wake must return at once.
func (t *Turn) Block(needs []Need, retry func(*Tx) []Need, wake func(Ticket)) *Waiter {
	return t.block(needs, retry, wake)
}

// Withdraw ends a wait that is not yet over. Its wake is not called.
func (t *Turn) Withdraw(w *Waiter) { t.db.withdraw(w) }
