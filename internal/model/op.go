package model

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// An Op is one atomic call, with its arguments. It may be used any number of times.
type Op struct {
	name  string
	args  []any
	waits bool // instead of failing with ErrEmpty or ErrFull

	model  func(*Model) Outcome
	handle func(context.Context, queue.Backend) Outcome // nil if only a Tx can do it
	tx     func(*engine.Tx) Outcome                     // nil if only a handle can
}

func (op Op) String() string { return op.name + brief(op.args) }

// Apply does op to the model. Where op would wait, it fails with ErrEmpty or ErrFull.
func (op Op) Apply(m *Model) Outcome {
	m.expire()
	return op.model(m)
}

// Run does op to a backend.
func (op Op) Run(ctx context.Context, b queue.Backend) Outcome { return op.handle(ctx, b) }

// Check does op to both, and returns an error if the outcomes differ. It wraps
// the backend's error, if there was one.
func (op Op) Check(ctx context.Context, m *Model, b queue.Backend) error {
	if got, want := op.Run(ctx, b), op.Apply(m); !got.Equal(want) {
		return errors.Join(fmt.Errorf("%v\n got: %v\nwant: %v", op, got, want), got.Err)
	}
	return nil
}

// An Outcome is what an Op returned.
type Outcome struct {
	Value any
	Err   error
}

// outcome drops what callers cannot rely on: a value beside an error, and
// whether an empty slice is nil.
func outcome[T any](value T, err error) Outcome {
	if err != nil {
		return Outcome{Err: err}
	}
	switch v := any(&value).(type) {
	case *[]queue.Item:
		*v = append([]queue.Item(nil), *v...)
	case *[]int:
		*v = append([]int(nil), *v...)
	case *queue.Pushed[queue.Item]:
		v.Evicted = append([]queue.Item(nil), v.Evicted...)
	case *queue.Moved[queue.Item]:
		v.Evicted = append([]queue.Item(nil), v.Evicted...)
	}
	return Outcome{Value: value}
}

func outcome2[A, B any](a A, b B, err error) Outcome { return outcome([2]any{a, b}, err) }

// Equal reports whether both have the same value, or errors with the same cause.
func (o Outcome) Equal(other Outcome) bool {
	if steps, ok := o.Value.([]Outcome); ok {
		others, _ := other.Value.([]Outcome)
		for i := range steps {
			if len(others) != len(steps) || !steps[i].Equal(others[i]) {
				return false
			}
		}
	} else if !reflect.DeepEqual(o.Value, other.Value) {
		return false
	}
	return errors.Is(cause(o.Err), cause(other.Err)) && errors.Is(cause(other.Err), cause(o.Err))
}

func cause(err error) error {
	for _, known := range []error{queue.ErrNoRoom, queue.ErrFull, queue.ErrEmpty, queue.ErrWrongType, queue.ErrNaN} {
		if errors.Is(err, known) {
			return known
		}
	}
	return err
}

func (o Outcome) String() string {
	switch {
	case o.Err == nil:
		return brief(o.Value)
	case o.Value == nil:
		return "error: " + o.Err.Error()
	}
	return fmt.Sprintf("%s, error: %v", brief(o.Value), o.Err)
}

// brief formats v, with long values and long slices cut short.
func brief(v any) string {
	switch v := v.(type) {
	case string:
		if len(v) > 12 {
			return fmt.Sprintf("%.12q(%d bytes)", v, len(v))
		}
		return fmt.Sprintf("%q", v)
	case queue.Item:
		return fmt.Sprintf("%s:%v", brief(v.Value), v.Score)
	case queue.Pushed[queue.Item]:
		return fmt.Sprintf("{len %d, accepted %v, evicted %s}", v.Len, v.Accepted, brief(v.Evicted))
	case queue.Moved[queue.Item]:
		return fmt.Sprintf("{%s, evicted %s}", brief(v.Value), brief(v.Evicted))
	}
	r := reflect.ValueOf(v)
	if r.Kind() != reflect.Slice && r.Kind() != reflect.Array {
		return fmt.Sprintf("%.2000s", fmt.Sprint(v))
	}
	var parts []string
	for i := range min(r.Len(), 12) {
		parts = append(parts, brief(r.Index(i).Interface()))
	}
	if r.Len() > len(parts) {
		parts = append(parts, fmt.Sprintf("(%d in all)", r.Len()))
	}
	return fmt.Sprint(parts)
}
