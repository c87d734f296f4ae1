package queue

import (
	"errors"
	"fmt"
)

// Test for these with errors.Is: most arrive wrapped, with details.
var (
	// ErrEmpty means that there was no element to pop, peek at or move.
	ErrEmpty = errors.New("queue is empty")
	// ErrFull means that a queue is at or over its Cap.
	ErrFull = errors.New("queue is full")
	// ErrNoRoom means that a queue is under its Cap, but by less than the number
	// of values offered. It wraps ErrFull.
	ErrNoRoom = fmt.Errorf("%w: no room for all the values", ErrFull)
	// ErrWrongType means that the key holds another kind of value, as when a
	// priority queue's key is used for a list.
	ErrWrongType = errors.New("key holds the wrong kind of value")
	// ErrInvalid means that an argument or option makes no sense.
	ErrInvalid = errors.New("invalid argument")
	// ErrNaN means that a score is not a number. It wraps ErrInvalid.
	ErrNaN = fmt.Errorf("%w: score is NaN", ErrInvalid)
	// ErrTooLarge means that a key or value is over MaxKeySize or MaxValueSize.
	ErrTooLarge = errors.New("too large")
	// ErrDiskFull means that a write would add data, and the disk has too little room
	// left. Nothing has changed. Pops, moves and deletions go on, and make room.
	ErrDiskFull = errors.New("disk is nearly full")
	// ErrMemoryLimit is ErrDiskFull for an engine that has reached its limit on memory.
	ErrMemoryLimit = errors.New("memory limit is reached")
	// ErrClosed means that the backend was closed, before the call or while it waited.
	ErrClosed = errors.New("engine is closed")
	// ErrStorage means that the disk failed. The call's effect may or may not be
	// stored, and every later call fails too, until the directory is opened again.
	ErrStorage = errors.New("storage failed")
)

// The limits, in bytes, past which a write fails with ErrTooLarge.
const (
	MaxKeySize   = 64 << 10
	MaxValueSize = 64 << 20
)
