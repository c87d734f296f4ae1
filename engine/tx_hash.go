package engine

import (
	"slices"
	"strconv"

	"github.com/fastrq/fastrq-embedded/internal/dict"
	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A Field is an element of a hash.
type Field struct{ Name, Value string }

func toField(f dict.Field) Field { return Field(f) }

// HSet adds fields to a hash, or replaces their values, and returns how many are new.
func (tx *Tx) HSet(key string, fields ...Field) (added int, err error) {
	size := 0
	for _, f := range fields {
		if err := queue.ValidateValues(f.Name, f.Value); err != nil {
			return 0, err
		}
		size += sizeOf(f.Name, f.Value)
	}
	e, err := tx.write(key, keyspace.Hash)
	if err != nil {
		return 0, err
	}
	if err := tx.grow(key, size); err != nil && slices.ContainsFunc(fields, func(f Field) bool {
		old, present := e.Dict().Get(f.Name)
		return !present || outgrows(f.Value, len(old))
	}) {
		return 0, err
	}
	for _, f := range fields {
		if tx.keys.PutField(e, keyspace.Hash, dict.Field(f)) {
			added++
		}
	}
	return added, nil
}

// HGet returns the value of a field, if the hash has it.
func (tx *Tx) HGet(key, name string) (value string, ok bool, err error) {
	e, err := tx.read(key, keyspace.Hash)
	value, ok = e.Dict().Get(name)
	return value, ok, err
}

// HGetAll returns the fields of a hash, in no order.
func (tx *Tx) HGetAll(key string) ([]Field, error) {
	e, err := tx.read(key, keyspace.Hash)
	return convert(e.Dict().Fields(), toField), err
}

// HLen returns the number of fields in a hash.
func (tx *Tx) HLen(key string) (int, error) {
	e, err := tx.read(key, keyspace.Hash)
	return e.Len(), err
}

// HDel removes fields from a hash, and returns how many were in it.
func (tx *Tx) HDel(key string, names ...string) (int, error) {
	return tx.removeFields(key, keyspace.Hash, names)
}

func (tx *Tx) removeFields(key string, kind keyspace.Kind, names []string) (removed int, err error) {
	e, err := tx.read(key, kind)
	for _, name := range names {
		if e.Exists() && tx.keys.RemoveField(e, name) {
			removed++
		}
	}
	return removed, err
}

// HIncrBy is IncrBy for a field of a hash.
func (tx *Tx) HIncrBy(key, name string, by int64) (sum int64, err error) {
	old, exists, err := tx.HGet(key, name)
	if err == nil {
		sum, err = addInt(old, exists, by)
	}
	if err == nil {
		err = tx.hsetCounter(key, Field{name, strconv.FormatInt(sum, 10)})
	}
	return sum, err
}

// HIncrByFloat is IncrByFloat for a field of a hash.
func (tx *Tx) HIncrByFloat(key, name, by string) (sum string, err error) {
	old, exists, err := tx.HGet(key, name)
	if err == nil {
		sum, err = addDecimal(old, exists, by)
	}
	if err == nil {
		err = tx.hsetCounter(key, Field{name, sum})
	}
	return sum, err
}

// hsetCounter is setCounter for a field.
func (tx *Tx) hsetCounter(key string, f Field) error {
	err := tx.grow(key, sizeOf(f.Name, f.Value))
	if err == nil {
		_, err = tx.HSet(key, f)
	}
	return err
}

// HScan is Scan for the fields of a hash.
func (tx *Tx) HScan(key string, cursor uint64, count int) (fields []Field, next uint64, err error) {
	return scanFields(tx, key, keyspace.Hash, cursor, count, toField)
}

// HRandField returns n fields of a hash, picked as by SRandMember.
func (tx *Tx) HRandField(key string, n int) ([]Field, error) {
	e, err := tx.read(key, keyspace.Hash)
	if err != nil {
		return nil, err
	}
	return sample(e.Len(), n, func(i int) Field { return Field(e.Dict().Fields()[i]) })
}
