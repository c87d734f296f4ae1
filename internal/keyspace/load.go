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
	var header decoder
	err = from.Scan([]byte{headerPrefix}, func(key, value []byte) error {
		if len(key) < 2 || key[1] >= Databases {
			return fmt.Errorf("%w: storage key %.64q", ErrMalformed, key)
		}
		e := &Entry{name: string(key[2:]), db: key[1]}
		header = decoder{data: value}
		if err := ks.loadEntry(e, &header, from); err != nil {
			return fmt.Errorf("key %.64q: %w", e.name, err)
		}
		ks.Usage() // while the entry is in the processor's cache
		return nil
	})
	for i := range ks.databases {
		ks.databases[i].index()
	}
	ks.Settle()
	ks.recording, ks.stored.round, ks.traffic = true, 1, Traffic{}
	return err
}

// index maps the names of the loaded entries. Doing so once their number is known
// spares the map its growing, which would be a third of the time to load them.
func (d *database) index() {
	d.entries, d.peak = make(map[string]*Entry, len(d.live)), len(d.live)
	for _, e := range d.live {
		d.entries[e.name] = e
	}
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
