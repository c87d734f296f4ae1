package keyspace

import (
	"slices"
	"unsafe"
)

// MaxString is the longest that a string may be.
const MaxString = 64 << 20

// A stringValue can be appended to in place, and still be read without a copy.
type stringValue struct {
	data   []byte
	shared bool   // someone holds a view of data: copy it before overwriting
	part   uint64 // the ID of a stored copy, or zero
}

func newStringValue() value           { return new(stringValue) }
func (v *stringValue) Len() int       { return 1 }
func (v *stringValue) footprint() int { return cap(v.data) }
func (v *stringValue) reset() bool    { return false }

func (v *stringValue) clone() value {
	return &stringValue{slices.Clip(v.share()), true, v.part}
}

func (v *stringValue) share() []byte {
	v.shared = true
	return v.data
}

// Bytes returns the string of an entry that has one, for reading until its next
// change.
func (e *Entry) Bytes() []byte {
	if e.Kind() != String {
		return nil
	}
	return e.value.(*stringValue).data
}

// Text is Bytes for a caller that keeps the result.
func (e *Entry) Text() string {
	if e.Kind() != String {
		return ""
	}
	data := e.value.(*stringValue).share()
	return unsafe.String(unsafe.SliceData(data), len(data))
}

// SetString replaces the string of e, which it creates if e is vacant.
func (ks *Keyspace) SetString(e *Entry, s string) {
	if ks.record(e, opSetString) {
		ks.effects = appendString(ks.effects, s)
	}
	v := ks.changeString(e)
	if v.shared || cap(v.data) > 2*len(s)+16 {
		v.data, v.shared = nil, false
	}
	v.data = append(v.data[:0], s...)
}

func replaySetString(ks *Keyspace, e *Entry, d *decoder) {
	if s := d.string(); d.require(e.kind == None || e.kind == String) {
		ks.SetString(e, s)
	}
}

// WriteString overwrites the string of e from offset on, after padding it with
// zeros if it is shorter. It creates the string if e is vacant.
func (ks *Keyspace) WriteString(e *Entry, offset int, s string) {
	if ks.record(e, opWriteString) {
		ks.effects = appendString(appendInt(ks.effects, offset), s)
	}
	v := ks.changeString(e)
	if v.shared && offset < len(v.data) {
		v.data, v.shared = slices.Clone(v.data), false
	}
	v.data = append(v.data, make([]byte, max(offset+len(s)-len(v.data), 0))...)
	copy(v.data[offset:], s)
}

func replayWriteString(ks *Keyspace, e *Entry, d *decoder) {
	if offset, s := d.int(MaxString), d.string(); d.require(e.kind == None || e.kind == String) {
		ks.WriteString(e, offset, s)
	}
}

// changeString returns the value of e, ready to be changed.
func (ks *Keyspace) changeString(e *Entry) *stringValue {
	if e.kind == None {
		ks.create(e, String)
	}
	v := e.value.(*stringValue)
	if ks.undoing() {
		old := v.clone().(*stringValue)
		ks.onUndo(func() { *v = *old })
	}
	v.part = 0
	return v
}

// save puts a short string in the header, and a long one in a part.
func (v *stringValue) save(c *Checkpoint) saved {
	data := v.share()
	if len(data) <= maxInline {
		return saved{nil, func(buf []byte) []byte { return append(appendInt(buf, 0), data...) }}
	}
	if v.part == 0 {
		v.part = c.addPart(splitChunks(data))
	}
	id := v.part
	return saved{extend(nil, id), func(buf []byte) []byte { return appendInt(appendInt(buf, int(id)), len(data)) }}
}

func (v *stringValue) load(ks *Keyspace, _ *Entry, header *decoder, from Source) (parts []span, err error) {
	if v.part = header.uint(ks.stored.nextID - 1); v.part == 0 {
		v.data = slices.Clone(header.take(len(header.data)))
		return nil, nil
	}
	v.data, err = readPart(from, v.part)
	header.require(header.int(MaxString) == len(v.data))
	return extend(nil, v.part), err
}
