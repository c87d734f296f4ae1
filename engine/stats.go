package engine

import (
	"time"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
)

// Databases is the number of namespaces that Select picks from.
const Databases = keyspace.Databases

// Stats is the state of a whole engine.
type Stats struct {
	// Keys counts the keys of each database, and Expiring those with deadlines.
	Keys, Expiring [Databases]int
	// Waiters counts the calls that are blocked.
	Waiters int

	// Durable tells an engine on disk from one in memory.
	Durable bool
	// SyncEvery is zero if every call waits for its sync.
	SyncEvery time.Duration
}

// Stats returns the state of the engine, in constant time.
func (tx *Tx) Stats() (s Stats, err error) {
	if err := tx.check(); err != nil {
		return s, err
	}
	for i := range Databases {
		s.Keys[i], s.Expiring[i] = len(tx.keys.Live(i)), tx.keys.Expiring(i)
	}
	s.Waiters = tx.db.waiters.count
	if c := tx.db.commits; c != nil {
		s.Durable, s.SyncEvery = true, c.config.SyncEvery
	}
	return s, nil
}
