package keyspace

import (
	"fmt"
	"math"
)

// A Source reads back what checkpoints gave a Sink. It is safe for concurrent use.
type Source interface {
	// Seek visits the first key in [from, to), if there is one.
	Seek(from, to []byte, visit func(key, value []byte) error) error
	// Scan visits the keys that start with prefix, in order. The slices are valid
	// only during the visit, as with Seek.
	Scan(prefix []byte, visit func(key, value []byte) error) error
}

// Load fills a new keyspace from its checkpoints, and has it record effects from
// then on. It reads no page, and will keep up to cacheBytes of them in memory.
func (ks *Keyspace) Load(from Source, cacheBytes int) error {
	ks.pager = newPager(from, cacheBytes)
	ks.stored = storedState{nextID: 1, parts: partsByKey{}}
	err := from.Seek([]byte{nextIDKey}, []byte{nextIDKey + 1}, func(_, nextID []byte) error {
		d := decoder{data: nextID}
		if ks.stored.nextID = d.uint(maxID); !d.require(ks.stored.nextID > 0) {
			return fmt.Errorf("%w: the counter of parts", ErrMalformed)
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = from.Scan([]byte{headerPrefix}, func(key, value []byte) error {
		if len(key) < 2 || key[1] >= Databases {
			return fmt.Errorf("%w: storage key %.64q", ErrMalformed, key)
		}
		e := ks.entry(int(key[1]), string(key[2:]))
		if err := ks.loadEntry(e, &decoder{data: value}, from); err != nil {
			return fmt.Errorf("key %.64q: %w", e.name, err)
		}
		ks.Settle()
		return nil
	})
	ks.recording, ks.stored.round, ks.traffic = true, 1, Traffic{}
	return err
}

func (ks *Keyspace) loadEntry(e *Entry, header *decoder, from Source) error {
	kind, deadline := Kind(header.byte()), int64(header.uint(math.MaxInt64))
	if !header.require(kind > None && kind < kindCount) {
		return ErrMalformed
	}
	ks.create(e, kind)
	parts, err := e.value.load(ks, e, header, from)
	if err != nil {
		return err
	}
	if !header.require(e.Len() > 0) {
		return ErrMalformed
	}
	ks.schedule(e, deadline)
	ks.stored.parts.set(e, parts)
	ks.markStale(e)
	e.inStorage = true
	return nil
}

// readPart returns all the chunks of a part, joined.
func readPart(from Source, id uint64) (data []byte, err error) {
	err = from.Scan(partPrefixOf(id), func(_, chunk []byte) error {
		data = append(data, chunk...)
		return nil
	})
	return data, err
}
