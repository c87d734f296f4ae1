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
	// maxServed bounds the requests that one writer runs for others.
	maxServed = 128
)

// A Loop admits one writer at a time. The zero value is idle.
type Loop struct {
	// state is nil when idle. Otherwise it is the stack of new requests, whose
	// bottom is busy.
	state atomic.Pointer[request]
	_     [56]byte // keeps contenders' reads off the writer's cache lines

	backlog  *request // taken off state, oldest first; the writer's alone
	requests sync.Pool
}

var busy request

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
	return l.state.CompareAndSwap(nil, &busy) || l.yieldAndEnter()
}

func (l *Loop) yieldAndEnter() bool {
	for range yields {
		runtime.Gosched()
		if l.state.Load() == nil && l.state.CompareAndSwap(nil, &busy) {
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
	r, _ := l.requests.Get().(*request)
	if r == nil {
		r = &request{wake: make(chan outcome, 1)}
	}
	r.work = work
	r.claimed.Store(false)

	result := handedOver
	if l.enqueue(r) {
		select {
		case result = <-r.wake:
		case <-ctx.Done():
			if r.claimed.CompareAndSwap(false, true) {
				return 0, ctx.Err() // r is still linked, so it cannot be reused
			}
			result = <-r.wake
		}
	}
	r.next, r.work = nil, nil
	l.requests.Put(r)
	return result, nil
}

// enqueue adds r to the list, or takes the loop and returns false if it is idle.
func (l *Loop) enqueue(r *request) bool {
	for {
		r.next = l.state.Load()
		if r.next == nil {
			if l.state.CompareAndSwap(nil, &busy) {
				return false
			}
		} else if l.state.CompareAndSwap(r.next, r) {
			return true
		}
	}
}

// Leave ends the caller's turn as the writer, after serving or handing on the
// requests that arrived meanwhile.
func (l *Loop) Leave() {
	if l.backlog != nil || !l.state.CompareAndSwap(&busy, nil) {
		l.drain()
	}
}

func (l *Loop) drain() {
	for count := 0; ; {
		if l.backlog == nil {
			if l.state.CompareAndSwap(&busy, nil) {
				return
			}
			for r := l.state.Swap(&busy); r != &busy; {
				r.next, l.backlog, r = l.backlog, r, r.next
			}
		}
		r := l.backlog
		l.backlog = r.next
		if !r.claimed.CompareAndSwap(false, true) {
			continue
		}
		if r.work == nil || count == maxServed {
			r.wake <- handedOver
			return
		}
		r.work()
		r.wake <- served
		count++
	}
}
