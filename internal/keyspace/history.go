package keyspace

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

const (
	// maxInline is how many bytes of effects a header holds before they become a part.
	maxInline = 4 << 10
	// chunkSize is about how much of a long part goes under one storage key.
	chunkSize = 64 << 10
)

// A history stores a value that lives wholly in memory, as the effects that
// build it. A checkpoint appends those since the last one, and starts afresh
// from the value itself once most of them are obsolete. So a large value with
// few changes is cheap to save, and one that churns leaves nothing to pile up.
type history struct {
	parts []span // hold the older effects
	size  int    // bytes in parts
	tail  []byte // the newer effects
}

func (h *history) fork() history { return history{h.parts, h.size, slices.Clone(h.tail)} }
func (h *history) forget()       { *h = history{tail: emptied(h.tail)} }

// recordOperands finishes the effect that record began, and copies it to h.
// effects is ks.effects with the operands appended.
func (ks *Keyspace) recordOperands(h *history, effects []byte) {
	if ks.undoing() {
		before := len(h.tail)
		ks.onUndo(func() { h.tail = h.tail[:before] })
	}
	h.tail = append(h.tail, effects[len(ks.effects)-1:]...)
	ks.effects = effects
}

// saveHistory implements save. rebuild returns effects that build the value as
// it is now, about size bytes of them, for another goroutine to read later.
func (h *history) saveHistory(c *Checkpoint, size int, rebuild func() iter.Seq[[]byte]) saved {
	switch obsolete := h.size+len(h.tail) > 2*size; {
	case obsolete && size <= maxInline:
		*h = history{}
		for chunk := range rebuild() {
			h.tail = append(h.tail, chunk...)
		}
	case obsolete:
		*h = history{}
		h.addPart(c, size, rebuild())
	case len(h.tail) > maxInline:
		h.addPart(c, len(h.tail), splitChunks(h.tail))
		h.tail = nil
	}
	parts, stored, tail := h.parts, h.size, slices.Clone(h.tail)
	return saved{parts, func(buf []byte) []byte {
		buf = appendInt(appendInt(buf, stored), len(parts))
		for _, s := range parts {
			buf = binary.AppendUvarint(binary.AppendUvarint(buf, s.from), s.to-s.from)
		}
		return append(buf, tail...)
	}}
}

func (h *history) addPart(c *Checkpoint, size int, chunks iter.Seq[[]byte]) {
	id := c.addPart(chunks)
	h.parts, h.size = extend(slices.Clone(h.parts), id), h.size+size
}

func (h *history) load(ks *Keyspace, e *Entry, header *decoder, from Source) ([]span, error) {
	size := header.int(math.MaxInt)
	parts := make([]span, header.int(len(header.data)))
	for i := range parts {
		first := header.uint(ks.stored.nextID)
		parts[i] = span{first, first + header.uint(ks.stored.nextID-first)}
	}
	v := e.value
	replay := func(effects []byte) {
		// A history has only effects on the value, and never empties it.
		d := decoder{data: effects}
		for d.more() && d.require(opcode(d.data[0]) > opCopy) {
			ks.apply(e, &d)
			d.require(e.value == v)
		}
		header.require(!d.failed)
	}
	for _, s := range parts {
		for id := s.from; id < s.to && !header.failed; id++ {
			effects, err := readPart(from, id)
			if err != nil {
				return nil, err
			}
			header.require(len(effects) > 0)
			replay(effects)
		}
	}
	tail := slices.Clone(header.take(len(header.data)))
	replay(tail)
	*h = history{parts, size, tail}
	return parts, nil
}

// inChunks returns one effect for each element, in chunks that share a buffer.
func inChunks[T any](elements iter.Seq[T], op opcode, appendOperands func([]byte, T) []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var chunk []byte
		for element := range elements {
			if len(chunk) >= chunkSize {
				if !yield(chunk) {
					return
				}
				chunk = chunk[:0]
			}
			chunk = appendOperands(append(chunk, byte(op)), element)
		}
		yield(chunk)
	}
}

func splitChunks(data []byte) iter.Seq[[]byte] { return slices.Chunk(data, chunkSize) }
