package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/fastrq/fastrq-embedded/remote"
)

// A side is one of the things compared.
type side struct {
	name  string
	start starter
	// native is set where this project does the work: its server, or its handles on any server.
	native bool
}

// A trial is one side of one case: its server, and the clients that load it.
type trial struct {
	side
	*data
	workload *workload
	duration time.Duration // of a round

	dir      string
	target   *target
	wires    []*wire
	handles  *handles   // if the clients call them
	remote   *remote.DB // if the handles are on it
	clients  []client
	sequence *sequence
}

// open starts the server, with its files in a new directory under parent.
func (t *trial) open(ctx context.Context, parent string) (err error) {
	if t.dir, err = os.MkdirTemp(parent, "server-"); err != nil {
		return err
	}
	if t.target, err = t.start(ctx, t.Load, t.dir); err != nil {
		return err
	}
	i, err := t.target.info(ctx)
	if err != nil {
		return err
	}
	if found, settings := t.target.durability(ctx, i); found != "" && found != t.Durability {
		return fmt.Errorf("its durability is not %s: it has %s", t.Durability, settings)
	}
	for _, s := range t.steps() {
		if s.script != "" {
			if err := t.target.ScriptLoad(ctx, s.script).Err(); err != nil {
				return err
			}
		}
	}
	switch {
	case t.native && t.Path == Remote:
		if t.remote, err = remote.New(t.target.Client); err != nil {
			return err
		}
		t.handles = newHandles(t.remote, t.data)
	case t.native && t.Path == Embedded && t.workload.usesHandles(t.Load):
		t.handles = newHandles(t.target.db, t.data)
	}
	return nil
}

// close undoes as much of open as was done. It works after ctx has ended.
func (t *trial) close(ctx context.Context) (err error) {
	t.hangUp()
	if t.remote != nil {
		err = t.remote.Close()
	}
	if t.target != nil {
		if t.target.shared {
			if failure := t.clear(context.WithoutCancel(ctx)); failure != nil {
				err = fmt.Errorf("keys that start with %s may be left: %w", t.prefix, failure)
			}
		}
		err = errors.Join(err, t.target.Close(), t.target.stop())
	}
	err = errors.Join(err, os.RemoveAll(t.dir))
	t.dir, t.target, t.handles, t.remote = "", nil, nil, nil
	return err
}

func (t *trial) hangUp() {
	for _, w := range t.wires {
		_ = w.Close() // nothing is in flight
	}
	t.wires, t.clients = nil, nil
}

func (t *trial) steps() []step {
	switch {
	case t.Path == Lua:
		return scripted(t.workload.steps)
	case !t.native && t.workload.peer != nil:
		return t.workload.peer
	}
	return t.workload.steps
}

// dial opens a wire that lasts until hangUp.
func (t *trial) dial(ctx context.Context) (*wire, error) {
	w, err := t.target.dial(ctx, 16<<10+min(t.Depth*t.Value, 256<<10))
	if err == nil {
		t.wires = append(t.wires, w)
	}
	return w, err
}

// prepare readies the data and the clients for a round, unless the last round has
// left them fit for another.
func (t *trial) prepare(ctx context.Context, stepsOf func(id int) []step) error {
	if t.clients != nil && t.workload.change == 0 {
		return nil
	}
	t.hangUp()
	t.sequence = &sequence{limit: math.MaxInt}
	if t.workload.change != 0 {
		t.sequence.limit = t.Size
		if err := t.clear(ctx); err != nil {
			return err
		}
	}
	if t.workload.change <= 0 {
		if err := t.fill(ctx); err != nil {
			return err
		}
	}
	for range t.workload.subscribers {
		if err := t.subscribe(ctx); err != nil {
			return err
		}
	}
	for id := range t.Clients {
		if err := t.addClient(ctx, id, stepsOf(id)); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) addClient(ctx context.Context, id int, steps []step) error {
	c := client{cursor: newCursor(t.data, t.sequence, id, len(steps))}
	switch {
	case t.Path.overWire():
		w, err := t.dial(ctx)
		if err != nil {
			return err
		}
		c.batch = pipelined(w, c.cursor, steps, t.Depth)
	case !t.native:
		c.batch = throughGoRedis(t.target.Client, c.cursor, steps)
	case t.handles != nil:
		c.handles, c.batch = t.handles, throughHandles(c.cursor, steps)
	default:
		c.batch = throughUpdate(t.target.db, c.cursor, steps)
	}
	t.clients = append(t.clients, c)
	return nil
}

// subscribe adds a listener that discards what it hears. The replies to PUBLISH
// show that it is still there.
func (t *trial) subscribe(ctx context.Context) error {
	w, err := t.dial(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(w.call(arrayOf(3), "SUBSCRIBE", t.keys[0]), w.SetDeadline(time.Time{})); err != nil {
		return err
	}
	go func() { _, _ = io.Copy(io.Discard, w.in) }()
	return nil
}

func (t *trial) fill(ctx context.Context) error {
	if prepare := t.workload.holds.prepare; prepare != nil && t.native {
		return prepare(ctx, t)
	}
	return t.sweep(ctx, t.Keys, t.Size, t.workload.holds.fill...)
}

// clear deletes every key that a workload can make, by name.
func (t *trial) clear(ctx context.Context) error {
	return t.sweep(ctx, max(t.Keys, t.Clients), 1, step{command: "DEL $key $other $own $spare", want: integer})
}

// sweep takes the steps for each element of each key, in order.
func (t *trial) sweep(ctx context.Context, keys, size int, steps ...step) error {
	if len(steps) == 0 {
		return nil
	}
	const buffer = 64 << 10
	w, err := t.target.dial(ctx, buffer)
	if err != nil {
		return err
	}
	defer w.Close()
	d := *t.data
	d.Size = size
	c := newCursor(&d, &sequence{limit: keys * size, inOrder: true}, 0, len(steps))
	next := pipelined(w, c, steps, 1+buffer/(t.Value+64))
	for ctx.Err() == nil {
		if n, err := next(ctx); n == 0 {
			return err
		}
	}
	return ctx.Err()
}

// verify checks that a round of so many cycles has left the first key at the
// length that it should have.
func (t *trial) verify(ctx context.Context, cycles int) error {
	w := t.workload
	if w.holds.prepare != nil && t.native {
		return t.verifyJobs(ctx)
	}
	if w.holds.length == "" {
		return nil
	}
	want := w.change * cycles
	if w.change <= 0 {
		want += t.Size
	}
	got, err := t.target.Do(ctx, w.holds.length, t.keys[0]).Int()
	if err == nil && got != want {
		return fmt.Errorf("%s is %d after the round, not %d", w.holds.length, got, want)
	}
	return err
}
