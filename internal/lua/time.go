package lua

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// A watchdog marks a run that lasts too long. To spare each run a timer and a
// look at the clock, one timer samples the number of the run in progress,
// for as long as runs keep coming.
type watchdog struct {
	limit    time.Duration
	run      atomic.Uint64 // counts starts and finishes: odd during a run
	expired  atomic.Uint64 // the run that lasted too long
	watching atomic.Bool
}

const samplesPerLimit = 50

func (w *watchdog) start() {
	w.run.Add(1)
	if !w.watching.Load() && w.watching.CompareAndSwap(false, true) {
		w.watch(0, time.Time{})
	}
}

func (w *watchdog) finish() { w.run.Add(1) }

// watch takes a sample, given the one before and when that run was first seen.
func (w *watchdog) watch(last uint64, since time.Time) {
	run := w.run.Load()
	switch {
	case run != last:
		since = time.Now()
	case run%2 == 0:
		w.watching.Store(false)
		// A run that started just now may have counted on this watch.
		if w.run.Load() == run || !w.watching.CompareAndSwap(false, true) {
			return
		}
	case time.Since(since) >= w.limit:
		w.expired.Store(run)
	}
	time.AfterFunc(w.limit/samplesPerLimit, func() { w.watch(run, since) })
}

// checkTime stops the run if its time is up.
func (vm *VM) checkTime() {
	if vm.watchdog.expired.Load() == vm.watchdog.run.Load() {
		vm.timeOut()
	}
}

func (vm *VM) timeOut() {
	vm.stop(fmt.Errorf("%w: it ran for more than %v", ErrStopped, vm.watchdog.limit))
}

// pulse is the context of a thread. gopher-lua calls Done before every
// instruction, and nothing else of it unless Done's channel is ready.
type pulse struct{ vm *VM }

var _ context.Context = pulse{}

func (p pulse) Done() <-chan struct{} {
	p.vm.checkTime()
	return nil
}

func (pulse) Deadline() (time.Time, bool) { return time.Time{}, false }
func (pulse) Err() error                  { return nil }
func (pulse) Value(any) any               { return nil }
