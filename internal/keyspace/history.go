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
	parts []span    // hold the older effects
	size  int       // bytes in parts
	full  *fullTail // the latest of those between, or nil
	tail  []byte    // the newest effects
}

// A fullTail is a tail that was put aside. Growing a long one would hold up the writer.
type fullTail struct {
	effects []byte
	earlier *fullTail
}

func (h *history) fork() history { return history{h.parts, h.size, h.full, slices.Clone(h.tail)} }
func (h *history) forget()       { *h = history{tail: emptied(h.tail)} }

// recordOperands finishes the effect that record began, and copies it to h.
// effects is ks.effects with the operands appended.
func (ks *Keyspace) recordOperands(h *history, effects []byte) {
	effect := effects[len(ks.effects)-1:]
	if len(h.tail) >= chunkSize && len(effect) > cap(h.tail)-len(h.tail) {
		full := &fullTail{h.tail, h.full}
		if ks.undoing() {
			ks.onUndo(func() { h.full, h.tail = full.earlier, full.effects })
		}
		h.full, h.tail = full, make([]byte, 0, 2*chunkSize)
	}
	if ks.undoing() {
		before := len(h.tail)
		ks.onUndo(func() { h.tail = h.tail[:before] })
	}
	h.tail, ks.effects = append(h.tail, effect...), effects
}

// unsaved returns the effects that are in no part, in order, and their size.
func (h *history) unsaved() (pieces [][]byte, size int) {
	pieces, size = [][]byte{h.tail}, len(h.tail)
	for f := h.full; f != nil; f = f.earlier {
		pieces, size = append(pieces, f.effects), size+len(f.effects)
	}
	slices.Reverse(pieces)
	return pieces, size
}

// saveHistory implements save. rebuild returns effects that build the value as
// it is now, about size bytes of them, for another goroutine to read later.
func (h *history) saveHistory(c *Checkpoint, size int, rebuild func() iter.Seq[[]byte]) saved {
	pieces, unsaved := h.unsaved()
	switch obsolete := h.size+unsaved > 2*size; {
	case obsolete && size <= maxInline:
		*h = history{}
		for chunk := range rebuild() {
			h.tail = append(h.tail, chunk...)
		}
	case obsolete:
		*h = history{}
		h.addPart(c, size, rebuild())
	case unsaved > maxInline:
		h.addPart(c, unsaved, splitChunks(pieces...))
		h.full, h.tail = nil, nil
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
	*h = history{parts: parts, size: size, tail: tail}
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

// splitChunks returns the bytes of pieces, in chunks of no more than chunkSize.
func splitChunks(pieces ...[]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, piece := range pieces {
			for chunk := range slices.Chunk(piece, chunkSize) {
				if !yield(chunk) {
					return
				}
			}
		}
	}
}
