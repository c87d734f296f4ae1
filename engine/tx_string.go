package engine

import (
	"errors"
	"strconv"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
	"github.com/fastrq/fastrq-embedded/internal/number"
	"github.com/fastrq/fastrq-embedded/queue"
)

// The errors of the counters, in strings and in hashes.
var (
	ErrNotInteger = errors.New("value is not an integer")
	ErrNotFloat   = errors.New("value is not a number")
	ErrOverflow   = errors.New("increment would overflow")
	ErrNotFinite  = errors.New("increment would give an infinity")
)

// Get returns a string, if the key exists.
func (tx *Tx) Get(key string) (value string, ok bool, err error) {
	e, err := tx.read(key, keyspace.String)
	return e.Text(), e.Exists(), err
}

// GetView is Get without the promise that a string makes: the bytes are the key's own,
// and valid until the next call.
func (tx *Tx) GetView(key string) (value []byte, ok bool, err error) {
	e, err := tx.read(key, keyspace.String)
	return e.Bytes(), e.Exists(), err
}

// Set makes a key a string with no deadline, whatever it was.
func (tx *Tx) Set(key, value string) error { return tx.set(key, value, false) }

// SetKeepTTL is Set, but keeps the key's deadline.
func (tx *Tx) SetKeepTTL(key, value string) error { return tx.set(key, value, true) }

func (tx *Tx) set(key, value string, keepTTL bool) error {
	if err := queue.ValidateValues(value); err != nil {
		return err
	}
	e, err := tx.overwrite(key)
	if err == nil {
		err = tx.growString(e, value)
	}
	if err != nil {
		return err
	}
	var deadline int64
	if keepTTL {
		deadline = e.Deadline()
	}
	if e.Exists() && e.Kind() != keyspace.String {
		tx.keys.Delete(e)
	}
	if tx.keys.SetString(e, value); e.Deadline() != deadline {
		tx.keys.SetDeadline(e, deadline)
	}
	return nil
}

// growString is grow for the new value of a string, unless the old was about as long.
func (tx *Tx) growString(e *keyspace.Entry, value string) error {
	if err := tx.grow(e.Name(), len(value)); err != nil && (!e.Exists() || outgrows(value, len(e.Bytes()))) {
		return err
	}
	return nil
}

// StrLen returns the length of a string.
func (tx *Tx) StrLen(key string) (int, error) {
	e, err := tx.read(key, keyspace.String)
	return len(e.Bytes()), err
}

// GetRange returns the bytes of a string from start to end, both included. A
// negative offset counts from the back.
func (tx *Tx) GetRange(key string, start, end int) (string, error) {
	e, err := tx.read(key, keyspace.String)
	data := e.Bytes()
	if start < 0 && end < 0 && start > end {
		return "", err
	}
	first, n := clamp(start, max(end, -len(data)), len(data)) // unlike LRANGE, an end before the start means the start
	return string(data[first : first+n]), err
}

// Append adds value to the end of a string, and returns its length.
func (tx *Tx) Append(key, value string) (int, error) {
	e, err := tx.write(key, keyspace.String)
	if err != nil {
		return 0, err
	}
	return tx.writeString(e, len(e.Bytes()), value)
}

// SetRange overwrites a string from offset on, padding it with zeros if it is
// shorter, and returns its length.
func (tx *Tx) SetRange(key string, offset int, value string) (int, error) {
	if offset < 0 {
		return 0, invalid("an offset must not be negative, not %d", offset)
	}
	if value == "" {
		return tx.StrLen(key)
	}
	e, err := tx.write(key, keyspace.String)
	if err != nil {
		return 0, err
	}
	return tx.writeString(e, offset, value)
}

func (tx *Tx) writeString(e *keyspace.Entry, offset int, value string) (int, error) {
	if offset > queue.MaxValueSize-len(value) {
		return 0, tooLarge("string", max(offset, offset+len(value)), queue.MaxValueSize)
	}
	if err := tx.grow(e.Name(), max(offset-len(e.Bytes()), 0)+len(value)); err != nil {
		return 0, err
	}
	if offset < len(e.Bytes()) {
		tx.db.limits.grown += len(e.Bytes()) // a rollback needs a copy of the whole
	}
	tx.keys.WriteString(e, offset, value)
	return len(e.Bytes()), nil
}

// IncrBy adds by to the integer in a string, which starts at 0, and returns the sum.
func (tx *Tx) IncrBy(key string, by int64) (int64, error) {
	e, err := tx.write(key, keyspace.String)
	if err != nil {
		return 0, err
	}
	sum, err := addInt(string(e.Bytes()), e.Exists(), by)
	if err == nil {
		var digits [20]byte // spares an allocation
		err = tx.setCounter(e, string(strconv.AppendInt(digits[:0], sum, 10)))
	}
	return sum, err
}

// IncrByFloat is IncrBy for fractions. They are text, and are added with more
// precision than a float64 has, so that 0.1 and 0.2 make 0.3.
func (tx *Tx) IncrByFloat(key, by string) (string, error) {
	e, err := tx.write(key, keyspace.String)
	if err != nil {
		return "", err
	}
	sum, err := addDecimal(string(e.Bytes()), e.Exists(), by)
	if err == nil {
		err = tx.setCounter(e, sum)
	}
	return sum, err
}

// setCounter always counts as growth, as in Redis: a producer's script may begin by
// taking the next ID, and has to be stopped there or not at all.
func (tx *Tx) setCounter(e *keyspace.Entry, sum string) error {
	err := tx.grow(e.Name(), len(sum))
	if err == nil {
		tx.keys.SetString(e, sum)
	}
	return err
}

func addInt(counter string, exists bool, by int64) (int64, error) {
	old, ok := number.ParseInt(counter)
	switch {
	case exists && !ok:
		return 0, ErrNotInteger
	case (old+by > old) != (by > 0):
		return 0, ErrOverflow
	}
	return old + by, nil
}

func addDecimal(counter string, exists bool, by string) (string, error) {
	if !exists {
		counter = "0"
	}
	old, okOld := number.ParseDecimal(counter)
	step, okStep := number.ParseDecimal(by)
	if !okOld || !okStep {
		return "", ErrNotFloat
	}
	sum, finite := old.Plus(step)
	if !finite {
		return "", ErrNotFinite
	}
	return sum, nil
}
