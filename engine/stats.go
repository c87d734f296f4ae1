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
	// Traffic is that of all keys since the engine started.
	Traffic Traffic

	// Memory estimates the bytes of keys and values in memory. Resident is the part of
	// it that cannot be paged out, and is what MaxMemory, if not zero, limits.
	Memory, Resident, MaxMemory int

	// Durable tells an engine on disk from one in memory.
	Durable bool
	// SyncEvery is zero if every call waits for its sync.
	SyncEvery time.Duration
	// Disk is the size of the directory's files, and DiskRoom about how much more may
	// be added before writes fail with queue.ErrDiskFull.
	Disk, DiskRoom int64
	// Paged estimates the bytes of list elements that are read from disk on demand.
	Paged int
	// Commits counts the synced writes of the journal since Open, which took SyncTime.
	Commits  int64
	SyncTime time.Duration
	// Checkpoints counts those completed since Open.
	Checkpoints int64
}

// Stats returns the state of the engine, without a walk over its keys.
func (tx *Tx) Stats() (s Stats, err error) {
	if err := tx.check(); err != nil {
		return s, err
	}
	for i := range Databases {
		s.Keys[i], s.Expiring[i] = len(tx.keys.Live(i)), tx.keys.Expiring(i)
	}
	s.Waiters, s.Traffic = tx.db.waiters.count, Traffic(tx.keys.Traffic())
	usage := tx.keys.Usage()
	s.Resident, s.Paged, s.MaxMemory = usage.Resident, usage.Paged, tx.db.limits.maxMemory
	s.Memory = usage.Resident + usage.Pageable + tx.keys.Cached()
	if c := tx.db.commits; c != nil {
		s.Durable, s.SyncEvery = true, c.config.SyncEvery
		s.Disk, s.DiskRoom = c.storage.Size(), max(c.room(0), 0)
		s.Commits, s.SyncTime, s.Checkpoints = c.count.Load(), time.Duration(c.syncTime.Load()), c.checkpoints.Load()
	}
	return s, nil
}
