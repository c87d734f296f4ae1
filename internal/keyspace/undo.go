package keyspace

// An undoLog holds the inverse of each change since the outermost savepoint.
type undoLog struct {
	savepoints int
	inverses   []func()
	husks      []husk
}

// A husk is an emptied value, which can be reused once no rollback can want it back.
type husk struct {
	kind  Kind
	value value
}

func (u *undoLog) undoing() bool         { return u.savepoints > 0 }
func (u *undoLog) onUndo(inverse func()) { u.inverses = append(u.inverses, inverse) }

// A Savepoint is a state that the keyspace can go back to.
type Savepoint struct{ inverses, husks, effects int }

// Begin opens a savepoint, which must be closed by Commit or Rollback before
// Settle. Savepoints nest.
func (ks *Keyspace) Begin() Savepoint {
	ks.savepoints++
	return Savepoint{len(ks.inverses), len(ks.husks), len(ks.effects)}
}

// Commit closes the innermost savepoint and keeps its changes.
func (ks *Keyspace) Commit() {
	if ks.savepoints--; ks.savepoints == 0 {
		for _, h := range ks.husks {
			ks.recycle(h.kind, h.value)
		}
		ks.inverses, ks.husks = emptied(ks.inverses), emptied(ks.husks)
	}
}

// Rollback closes sp, the innermost savepoint, and undoes its changes.
func (ks *Keyspace) Rollback(sp Savepoint) {
	open := ks.savepoints
	ks.savepoints = 0 // inverses have no inverses
	for i := len(ks.inverses) - 1; i >= sp.inverses; i-- {
		ks.inverses[i]()
		ks.inverses[i] = nil
	}
	ks.inverses, ks.savepoints = ks.inverses[:sp.inverses], open
	clear(ks.husks[sp.husks:])
	ks.husks = ks.husks[:sp.husks]
	ks.effects, ks.selected = ks.effects[:sp.effects], nil
	ks.Commit()
}
