package keyspace

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/fastrq/fastrq-embedded/list"
)

// The first byte of a storage key. A header describes one key, and names the
// parts or pages that hold the bulk of its value. Neither ever changes.
const (
	headerPrefix = 'h'
	nextIDKey    = 'i'
	partPrefix   = 'p'
)

func headerKey(buf []byte, db uint8, name string) []byte {
	return append(append(buf, headerPrefix, db), name...)
}

func partPrefixOf(id uint64) []byte { return binary.BigEndian.AppendUint64([]byte{partPrefix}, id) }

const partKeySize = 1 + 8 + 4

func partKey(id uint64, chunk uint32) []byte {
	return binary.BigEndian.AppendUint32(partPrefixOf(id), chunk)
}

// storedState is how the keyspace differs from its latest checkpoint.
type storedState struct {
	dirty  []*Entry
	nextID uint64
	parts  map[*Entry][]span // what each header names
}

func (s *storedState) markDirty(e *Entry) {
	s.dirty = append(s.dirty, e)
	e.dirtyAt = int32(len(s.dirty))
}

func (s *storedState) markClean(e *Entry) {
	if e.dirtyAt != 0 {
		last := s.dirty[len(s.dirty)-1]
		s.dirty[e.dirtyAt-1], last.dirtyAt = last, e.dirtyAt
		s.dirty, e.dirtyAt = withoutLast(s.dirty), 0
	}
}

func (s *storedState) setParts(e *Entry, parts []span) {
	if len(parts) > 0 {
		s.parts[e] = parts
	} else {
		delete(s.parts, e)
	}
}

// saved is a value as of a checkpoint.
type saved struct {
	parts        []span
	appendHeader func([]byte) []byte // runs later, on another goroutine
}

// A Checkpoint is what storage needs in order to catch up with the keyspace as
// it was at one moment. It shares nothing that the keyspace goes on to change.
type Checkpoint struct {
	pager   *pager
	headers []header
	parts   []part
	nextID  uint64
	// The parts in use before and after. Clones share parts, so only the whole
	// picture tells which are garbage.
	before, after [][]span
	deleted       []span // by Write
}

type header struct {
	saved
	name     string
	deadline int64
	db       uint8
	kind     Kind
}

// A part is chunks under one ID, or else a page.
type part struct {
	id     uint64
	chunks iter.Seq[[]byte]
	page   *list.Page
}

// newIDs returns the first of n consecutive IDs. Their part must be added next.
func (c *Checkpoint) newIDs(n int) uint64 {
	c.nextID += uint64(n)
	return c.nextID - uint64(n)
}

// addPart returns the ID of a new part.
func (c *Checkpoint) addPart(chunks iter.Seq[[]byte]) uint64 {
	id := c.newIDs(1)
	c.parts = append(c.parts, part{id: id, chunks: chunks})
	return id
}

// Checkpoint captures the keys that have changed since the last one. Every
// checkpoint must be written and committed before the next is captured.
func (ks *Keyspace) Checkpoint() *Checkpoint {
	stored := &ks.stored
	c := &Checkpoint{
		pager:   ks.pager,
		headers: make([]header, 0, len(stored.dirty)),
		nextID:  stored.nextID,
		before:  slices.Collect(maps.Values(stored.parts)),
	}
	ks.pager.saving, ks.pager.recent = c, nil
	for _, e := range stored.dirty {
		h := header{name: e.name, deadline: e.deadline, db: e.db, kind: e.kind}
		if e.Exists() {
			h.saved = e.value.save(c)
		}
		if e.Exists() || e.inStorage {
			c.headers = append(c.headers, h)
			stored.setParts(e, h.parts)
		}
		e.dirtyAt, e.inStorage = 0, e.Exists()
		ks.markStale(e)
		ks.noteVacant(e)
	}
	ks.pager.saving = nil
	stored.dirty, stored.nextID = emptied(stored.dirty), c.nextID
	c.after = slices.Collect(maps.Values(stored.parts))
	return c
}

// A Sink takes the changes of a checkpoint, in ascending order of keys. It keeps
// none of the slices.
type Sink interface {
	Set(key, value []byte)
	Delete(key []byte)
	DeleteRange(from, to []byte)
	// Split separates runs of keys that are best stored apart.
	Split()
}

// Write sends the checkpoint to sink. It returns how many bytes it set outside of
// pages, which unlike pages may have to be written again and again.
func (c *Checkpoint) Write(sink Sink) (written int) {
	slices.SortFunc(c.headers, func(a, b header) int {
		return cmp.Or(cmp.Compare(a.db, b.db), strings.Compare(a.name, b.name))
	})
	var key, body []byte
	for _, h := range c.headers {
		key = headerKey(key[:0], h.db, h.name)
		if h.kind == None {
			sink.Delete(key)
			continue
		}
		body = h.appendHeader(binary.AppendUvarint(append(body[:0], byte(h.kind)), uint64(h.deadline)))
		sink.Set(key, body)
		written += len(key) + len(body)
	}
	sink.Set([]byte{nextIDKey}, binary.AppendUvarint(nil, c.nextID))

	sink.Split()
	c.deleted = c.garbage()
	for _, garbage := range c.deleted {
		sink.DeleteRange(partPrefixOf(garbage.from), partPrefixOf(garbage.to))
	}

	// New parts sort after everything stored, so alone they overlap nothing.
	sink.Split()
	for _, p := range c.parts {
		if p.page != nil {
			sink.Set(pageKey(p.page), p.page.Data())
			continue
		}
		var n uint32
		for chunk := range p.chunks {
			sink.Set(partKey(p.id, n), chunk)
			written += len(chunk)
			n++
		}
	}
	return written
}

// Committed lets the checkpoint's pages leave memory, now that the Source has them.
func (c *Checkpoint) Committed() {
	for _, garbage := range c.deleted {
		c.pager.cache.forget(garbage)
	}
	for _, p := range c.parts {
		if p.page != nil {
			c.pager.cache.unpin(p.page)
		}
	}
}
