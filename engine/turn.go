package engine

import "context"

// begin makes the caller the writer if that is quick, and the call should go
// ahead. The caller then works on db.tx and must call finish. Otherwise it
// should fall back on call.
//
// This pair exists for the hottest operations: unlike call, it needs no closure.
func (db *DB) begin(ctx context.Context) bool {
	if ctx.Err() != nil || !db.loop.TryEnter() {
		return false
	}
	if db.err != nil {
		db.loop.Leave()
		return false
	}
	return true
}

// finish ends the caller's turn and waits until its outcome, err included, may
// be told.
func (db *DB) finish(err error) error {
	t := db.settle()
	db.loop.Leave()
	if failed := t.Wait(); failed != nil {
		return failed
	}
	return err
}

// call runs op in a turn of its own.
func call[R any](ctx context.Context, db *DB, op func(*Tx) (R, error)) (R, error) {
	if !db.begin(ctx) {
		return enqueue(ctx, db, op)
	}
	result, err := op(&db.tx)
	return result, db.finish(err)
}

// enqueue is call for when begin has failed: it leaves op to the current writer.
func enqueue[R any](ctx context.Context, db *DB, op func(*Tx) (R, error)) (R, error) {
	var out struct {
		result R
		err    error
		ticket Ticket
	}
	err := ctx.Err()
	if err == nil {
		err = db.loop.Do(ctx, func() {
			if out.err = db.err; out.err == nil {
				out.result, out.err = op(&db.tx)
				out.ticket = db.settle()
			}
		})
	}
	if err == nil {
		err = out.ticket.Wait()
	}
	if err == nil {
		err = out.err
	}
	return out.result, err
}

// exclusively runs work as the writer, even in an engine that has stopped.
func (db *DB) exclusively(work func()) {
	_ = db.loop.Do(context.Background(), work) // fails only with its context
}

// settle does what is due at the end of every turn.
func (db *DB) settle() (t Ticket) {
	if db.err != nil {
		return refusal(db.err)
	}
	if db.keys.Changed() {
		db.serveWaiters()
	}
	if err := db.keys.Err(); err != nil {
		return db.abandon(storageError(err))
	}
	if next := db.keys.NextDeadline(); next != 0 {
		db.setAlarm(next)
	}
	db.keys.Settle()
	if db.commits != nil {
		t = db.commits.ticket()
	}
	if len(db.waiters.served) > 0 {
		db.waiters.release(t)
	}
	if len(db.watches.fired) > 0 {
		db.watches.notify(t)
	}
	return t
}

// abandon ends a step that could not read a page, and the engine with it. The
// step's effects rest on blanks, so the committer leaves them out.
func (db *DB) abandon(err error) Ticket {
	t := refusal(err)
	db.waiters.release(t)
	db.failed.finish(err)
	db.stop(err)
	return t
}
