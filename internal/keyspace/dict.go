package keyspace

import (
	"iter"
	"slices"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/dict"
)

// A dictValue is a hash, or a set, whose members are fields with empty values.
type dictValue struct {
	dict.Dict
	history
	put opcode // opPutField or opPutMember, which tells a replay the kind
}

func newHashValue() value         { return &dictValue{put: opPutField} }
func newSetValue() value          { return &dictValue{put: opPutMember} }
func (v *dictValue) clone() value { return &dictValue{v.Clone(), v.fork(), v.put} }

func (v *dictValue) footprint() int {
	const perField = 80
	return v.Size() + perField*v.Len()
}

func (v *dictValue) reset() bool {
	v.forget()
	return true
}

var noDict dict.Dict

// Dict returns the fields of an entry that has a hash or a set, or else none. It
// is for reading only.
func (e *Entry) Dict() *dict.Dict {
	if kind := e.Kind(); kind != Hash && kind != Set {
		return &noDict
	}
	return &e.value.(*dictValue).Dict
}

// PutField adds f to the hash or set of e, which it creates with the given kind
// if e is vacant, or replaces its value. It reports whether the name is new.
func (ks *Keyspace) PutField(e *Entry, kind Kind, f dict.Field) (added bool) {
	if e.kind == None {
		ks.create(e, kind)
	}
	v := e.value.(*dictValue)
	i := v.Find(f.Name)
	if i >= 0 && kind == Set {
		return false
	}
	if ks.record(e, v.put) {
		ks.recordOperands(&v.history, appendField(ks.effects, f))
	}
	if i >= 0 {
		if old := v.Fields()[i].Value; ks.undoing() {
			ks.onUndo(func() { v.Set(i, old) })
		}
		v.Set(i, strings.Clone(f.Value))
		return false
	}
	v.Insert(v.Len(), dict.Field{Name: strings.Clone(f.Name), Value: strings.Clone(f.Value)})
	if ks.undoing() {
		ks.onUndo(func() { v.Remove(v.Len() - 1) })
	}
	return true
}

func appendField(buf []byte, f dict.Field) []byte {
	return appendString(appendString(buf, f.Name), f.Value)
}

func replayPutField(kind Kind) replayer {
	return func(ks *Keyspace, e *Entry, d *decoder) {
		if f := (dict.Field{Name: d.string(), Value: d.string()}); d.require(e.kind == None || e.kind == kind) {
			ks.PutField(e, kind, f)
		}
	}
}

// RemoveField takes a name out of the hash or set of e, and reports whether it
// was there. e may be vacant.
func (ks *Keyspace) RemoveField(e *Entry, name string) bool {
	i := e.Dict().Find(name)
	if i < 0 {
		return false
	}
	v := e.value.(*dictValue)
	if ks.record(e, opRemoveField) {
		ks.recordOperands(&v.history, appendString(ks.effects, name))
	}
	if f := v.Remove(i); ks.undoing() {
		ks.onUndo(func() { v.Insert(i, f) })
	}
	if v.Len() == 0 {
		ks.vacate(e)
	}
	return true
}

func replayRemoveField(ks *Keyspace, e *Entry, d *decoder) {
	if name := d.string(); !d.failed {
		d.require(ks.RemoveField(e, name))
	}
}

func (v *dictValue) save(c *Checkpoint) saved {
	const perField = 3 // opcode and two lengths
	return v.saveHistory(c, v.Size()+perField*v.Len(), func() iter.Seq[[]byte] {
		return inChunks(slices.Values(slices.Clone(v.Fields())), v.put, appendField)
	})
}
