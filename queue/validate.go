package queue

import (
	"cmp"
	"fmt"
	"math"
)

// This file has the checks that a Backend makes on the arguments of the eleven types.

// ValidateKey returns ErrTooLarge if key cannot be written.
func ValidateKey(key string) error {
	if len(key) > MaxKeySize {
		return overLimit("key", len(key), MaxKeySize)
	}
	return nil
}

// ValidateValues returns ErrTooLarge if a value cannot be stored.
func ValidateValues(values ...string) error {
	for _, value := range values {
		if len(value) > MaxValueSize {
			return overLimit("value", len(value), MaxValueSize)
		}
	}
	return nil
}

// ValidateItems returns ErrNaN or ErrTooLarge if an item cannot be stored.
func ValidateItems(items ...Item) error {
	for _, item := range items {
		if math.IsNaN(item.Score) {
			return ErrNaN
		}
		if err := ValidateValues(item.Value); err != nil {
			return err
		}
	}
	return nil
}

// ValidateCount returns ErrInvalid if n is negative.
func ValidateCount(n int) error {
	if n < 0 {
		return fmt.Errorf("%w: a count must not be negative, not %d", ErrInvalid, n)
	}
	return nil
}

// Validate returns ErrInvalid unless e is Front or Back.
func (e End) Validate() error {
	if e > Back {
		return unknown("end", uint8(e))
	}
	return nil
}

// Validate returns ErrInvalid for an unknown condition.
func (c Cond) Validate() error {
	if c > KeyMissing {
		return unknown("condition", uint8(c))
	}
	return nil
}

// Validate returns an error if nothing can be pushed to t.
func (t Target) Validate() error {
	return cmp.Or(t.End.Validate(), t.Limit.Validate(), ValidateKey(t.Key))
}

// Admits reports whether offered values may be pushed under c and limit to a key of
// the given length. If the limit is why not, it returns ErrFull or ErrNoRoom.
func (c Cond) Admits(length, offered int, limit Limit) (bool, error) {
	if c == KeyExists && length == 0 || c == KeyMissing && length > 0 {
		return false, nil
	}
	err := c.Validate()
	if err == nil {
		err = limit.Fits(length, offered)
	}
	return err == nil, err
}

// Fits returns ErrFull or ErrNoRoom if l refuses offered values at the given length.
func (l Limit) Fits(length, offered int) error {
	switch {
	case l.Policy != Refuse:
		return nil
	case length >= l.Len:
		return ErrFull
	case offered > l.Len-length:
		return ErrNoRoom
	}
	return nil
}

// unknown and overLimit stay out of line, so that the checks can be inlined.
//
//go:noinline
func unknown(what string, n uint8) error {
	return fmt.Errorf("%w: unknown %s %d", ErrInvalid, what, n)
}

//go:noinline
func overLimit(what string, size, limit int) error {
	return fmt.Errorf("%s of %d bytes is %w: the limit is %d", what, size, ErrTooLarge, limit)
}
