package queue

import (
	"context"
	"fmt"
	"time"
)

// What TTL returns in place of a time. They are Redis's -1 and -2.
const (
	NoExpiry time.Duration = -1 // the key has no deadline
	NoKey    time.Duration = -2 // the key does not exist
)

// handle has the methods that all kinds of handle share.
type handle struct {
	backend  Backend
	sequence Sequence
	key      string
	limit    Limit
	err      error // a constructor cannot fail, so every call reports its mistake
}

func newHandle(backend Backend, sequence Sequence, key string, limits []Limit) handle {
	h := handle{backend: backend, sequence: sequence, key: key}
	switch {
	case len(limits) > 1:
		h.err = fmt.Errorf("%w: a handle takes one Cap or Overflow, not %d", ErrInvalid, len(limits))
	case len(limits) == 1:
		h.limit, h.err = limits[0], limits[0].Validate()
	}
	return h
}

// Key returns the name of the key.
func (h *handle) Key() string { return h.key }

// Len returns the number of elements.
func (h *handle) Len(ctx context.Context) (int, error) {
	if h.err != nil {
		return 0, h.err
	}
	return h.sequence.Len(ctx, h.key)
}

// IndexOf returns the lowest index of each value, or -1 where it is absent.
func (h *handle) IndexOf(ctx context.Context, values ...string) ([]int, error) {
	if h.err != nil {
		return nil, h.err
	}
	return h.sequence.IndexOf(ctx, h.key, values)
}

// Trim keeps the elements that Range(start, stop) returns and removes the rest.
func (h *handle) Trim(ctx context.Context, start, stop int) error {
	if h.err != nil {
		return h.err
	}
	return h.sequence.Trim(ctx, h.key, start, stop)
}

// Delete removes the key, whatever it holds, and reports whether it existed.
func (h *handle) Delete(ctx context.Context) (bool, error) {
	if h.err != nil {
		return false, h.err
	}
	return h.backend.Keys().Delete(ctx, h.key)
}

// Expire has the key deleted once ttl has passed, or at once if ttl is not
// positive, and reports whether the key existed. Deadlines are whole milliseconds.
func (h *handle) Expire(ctx context.Context, ttl time.Duration) (bool, error) {
	if h.err != nil {
		return false, h.err
	}
	return h.backend.Keys().Expire(ctx, h.key, ttl)
}

// ExpireAt is Expire with a time.
func (h *handle) ExpireAt(ctx context.Context, deadline time.Time) (bool, error) {
	if h.err != nil {
		return false, h.err
	}
	return h.backend.Keys().ExpireAt(ctx, h.key, deadline)
}

// Persist removes the key's deadline and reports whether it had one.
func (h *handle) Persist(ctx context.Context) (bool, error) {
	if h.err != nil {
		return false, h.err
	}
	return h.backend.Keys().Persist(ctx, h.key)
}

// TTL returns the time left until the key's deadline, or NoExpiry or NoKey.
func (h *handle) TTL(ctx context.Context) (time.Duration, error) {
	if h.err != nil {
		return 0, h.err
	}
	return h.backend.Keys().TTL(ctx, h.key)
}
