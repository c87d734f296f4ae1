// Package dict maps names to values, for hashes and sets. Unlike a Go map, it
// numbers its fields, which gives a scan a cursor and a random pick equal odds.
package dict

import (
	"maps"
	"slices"
)

// maxUnindexed is the most fields that are searched one by one. Most hashes are
// that small, and an index would double their size.
const maxUnindexed = 16

// A Field is a name with its value.
type Field struct{ Name, Value string }

// A Dict holds fields with distinct names. The zero value is empty. It is not
// safe for concurrent use.
type Dict struct {
	fields []Field
	index  map[string]int
	size   int
}

// Len returns the number of fields.
func (d *Dict) Len() int { return len(d.fields) }

// Size returns the total length of the names and values.
func (d *Dict) Size() int { return d.size }

// Fields returns the fields, for reading until the next change. New ones go last,
// and a removal moves the last into the gap, so a walk from the back meets every
// field that stays.
func (d *Dict) Fields() []Field { return d.fields }

// Find returns the position of a field in Fields, or -1.
func (d *Dict) Find(name string) int {
	if d.index == nil {
		return slices.IndexFunc(d.fields, func(f Field) bool { return f.Name == name })
	}
	if i, ok := d.index[name]; ok {
		return i
	}
	return -1
}

// Get returns the value of a field, if there is one.
func (d *Dict) Get(name string) (value string, ok bool) {
	if i := d.Find(name); i >= 0 {
		return d.fields[i].Value, true
	}
	return "", false
}

// Set replaces the value at position i.
func (d *Dict) Set(i int, value string) {
	d.size += len(value) - len(d.fields[i].Value)
	d.fields[i].Value = value
}

// Insert puts a field with a new name at position i, and moves the one there, if
// any, last. It is the inverse of Remove.
func (d *Dict) Insert(i int, f Field) {
	last := len(d.fields)
	d.fields = append(d.fields, f)
	if i < last {
		d.place(last, d.fields[i])
	}
	d.place(i, f)
	d.size += len(f.Name) + len(f.Value)
	if d.index == nil {
		d.reindex()
	}
}

// Remove takes out and returns the field at position i.
func (d *Dict) Remove(i int) Field {
	f, last := d.fields[i], len(d.fields)-1
	if i < last {
		d.place(i, d.fields[last])
	}
	delete(d.index, f.Name)
	d.fields[last] = Field{}
	d.fields = d.fields[:last]
	d.size -= len(f.Name) + len(f.Value)
	if cap(d.fields) > 8*max(last, maxUnindexed/2) {
		d.fields = slices.Clone(d.fields)
		d.reindex() // a Go map never gives memory back
	}
	return f
}

func (d *Dict) place(i int, f Field) {
	d.fields[i] = f
	if d.index != nil {
		d.index[f.Name] = i
	}
}

func (d *Dict) reindex() {
	if d.index = nil; len(d.fields) > maxUnindexed {
		d.index = make(map[string]int, len(d.fields))
		for i, f := range d.fields {
			d.index[f.Name] = i
		}
	}
}

// Clone returns an equal Dict.
func (d *Dict) Clone() Dict { return Dict{slices.Clone(d.fields), maps.Clone(d.index), d.size} }
