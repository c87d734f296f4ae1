package keyspace

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"
)

// ErrMalformed means that stored bytes are not what a keyspace wrote.
var ErrMalformed = errors.New("store is damaged")

func appendInt(buf []byte, n int) []byte { return binary.AppendUvarint(buf, uint64(n)) }

func appendString[T string | []byte](buf []byte, s T) []byte {
	return append(appendInt(buf, len(s)), s...)
}

func appendFloat(buf []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(buf, math.Float64bits(f))
}

// A decoder reads what the append functions wrote. After a mistake it is failed
// and reads zeros, so that callers need only check once, before they act.
type decoder struct {
	data   []byte
	failed bool
}

// require fails the decoder unless ok, and reports whether all is well so far.
func (d *decoder) require(ok bool) bool {
	if !ok {
		d.data, d.failed = nil, true
	}
	return !d.failed
}

func (d *decoder) more() bool { return len(d.data) > 0 }

func (d *decoder) take(n int) []byte {
	if !d.require(n <= len(d.data)) {
		return nil
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) byte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

// uint reads a number from 0 to limit.
func (d *decoder) uint(limit uint64) uint64 {
	n, width := binary.Uvarint(d.data)
	if !d.require(width > 0 && n <= limit) {
		return 0
	}
	d.take(width)
	return n
}

// int reads a number from 0 to limit.
func (d *decoder) int(limit int) int {
	d.require(limit >= 0)
	return int(d.uint(uint64(limit)))
}

// bytes returns part of the decoder's data.
func (d *decoder) bytes() []byte { return d.take(d.int(len(d.data))) }

// string returns part of the decoder's data, uncopied: primitives keep no string.
func (d *decoder) string() string {
	b := d.bytes()
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func (d *decoder) float() float64 {
	if b := d.take(8); b != nil {
		if f := math.Float64frombits(binary.LittleEndian.Uint64(b)); d.require(!math.IsNaN(f)) {
			return f
		}
	}
	return 0
}
