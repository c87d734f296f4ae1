// Package queue has the handles that a program holds: a queue, a deque, a stack
// and a priority queue, each plain, capped or overflowing, and [Jobs], for work
// that must outlive the worker that takes it.
//
//	db, err := persist.Open("data") // or engine.New(), for memory only
//	...
//	mail := queue.New(db, "mail", queue.Cap(1000))
//	_, err = mail.Push(ctx, "a", "b")
//	next, err := mail.PopWait(ctx)
//
// A handle is a key and a limit, and holds no elements itself. It is cheap to
// make and safe for concurrent use, and any number of handles may share a key.
// As in Redis, a key exists only while it has elements: the first push creates
// it, and the last pop removes it, deadline and all. Queues, deques and stacks
// are views of one kind of key, the list; a priority queue is a sorted set.
//
// Every call is atomic. One that returns an error has changed nothing, a
// context's error included; only [ErrStorage] and [ErrOutcomeUnknown] leave the
// outcome open. On an engine, calls that wait do not poll, and are served oldest
// first.
//
// Values are strings of any bytes, up to [MaxValueSize].
package queue
