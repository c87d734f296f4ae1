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

// partsByKey has the parts and pages that each stored header names.
type partsByKey map[*Entry][]span

func (p partsByKey) set(e *Entry, parts []span) {
	if len(parts) > 0 {
		p[e] = parts
	} else {
		delete(p, e)
	}
}

func (p partsByKey) all() []span { return union(slices.Collect(maps.Values(p))) }

// saved is a value as of a checkpoint.
type saved struct {
	parts        []span
	appendHeader func([]byte) []byte // runs later, on another goroutine
}

// A Checkpoint is what storage needs in order to catch up with the keyspace as
// it was at one moment. It shares nothing that the keyspace goes on to change.
type Checkpoint struct {
	pager   *pager
	headers [][]header // in blocks, so that adding one never copies many
	parts   []part
	nextID  uint64
	stored  partsByKey
	deleted []span // by Write
}

type header struct {
	saved
	entry    *Entry // for its name and database, which never change
	deadline int64
	kind     Kind
}

func (c *Checkpoint) addHeader(h header) {
	const perBlock = 1024
	if n := len(c.headers); n == 0 || len(c.headers[n-1]) == perBlock {
		c.headers = append(c.headers, nil)
	}
	block := &c.headers[len(c.headers)-1]
	*block = append(*block, h)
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

// A Sink takes the changes of a checkpoint, in ascending order of keys. It keeps
// none of the slices.
type Sink interface {
	Set(key, value []byte)
	Delete(key []byte)
	DeleteRange(from, to []byte)
	// Split separates runs of keys that are best stored apart.
	Split()
}

// Write sends a complete checkpoint to sink. It returns how many bytes it set outside of
// pages, which unlike pages may have to be written again and again.
func (c *Checkpoint) Write(sink Sink) (written int) {
	headers := slices.Concat(c.headers...)
	slices.SortFunc(headers, func(a, b header) int {
		return cmp.Or(cmp.Compare(a.entry.db, b.entry.db), strings.Compare(a.entry.name, b.entry.name))
	})
	// Clones share parts, so only the whole picture, before and after, tells which are garbage.
	before := c.stored.all()
	var key, body []byte
	for _, h := range headers {
		c.stored.set(h.entry, h.parts)
		key = headerKey(key[:0], h.entry.db, h.entry.name)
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
	c.deleted = c.garbage(before, c.stored.all())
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
