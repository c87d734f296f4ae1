// Package conformance is the one suite that every queue.Backend must pass: the
// recordings of fastrq, and what package queue documents beyond them.
package conformance

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

// A Subject is a kind of backend under test.
type Subject struct {
	// Open returns an empty backend, which lasts until t ends.
	Open func(t *testing.T) queue.Backend
	// Reopen, if not nil, closes a backend and returns another with its data.
	Reopen func(t *testing.T, b queue.Backend) queue.Backend
	// Waiting returns how many calls are blocked in a backend.
	Waiting func(t *testing.T, b queue.Backend) int
	// ErrApart, if not nil, is how a cluster refuses keys with different hash tags.
	// Only the model's operations have such keys.
	ErrApart error
}

// Run runs the suite, one backend at a time.
func Run(t *testing.T, subject Subject) {
	for _, test := range []struct {
		name string
		run  func(*suite)
	}{
		{"recordings", recordings},
		{"model", followsModel},
		{"ends", ends},
		{"deque", deque},
		{"ranges", ranges},
		{"scores", scores},
		{"removal", removal},
		{"moves", moves},
		{"deadlines", deadlines},
		{"expiry", expiry},
		{"wrong type", wrongType},
		{"bad arguments", badArguments},
		{"bad limits", badLimits},
		{"too large", tooLarge},
		{"ended context", endedContext},
		{"waiting pops", waitingPops},
		{"waiting pushes", waitingPushes},
		{"waiting moves", waitingMoves},
		{"pop any", popAny},
		{"cancelled waits", cancelledWaits},
		{"job life cycle", jobLifeCycle},
		{"job order", jobOrder},
		{"job leases", jobLeases},
		{"dead jobs", deadJobs},
		{"unique jobs", uniqueJobs},
		{"job crowd", jobCrowd},
		{"waiting reserves", waitingReserves},
		{"worker pool", workerPool},
		{"job queues", jobQueues},
		{"bad jobs", badJobs},
	} {
		t.Run(test.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // a lost wake-up fails, and does not hang
			defer cancel()
			test.run(&suite{t, ctx, subject.Open(t), subject})
		})
	}
}

// A suite is what one test works with.
type suite struct {
	*testing.T
	ctx     context.Context
	backend queue.Backend
	subject Subject
}

// reopen invalidates the handles made so far.
func (t *suite) reopen() {
	if t.subject.Reopen != nil {
		t.backend = t.subject.Reopen(t.T, t.backend)
	}
}

// list pushes values to a key, and returns a plain queue on it.
func (t *suite) list(key string, values ...string) *queue.Queue {
	t.Helper()
	q := queue.New(t.backend, key)
	expect.OK(t)(q.Push(t.ctx, values...))
	return q
}

// sorted is list for a priority queue.
func (t *suite) sorted(key string, items ...queue.Item) *queue.Priority {
	t.Helper()
	p := queue.NewPriority(t.backend, key)
	expect.OK(t)(p.Push(t.ctx, items...))
	return p
}

// holds expects a list to have just these values.
func (t *suite) holds(key string, values ...string) {
	t.Helper()
	expect.Slice(t, values...)(queue.New(t.backend, key).Range(t.ctx, 0, -1))
}

// holdsItems is holds for a sorted set.
func (t *suite) holdsItems(key string, items ...queue.Item) {
	t.Helper()
	expect.Slice(t, items...)(queue.NewPriority(t.backend, key).Range(t.ctx, 0, -1))
}

func item(value string, score float64) queue.Item { return queue.Item{Value: value, Score: score} }

func followsModel(t *suite) {
	m, ops := model.New(time.Now), model.NewGenerator(1, model.Config{})
	for range 5 {
		for range 200 {
			op := ops.Next(m)
			got := op.Run(t.ctx, t.backend)
			if t.subject.ErrApart != nil && errors.Is(got.Err, t.subject.ErrApart) {
				continue
			}
			if want := op.Apply(m); !got.Equal(want) {
				t.Fatalf("%v\n got: %v\nwant: %v", op, got, want)
			}
		}
		t.reopen()
		expect.Is(t, m.CompareHandles(t.ctx, t.backend), nil)
	}
}
