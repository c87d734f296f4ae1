// Package loop lets one goroutine at a time write, without a mutex, by flat
// combining.
//
// A caller that finds the loop idle takes it with one compare-and-swap and does
// its work on its own goroutine. One that finds it busy adds a request to a
// lock-free list, which the current writer runs before it leaves. So the data
// stays in one core's cache, and a goroutine is woken to collect a result, not
// to compete for a lock.
package loop

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// yields is how often TryEnter lets other goroutines run before it gives up.
	// Most turns are far shorter than parking and waking a goroutine.
	yields = 4
	// pause is how many empty iterations, a few microseconds, precede each yield.
	// Looking again sooner moves the loop, and its data, from core to core too often.
	pause = 20_000
	// maxServed bounds the requests that one writer runs for others.
	maxServed = 128
)

// A Loop admits one writer at a time. The zero value is idle.
type Loop struct {
	state   atomic.Int32
	arrived atomic.Pointer[request] // a stack of new requests
	_       [48]byte                // keeps contenders off the writer's cache lines

	backlog  *request // taken off arrived, oldest first; the writer's alone
	requests sync.Pool
}

const (
	idle = iota
	busy
	wanted // busy, and the writer must look for requests before it leaves
)

type request struct {
	next    *request
	work    func()      // nil asks for the loop itself
	claimed atomic.Bool // by the writer to serve it, or by its owner to give up
	wake    chan outcome
}

type outcome uint8

const (
	served outcome = iota
	handedOver
)

// TryEnter makes the caller the writer if that takes no more than a moment. The
// writer must call Leave.
func (l *Loop) TryEnter() bool {
	return l.state.CompareAndSwap(idle, busy) || l.yieldAndEnter()
}

func (l *Loop) yieldAndEnter() bool {
	for range yields {
		for range pause { // the delay is the point
		}
		runtime.Gosched()
		if l.state.Load() == idle && l.state.CompareAndSwap(idle, busy) {
			return true
		}
	}
	return false
}

// Enter makes the caller the writer, unless ctx ends first. It suits work that
// may panic or exit its goroutine, which Do must not be given.
func (l *Loop) Enter(ctx context.Context) error {
	if l.TryEnter() {
		return nil
	}
	_, err := l.await(ctx, nil)
	return err
}

// Do runs work as the writer, perhaps on another caller's goroutine, and
// returns when it has run. If Do returns ctx's error, work never runs.
func (l *Loop) Do(ctx context.Context, work func()) error {
	result, err := l.await(ctx, work)
	if err == nil && result == handedOver {
		work()
		l.Leave()
	}
	return err
}

// await queues a request and waits for the writer to act on it.
func (l *Loop) await(ctx context.Context, work func()) (outcome, error) {
	if l.state.CompareAndSwap(idle, busy) {
		return handedOver, nil
	}
	r, _ := l.requests.Get().(*request)
	if r == nil {
		r = &request{wake: make(chan outcome, 1)}
	}
	r.work = work
	r.claimed.Store(false)
	for r.next = l.arrived.Load(); !l.arrived.CompareAndSwap(r.next, r); {
		r.next = l.arrived.Load()
	}
	if l.state.Swap(wanted) == idle {
		l.drain() // the writer has just left, so it falls to us
	}

	var result outcome
	select {
	case result = <-r.wake:
	case <-ctx.Done():
		if r.claimed.CompareAndSwap(false, true) {
			return 0, ctx.Err() // r is still linked, so it cannot be reused
		}
		result = <-r.wake
	}
	r.next, r.work = nil, nil
	l.requests.Put(r)
	return result, nil
}

// Leave ends the caller's turn as the writer, after serving or handing on the
// requests that arrived meanwhile.
func (l *Loop) Leave() {
	if !l.state.CompareAndSwap(busy, idle) {
		l.drain()
	}
}

func (l *Loop) drain() {
	for count := 0; ; {
		r := l.next()
		switch {
		case r == nil:
			if l.state.CompareAndSwap(busy, idle) {
				return
			}
		case !r.claimed.CompareAndSwap(false, true):
		case r.work == nil || count == maxServed:
			l.state.Store(wanted) // for the sake of the backlog
			r.wake <- handedOver
			return
		default:
			r.work()
			r.wake <- served
			count++
		}
	}
}

// next returns the oldest request, or nil.
func (l *Loop) next() *request {
	if l.backlog == nil {
		l.state.Store(busy) // a request that the swap misses sets wanted again
		for r := l.arrived.Swap(nil); r != nil; {
			r.next, l.backlog, r = l.backlog, r, r.next
		}
	}
	r := l.backlog
	if r != nil {
		l.backlog = r.next
	}
	return r
}
