package engine

import (
	"slices"

	"github.com/fastrq/fastrq-embedded/internal/dict"
	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/queue"
)

func toMember(f dict.Field) string { return f.Name }

// SAdd adds members to a set, and returns how many are new.
func (tx *Tx) SAdd(key string, members ...string) (added int, err error) {
	if err := queue.ValidateValues(members...); err != nil {
		return 0, err
	}
	e, err := tx.write(key, keyspace.Set)
	if err != nil {
		return 0, err
	}
	if err := tx.grow(key, sizeOf(members...)); err != nil &&
		slices.ContainsFunc(members, func(member string) bool { return e.Dict().Find(member) < 0 }) {
		return 0, err
	}
	return tx.addMembers(e, members...), nil
}

func (tx *Tx) addMembers(e *keyspace.Entry, members ...string) (added int) {
	for _, member := range members {
		if tx.keys.PutField(e, keyspace.Set, dict.Field{Name: member}) {
			added++
		}
	}
	return added
}

// SRem removes members from a set, and returns how many were in it.
func (tx *Tx) SRem(key string, members ...string) (int, error) {
	return tx.removeFields(key, keyspace.Set, members)
}

// SCard returns the number of members of a set.
func (tx *Tx) SCard(key string) (int, error) {
	e, err := tx.read(key, keyspace.Set)
	return e.Len(), err
}

// SIsMember reports whether member is in a set.
func (tx *Tx) SIsMember(key, member string) (bool, error) {
	e, err := tx.read(key, keyspace.Set)
	return e.Dict().Find(member) >= 0, err
}

// SMembers returns the members of a set, in no order.
func (tx *Tx) SMembers(key string) ([]string, error) {
	e, err := tx.read(key, keyspace.Set)
	return convert(e.Dict().Fields(), toMember), err
}

// SMove moves member from one set to another, and reports whether it was in the first.
func (tx *Tx) SMove(from, to, member string) (bool, error) {
	src, err := tx.read(from, keyspace.Set)
	if !src.Exists() {
		return false, err
	}
	dst, err := tx.write(to, keyspace.Set)
	if err != nil || src.Dict().Find(member) < 0 {
		return false, err
	}
	if src != dst {
		tx.keys.RemoveField(src, member)
		tx.addMembers(dst, member)
	}
	return true, nil
}

// SRandMember returns up to n distinct members of a set, at random. If n is
// negative it returns -n, at most MaxRepeats, and may repeat them.
func (tx *Tx) SRandMember(key string, n int) ([]string, error) {
	e, err := tx.read(key, keyspace.Set)
	if err != nil {
		return nil, err
	}
	return sample(e.Len(), n, func(i int) string { return e.Dict().Fields()[i].Name })
}

// SPop removes and returns up to n members of a set, at random.
func (tx *Tx) SPop(key string, n int) ([]string, error) {
	if err := queue.ValidateCount(n); err != nil {
		return nil, err
	}
	members, err := tx.SRandMember(key, n)
	if err == nil {
		_, err = tx.SRem(key, members...)
	}
	return members, err
}

// SScan is Scan for the members of a set.
func (tx *Tx) SScan(key string, cursor uint64, count int) (members []string, next uint64, err error) {
	return scanFields(tx, key, keyspace.Set, cursor, count, toMember)
}
