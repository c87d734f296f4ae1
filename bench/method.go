package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// A sample is what one round found.
type sample struct {
	ops          int
	elapsed, cpu time.Duration
	latencies    []time.Duration
	resident     float64 // bytes gained
	reported     float64 // the same, by the server's own account
}

var (
	fullLoad    = method{round: (*trial).load, figure: Rate}
	fixedLoad   = method{round: (*trial).load, figure: P99}
	wakeDelay   = method{round: (*trial).wake, figure: P50}
	massExpiry  = method{round: (*trial).expire, figure: CPU, private: true}
	reopening   = method{round: (*trial).reopen, figure: P50, private: true}
	dataMemory  = method{round: (*trial).weighData, figure: Resident, private: true}
	idleClients = method{round: (*trial).weighClients, figure: Resident, private: true}
)

// timed runs work on a server that is at rest, and adds the time that it took.
func (t *trial) timed(ctx context.Context, work func() (sample, error)) (sample, error) {
	before, err := t.target.settle(ctx)
	if err != nil {
		return sample{}, err
	}
	start := time.Now()
	s, err := work()
	if s.elapsed = time.Since(start); err != nil {
		return s, err
	}
	after, err := t.target.settle(ctx)
	s.cpu = after.cpu() - before.cpu()
	return s, err
}

// load has every client repeat the cycle until the round is over.
func (t *trial) load(ctx context.Context) (sample, error) {
	if err := t.prepare(ctx, func(int) []step { return t.steps() }); err != nil {
		return sample{}, err
	}
	parts, errs := make([]sample, len(t.clients)), make([]error, len(t.clients))
	s, err := t.timed(ctx, func() (sample, error) {
		var over atomic.Bool
		var due <-chan time.Time
		if t.Rate > 0 {
			due = pace(ctx, float64(t.Rate)/float64(t.Depth), t.duration)
		} else {
			defer time.AfterFunc(t.duration, func() { over.Store(true) }).Stop()
		}
		defer context.AfterFunc(ctx, func() { over.Store(true) })()
		var wg sync.WaitGroup
		for i, c := range t.clients {
			wg.Go(func() { parts[i], errs[i] = c.repeat(ctx, &over, due, t.stride()) })
		}
		wg.Wait()
		return sample{}, cmp.Or(ctx.Err(), cmp.Or(errs...))
	})
	if err != nil {
		return s, err
	}
	for _, part := range parts {
		s.ops, s.latencies = s.ops+part.ops, append(s.latencies, part.latencies...)
	}
	return s, t.verify(ctx, s.ops/len(t.steps()))
}

// stride is how many batches there are to each that is timed. Reading the clock
// twice takes about as long as an embedded call. It is prime, so that every step
// of a cycle has its turn.
func (t *trial) stride() int {
	if t.target.db != nil && t.Durability != Always && t.Depth == 1 && t.Rate == 0 {
		return 17
	}
	return 1
}

// repeat runs batches, at least one, until the round is over. If due is not nil,
// each waits for a time from it, and its latency counts from that time.
func (c client) repeat(ctx context.Context, over *atomic.Bool, due <-chan time.Time, stride int) (s sample, err error) {
	c.stopping = false
	for untimed := 0; ; untimed-- {
		var start time.Time
		if due != nil {
			start = <-due
			c.stopping = c.stopping || start.IsZero()
		} else if untimed == 0 {
			start, untimed = time.Now(), stride
		}
		n, err := c.batch(ctx)
		if n == 0 || err != nil {
			return s, err
		}
		if s.ops += n; !start.IsZero() {
			s.latencies = append(s.latencies, time.Since(start))
		}
		c.stopping = c.stopping || over.Load()
	}
}

// pace releases batches at a fixed rate, however far behind the server is, and
// then closes the channel. Each carries the time of its release.
func pace(ctx context.Context, perSecond float64, d time.Duration) <-chan time.Time {
	total := max(int(perSecond*d.Seconds()), 1)
	due := make(chan time.Time, total)
	go func() {
		defer close(due)
		for start, released := time.Now(), 0; released < total && ctx.Err() == nil; {
			time.Sleep(time.Millisecond)
			now := time.Now()
			for owed := min(int(perSecond*now.Sub(start).Seconds()), total); released < owed; released++ {
				due <- now
			}
		}
	}()
	return due
}

// wake times a push, the workload's first step, from its start until a client
// that was waiting in the second has the element.
func (t *trial) wake(ctx context.Context) (sample, error) {
	if err := t.prepare(ctx, func(id int) []step { return t.steps()[id : id+1] }); err != nil {
		return sample{}, err
	}
	producer, consumer := t.clients[0], t.clients[1]
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var s sample
	for start := time.Now(); ctx.Err() == nil && (s.ops == 0 || time.Since(start) < t.duration); s.ops++ {
		var received time.Time
		popped := make(chan error, 1)
		go func() {
			_, err := consumer.batch(ctx)
			received = time.Now()
			popped <- err
		}()
		time.Sleep(time.Millisecond) // for the consumer to start waiting
		sent := time.Now()
		_, err := producer.batch(ctx)
		if err != nil {
			cancel()
		}
		if err := cmp.Or(err, <-popped); err != nil {
			return s, err
		}
		s.latencies = append(s.latencies, received.Sub(sent))
	}
	return s, ctx.Err()
}

// expire gives every key one deadline, and times their going. The latencies are
// those of a client that keeps asking how many are left.
func (t *trial) expire(ctx context.Context) (sample, error) {
	start := time.Now()
	if err := t.fill(ctx); err != nil {
		return sample{}, err
	}
	deadline := time.Now().Add(3*time.Since(start) + 200*time.Millisecond) // time enough to hand it out
	err := t.sweep(ctx, t.Keys, 1, step{command: fmt.Sprint("PEXPIREAT $key ", deadline.UnixMilli()), want: exactly(1)})
	if err != nil {
		return sample{}, err
	}
	var wait time.Duration
	s, err := t.timed(ctx, func() (sample, error) {
		if wait = time.Until(deadline); wait < 0 {
			return sample{}, errors.New("the deadline came before every key had it")
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
		for s := (sample{ops: t.Keys}); time.Since(deadline) < 5*patience; time.Sleep(2 * time.Millisecond) {
			asked := time.Now()
			left, err := t.target.DBSize(ctx).Result()
			if s.latencies = append(s.latencies, time.Since(asked)); left == 0 || err != nil {
				return s, err
			}
		}
		return sample{}, errors.New("the keys do not expire")
	})
	s.elapsed -= wait
	return s, err
}

// reopen kills a full server, and times a new one on its files until it has the data.
func (t *trial) reopen(ctx context.Context) (sample, error) {
	if err := cmp.Or(t.fill(ctx), done(t.target.settle(ctx))); err != nil {
		return sample{}, err
	}
	err := errors.Join(t.target.Close(), t.target.stop())
	if t.target = nil; err != nil {
		return sample{}, err
	}
	start := time.Now()
	if t.target, err = t.start(ctx, t.Load, t.dir); err != nil {
		return sample{}, err
	}
	for err = t.verify(ctx, 0); redis.HasErrorPrefix(err, "LOADING"); err = t.verify(ctx, 0) {
		time.Sleep(time.Millisecond)
	}
	return sample{ops: 1, latencies: []time.Duration{time.Since(start)}}, err
}

func (t *trial) weighData(ctx context.Context) (sample, error) {
	return t.weigh(ctx, t.Keys*t.Size, func() error {
		if err := t.fill(ctx); err != nil {
			return err
		}
		return t.verify(ctx, 0)
	})
}

func (t *trial) weighClients(ctx context.Context) (sample, error) {
	return t.weigh(ctx, t.Clients, func() error {
		for range t.Clients {
			w, err := t.dial(ctx)
			if err != nil {
				return err
			}
			if err := w.call(status, "PING"); err != nil {
				return err
			}
		}
		// Redis shrinks the buffers of a client that has been idle for two seconds.
		time.Sleep(min(20*t.duration, 4*time.Second))
		return nil
	})
}

// weigh finds the memory that a server gains when add gives it n things.
func (t *trial) weigh(ctx context.Context, n int, add func() error) (sample, error) {
	before, err1 := t.target.settle(ctx)
	empty, err2 := before.resident()
	if err := cmp.Or(err1, err2, add()); err != nil {
		return sample{}, err
	}
	after, err1 := t.target.settle(ctx)
	full, err2 := after.resident()
	reported := after.number("used_memory") - before.number("used_memory")
	return sample{ops: n, resident: full - empty, reported: reported}, cmp.Or(err1, err2)
}

// summarize takes the median of the rounds, but for latencies, which it pools: a
// stall in one round belongs in the tail.
func summarize(samples ...sample) Figures {
	var latencies []time.Duration
	for _, s := range samples {
		latencies = append(latencies, s.latencies...)
	}
	slices.Sort(latencies)
	percentile := func(p float64) float64 {
		if len(latencies) == 0 {
			return 0
		}
		return float64(latencies[int(p*float64(len(latencies)))])
	}
	perOp := func(total func(sample) float64) float64 {
		xs := make([]float64, len(samples))
		for i, s := range samples {
			xs[i] = total(s) / float64(s.ops)
		}
		return median(xs)
	}
	f := Figures{
		CPU: perOp(func(s sample) float64 { return float64(s.cpu) }),
		P50: percentile(0.5), P99: percentile(0.99), P999: percentile(0.999),
		Resident: perOp(func(s sample) float64 { return s.resident }),
		Reported: perOp(func(s sample) float64 { return s.reported }),
	}
	if seconds := perOp(func(s sample) float64 { return s.elapsed.Seconds() }); seconds > 0 {
		f[Rate] = 1 / seconds
	}
	for figure, x := range f {
		if x <= 0 {
			delete(f, figure)
		}
	}
	return f
}

func median(xs []float64) float64 {
	slices.Sort(xs)
	return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2
}
