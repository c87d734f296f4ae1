package engine

import (
	"fmt"

	"github.com/fastrq/fastrq-embedded/queue"
)

const (
	// probeEvery is how many bytes may be added between looks at the disk.
	probeEvery = 256 << 10
	// perEffect is about what an effect adds to the journal beside its operands.
	perEffect = 8
)

// An Option changes how New works.
type Option func(*DB)

// MaxMemory has the engine refuse to grow, with queue.ErrMemoryLimit, while its
// keys and values take the given number of bytes or more. Zero or less means no limit.
func MaxMemory(bytes int) Option { return func(db *DB) { db.limits.maxMemory = max(bytes, 0) } }

// limits is what a write that adds data must pass.
type limits struct {
	maxMemory int
	allowance int // what may be added before the disk is looked at again
	waived    bool
	grown     int
}

// Grown returns about how many bytes writes have asked for so far. The difference
// between two readings is what the writes between them took, which may be far
// more than their arguments.
func (tx *Tx) Grown() int { return tx.db.limits.grown }

// grow returns an error unless a write may add about n bytes to key.
func (tx *Tx) grow(key string, n int) error {
	l := &tx.db.limits
	l.grown += n
	if l.allowance -= len(key) + n + perEffect; l.allowance >= 0 && l.maxMemory == 0 {
		return nil
	}
	return tx.checkLimits(len(key) + n)
}

// rearranging runs fn, which only moves data between keys, with no limit on growth.
func (tx *Tx) rearranging(fn func() error) error {
	l := &tx.db.limits
	defer func(was bool) { l.waived = was }(l.waived)
	l.waived = true
	return fn()
}

func (tx *Tx) checkLimits(n int) error {
	l := &tx.db.limits
	// A consumer takes an element and then records that it has it, and must not be
	// stopped. Nor may a step that cannot roll back be left half done.
	if l.waived || tx.keys.Took() || tx.keys.Wrote() && !tx.rollsBack {
		return nil
	}
	if l.maxMemory != 0 {
		if used := tx.keys.Usage().Resident; used >= l.maxMemory {
			return fmt.Errorf("%w: %d bytes are in use, and the limit is %d", queue.ErrMemoryLimit, used, l.maxMemory)
		}
	}
	if l.allowance >= 0 {
		return nil
	}
	room := int64(probeEvery)
	if c := tx.db.commits; c != nil {
		room = c.room(n)
	}
	if l.allowance = int(max(min(room, probeEvery), -1)); room < 0 {
		return fmt.Errorf("%w: this write needs %d more bytes to be free", queue.ErrDiskFull, -room)
	}
	return nil
}

// room is called by the writer. It returns how many more bytes fit on disk after n.
func (c *committer) room(n int) int64 {
	// New data goes to the journal and then to a checkpoint, which may also have to
	// write everything in memory afresh before the old copy can go.
	usage := c.db.keys.Usage()
	return c.storage.Room() - 2*int64(c.db.keys.Unsaved()+n) - int64(usage.Pageable+usage.Resident)
}

// outgrows reports whether value counts as growth in the place of one of the given
// size. A timestamp or a token that is being renewed does not.
func outgrows(value string, size int) bool { return len(value) > max(size, 64) }

func sizeOf(values ...string) (n int) {
	for _, value := range values {
		n += len(value) + perEffect
	}
	return n
}

func sizeOfItems(items []queue.Item) (n int) {
	for _, item := range items {
		n += sizeOf(item.Value) + 8
	}
	return n
}
