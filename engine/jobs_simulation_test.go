package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// Workers die, stall and come back late, and the engine crashes, also between an
// effect and its reply. No job is ever held by two leases, and each ends
// acknowledged or dead.
func TestJobsSimulation(t *testing.T) {
	for seed := range 2 * *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &simulation{T: t, rand: rand.New(rand.NewPCG(seed, 0)), storage: newFakeStorage(), fates: map[int64]*fate{}}
				s.open()
				for range 3000 {
					s.step()
				}
				s.drain()
			})
		})
	}
}

const simulatedLease, simulatedAttempts = 100 * time.Millisecond, 3

type simulation struct {
	*testing.T
	rand    *rand.Rand
	storage *fakeStorage
	db      *engine.DB
	jobs    *queue.Jobs
	fates   map[int64]*fate
	held    []queue.Job // by workers that are alive, and may be late
}

// A fate is what the simulation knows of a job.
type fate struct {
	key           string
	attempts      int
	receipt       string    // of the latest delivery, unless that was settled
	busyUntil     time.Time // the end of its lease or its delay
	acked, buried bool
}

func (f *fate) leased() bool { return f.receipt != "" && time.Now().Before(f.busyUntil) }
func (f *fate) dead() bool {
	return f.buried || !f.acked && !f.leased() && f.attempts == simulatedAttempts
}
func (f *fate) living() bool { return !f.acked && !f.dead() }
func (f *fate) ready() bool  { return f.living() && !time.Now().Before(f.busyUntil) }

func (s *simulation) open() {
	s.db = s.storage.open(s, engine.Config{CheckpointBytes: 4 << 10})
	s.jobs = queue.NewJobs(s.db, "q", queue.Lease(simulatedLease), queue.MaxAttempts(simulatedAttempts))
}

// crash goes on from what is stored now. inFlight runs first, and never reaches the disk.
func (s *simulation) crash(inFlight func()) {
	s.storage = s.storage.clone()
	inFlight()
	expect.Is(s, s.db.Close(), nil)
	s.open()
}

func (s *simulation) upTo(d time.Duration) time.Duration {
	return time.Duration(s.rand.Int64N(d.Milliseconds())) * time.Millisecond
}

func (s *simulation) step() {
	switch n := s.rand.IntN(100); {
	case n < 15:
		s.put()
	case n < 45:
		// A worker may die at once, or the engine before the worker has the reply.
		if job, ok := s.reserve(); ok && s.rand.IntN(5) > 0 {
			s.held = append(s.held, job)
		}
	case n < 80 && len(s.held) > 0:
		i := s.rand.IntN(len(s.held))
		if s.act(s.held[i]); s.rand.IntN(4) > 0 {
			s.held = slices.Delete(s.held, i, i+1)
		}
	case n < 95:
		time.Sleep(s.upTo(simulatedLease / 2))
	case n < 98:
		s.checkCounts()
	default:
		s.crash(func() {
			if job, err := s.jobs.TryReserve(s.Context()); err == nil {
				expect.Is(s, s.jobs.Ack(s.Context(), job), nil)
			}
		})
	}
}

func (s *simulation) put() {
	key, delay := "", max(s.upTo(4*simulatedLease)-2*simulatedLease, 0)
	if s.rand.IntN(3) == 0 {
		key = strconv.Itoa(s.rand.IntN(4))
	}
	want, wantErr := int64(len(s.fates)+1), error(nil)
	for id, f := range s.fates {
		if key != "" && f.key == key && f.living() {
			want, wantErr = id, queue.ErrDuplicate
		}
	}
	id, err := s.jobs.Put(s.Context(), fmt.Sprint("job ", want), queue.Unique(key), queue.Delay(delay), queue.WithPriority(int(want%3)))
	expect.Is(s, err, wantErr)
	if expect.Equal(s, id, want); err == nil {
		s.fates[id] = &fate{key: key, busyUntil: time.Now().Add(delay)}
	}
}

func (s *simulation) reserve() (queue.Job, bool) {
	job, err := s.jobs.TryReserve(s.Context())
	for id, f := range s.fates {
		if f.ready() && (err != nil || id%3 < job.ID%3) {
			s.Fatalf("got %+v, %v, though job %d is ready", job, err, id)
		}
	}
	if errors.Is(err, queue.ErrEmpty) {
		return job, false
	}
	expect.Value(s, fmt.Sprint("job ", job.ID))(job.Body, err)
	f := s.fates[job.ID]
	if !f.ready() || job.Attempt != f.attempts+1 {
		s.Fatalf("got %+v, whose fate is %+v", job, f)
	}
	f.attempts, f.receipt, f.busyUntil = job.Attempt, job.Receipt, time.Now().Add(simulatedLease)
	return job, true
}

// act has a worker do something with its job, which must succeed if, and only if,
// it has the one valid lease.
func (s *simulation) act(job queue.Job) {
	f, ctx, d := s.fates[job.ID], s.Context(), s.upTo(simulatedLease)+time.Millisecond
	valid, next := f.leased() && f.receipt == job.Receipt, *f
	next.receipt, next.busyUntil = "", time.Now()
	var err error
	switch n := s.rand.IntN(10); {
	case n < 4:
		err, next.acked = s.jobs.Ack(ctx, job), true
	case n < 6:
		err, next.receipt, next.busyUntil = s.jobs.Extend(ctx, job, d), job.Receipt, time.Now().Add(d)
	case n < 8:
		err, next.busyUntil = s.jobs.Retry(ctx, job, d, "failed"), time.Now().Add(d)
	case n < 9:
		err, next.attempts = s.jobs.Release(ctx, job), f.attempts-1
	default:
		err, next.buried = s.jobs.Bury(ctx, job, "hopeless"), true
	}
	if !valid {
		expect.Is(s, err, queue.ErrLeaseLost)
		return
	}
	expect.Is(s, err, nil)
	*f = next
}

func (s *simulation) checkCounts() (want queue.JobStats) {
	for _, f := range s.fates {
		switch {
		case f.acked:
		case f.dead():
			want.Dead++
		case f.leased():
			want.Leased++
		case f.ready():
			want.Ready++
		default:
			want.Delayed++
		}
	}
	got, err := s.jobs.Stats(s.Context())
	got.OldestReady = 0
	expect.Value(s, want)(got, err)
	return want
}

func (s *simulation) drain() {
	for c := s.checkCounts(); c.Ready+c.Delayed+c.Leased > 0; c = s.checkCounts() {
		if job, ok := s.reserve(); ok {
			s.act(job)
		} else {
			time.Sleep(simulatedLease)
		}
	}
	dead, err := s.jobs.Dead(s.Context(), len(s.fates))
	expect.Is(s, err, nil)
	for id, f := range s.fates {
		if listed := slices.ContainsFunc(dead, func(job queue.Job) bool { return job.ID == id }); listed == f.acked {
			s.Errorf("job %d: acknowledged %v, dead %v", id, f.acked, listed)
		}
	}
	if len(dead) == 0 || len(dead) == len(s.fates) {
		s.Errorf("%d of %d jobs died: the run shows too little", len(dead), len(s.fates))
	}
}
