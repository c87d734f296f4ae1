// Package remote runs the handles of package queue on another machine: on this
// project's server, on Redis or Valkey 7 or later, or on a cluster of either.
//
//	db, err := remote.Open(ctx, "redis://host:6379") // in place of persist.Open
//	...
//	mail := queue.New(db, "mail", queue.Cap(1000))
//
// Each operation is atomic and takes one round trip. None that changes anything is
// sent twice: if its reply is lost, the error is [queue.ErrOutcomeUnknown], and if
// it reached no server, [queue.ErrUnavailable]. The file docs/remote.md says which
// guarantees each kind of server keeps.
package remote
