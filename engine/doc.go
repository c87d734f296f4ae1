// Package engine holds lists, sorted sets, strings, hashes and sets, and runs every
// operation on them through a single writer.
//
// [New] makes an engine in memory, and package persist opens one on disk. Most
// programs then only pass the [DB] to the handles of package queue. [DB.Update]
// is for changing several keys at once:
//
//	err := db.Update(ctx, func(tx *engine.Tx) error {
//		job, err := tx.LPop("todo")
//		if err != nil {
//			return err
//		}
//		_, err = tx.ZAdd("running", queue.Item{Value: job, Score: deadline})
//		return err
//	})
//
// The errors are those of package queue, plus the few declared here.
//
// # How a call runs
//
// A call takes a turn as the writer and runs one or more methods of [Tx]. As the
// turn ends, the waiters that it has unblocked are served and the timer for
// deadlines is set. The call then gives the loop up and, if the engine is
// durable, waits for the commit that has its effects. While one commit syncs,
// the next collects, so that concurrent callers share a sync.
package engine
