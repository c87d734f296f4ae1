package bench

import (
	"context"
	"math"
	"slices"

	"github.com/fastrq/fastrq-embedded/engine"
)

// A workload is a cycle of steps that every client repeats, and the data that it
// starts with. Unless change says otherwise, a cycle leaves the data's size as it was.
type workload struct {
	name  string
	holds collection
	steps []step
	load  Load // the fields that differ from the usual

	peer        []step // what Redis does, if it lacks the commands of steps
	change      int    // what a cycle adds to the size; if not zero, a round is at most Size cycles
	serial      bool   // a step needs the reply to the one before, so the depth is 1
	subscribers int    // connections that listen on the channel $key
	method      *method
}

// A method is a way to measure a workload.
type method struct {
	round   func(*trial, context.Context) (sample, error)
	figure  Figure
	private bool // it needs a whole server, and a new one for each round
}

// A collection is the data under each key.
type collection struct {
	fill   []step // run for each element
	length string // the command that counts them
	// prepare, if set, takes the place of fill on a side that uses the handles.
	prepare func(context.Context, *trial) error
}

// A step is one operation, in each form that it has. The words of command that
// start with $ are holes.
type step struct {
	command string
	want    reply
	tx      func(*engine.Tx, *cursor) error
	handle  func(context.Context, *cursor) error
	script  string // what command calls by its digest
}

// A reply describes those that show that a command did its work: their RESP type,
// and the range of their value or length.
type reply struct {
	kind      byte
	low, high int
}

var (
	status   = reply{'+', 0, 0}
	text     = reply{'$', 1, math.MaxInt}
	integer  = reply{':', 0, math.MaxInt}
	positive = reply{':', 1, math.MaxInt}
	some     = reply{'*', 1, math.MaxInt}
)

func exactly(n int) reply { return reply{':', n, n} }
func arrayOf(n int) reply { return reply{'*', n, n} }

func (r reply) accepts(kind byte, n int) bool { return kind == r.kind && r.low <= n && n <= r.high }

func (w *workload) measuredBy(l Load) *method {
	switch {
	case w.method != nil:
		return w.method
	case l.Rate > 0:
		return &fixedLoad
	}
	return &fullLoad
}

// fit overrules the parts of a load that make no sense for w.
func (w *workload) fit(l Load) Load {
	if w.serial || w.method != nil {
		l.Depth = 1
	}
	if w.method != nil {
		l.Rate = 0
	}
	if w.method == &reopening {
		l.Durability = Always // no other mode promises the data after a kill
	}
	if w.method == &wakeDelay {
		l.Clients = 2
	}
	if w.change != 0 || w.serial || w.subscribers > 0 {
		l.Keys = 1
	}
	return l
}

// runs reports whether w has its steps in the form that l calls for.
func (w *workload) runs(l Load) bool {
	switch l.Path {
	case RESP:
		return !slices.ContainsFunc(w.steps, func(s step) bool { return s.command == "" })
	case Lua:
		return w.method == nil && w.peer == nil && w.allSteps(step.scriptable)
	case Remote:
		return w.usesHandles(l)
	case Embedded:
		return w.usesHandles(l) || w.allSteps(func(s step) bool { return s.tx != nil })
	}
	return false
}

// usesHandles reports whether the Go API is called through the handles of package
// queue. They make one call at a time, so a deeper load uses DB.Update.
func (w *workload) usesHandles(l Load) bool {
	return l.Depth == 1 && w.allSteps(func(s step) bool { return s.handle != nil })
}

func (w *workload) allSteps(have func(step) bool) bool {
	return len(w.steps) > 0 && !slices.ContainsFunc(w.steps, func(s step) bool { return !have(s) })
}
