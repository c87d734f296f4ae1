package persist

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

var (
	seeds     = flag.Int("seeds", 40, "how many simulations to run")
	firstSeed = flag.Int("first-seed", 0, "the seed of the first")
)

// TestSimulation runs an engine through several lives on one disk. In each a file
// operation may fail, once or for good, and each ends in a close, a kill or a loss
// of power. The next must find a state that the model went through, no older than
// the last that was acknowledged as synced.
//
// A seed fixes the calls and the faults, though not how goroutines interleave.
func TestSimulation(t *testing.T) {
	var mu sync.Mutex
	hits := map[string]int{}
	t.Cleanup(func() { t.Logf("faults injected: %v", hits) })
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulation(t, uint64(seed))
			for range 6 {
				if f := s.live(s.newFault()); f.hit {
					mu.Lock()
					hits[faultKinds[f.kind].name]++
					mu.Unlock()
				}
			}
			s.live(&fault{countdown: -1})
		})
	}
}

// faultKinds has every kind of operation that a store does, with about how many
// there are in a life.
var faultKinds = []struct {
	name  string
	kind  errorfs.OpKind
	count int
}{
	{"create", errorfs.OpCreate, 30}, {"link", errorfs.OpLink, 10}, {"open", errorfs.OpOpen, 30},
	{"opendir", errorfs.OpOpenDir, 12}, {"remove", errorfs.OpRemove, 25}, {"removeall", errorfs.OpRemoveAll, 1},
	{"rename", errorfs.OpRename, 2}, {"mkdir", errorfs.OpMkdirAll, 3}, {"lock", errorfs.OpLock, 2},
	{"list", errorfs.OpList, 10}, {"stat", errorfs.OpStat, 10}, {"usage", errorfs.OpGetDiskUsage, 10},
	{"preallocate", errorfs.OpFilePreallocate, 2}, {"read", errorfs.OpFileRead, 8}, {"readat", errorfs.OpFileReadAt, 80},
	{"write", errorfs.OpFileWrite, 40}, {"writeat", errorfs.OpFileWriteAt, 30}, {"fstat", errorfs.OpFileStat, 30},
	{"sync", errorfs.OpFileSync, 30}, {"syncdata", errorfs.OpFileSyncData, 40},
}

// A fault fails one operation of a kind, and if it is fatal, all of any kind after it.
type fault struct {
	mu         sync.Mutex
	kind       int // in faultKinds
	countdown  int
	fatal      bool
	hit, ended bool
}

func (f *fault) String() string {
	return fmt.Sprintf("%s, fatal %v, hit %v", faultKinds[f.kind].name, f.fatal, f.hit)
}

func (f *fault) MaybeError(op errorfs.Op) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return syscall.EIO
	}
	if op.Kind == faultKinds[f.kind].kind {
		if f.countdown--; f.countdown == 0 {
			f.hit, f.ended = true, f.fatal
			return syscall.EIO
		}
	}
	return nil
}

func (f *fault) wasHit() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hit
}

// kill keeps anything more from reaching the disk.
func (f *fault) kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ended = true
}

type simulation struct {
	*testing.T
	random *rand.Rand
	clock  model.Clock
	ops    *model.Generator
	disk   *vfs.MemFS
	states []state // those that the disk may hold, the latest last
}

// A state has database 0 in a model, and the kinds that the model lacks in another.
type state struct {
	queues *model.Model
	others others
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{T: t, random: rand.New(rand.NewPCG(seed, 1)), disk: vfs.NewCrashableMem()}
	s.ops = model.NewGenerator(seed, model.Config{Sleep: s.clock.Advance, Updates: true, Small: seed%8 == 0})
	s.states = []state{{model.New(s.clock.Now), others{}}}
	return s
}

func (s *simulation) newFault() *fault {
	kind := s.random.IntN(len(faultKinds))
	return &fault{kind: kind, countdown: 1 + s.random.IntN(faultKinds[kind].count), fatal: s.random.IntN(2) == 0}
}

// failed reports whether err is not nil, which only the fault can excuse.
func (s *simulation) failed(f *fault, err error) bool {
	s.Helper()
	if err != nil && (!f.wasHit() || errors.Is(err, ErrDamaged)) {
		s.Fatalf("with the fault %v: %v", f, err)
	}
	return err != nil
}

func (s *simulation) live(f *fault) *fault {
	opts := []Option{
		on(errorfs.Wrap(s.disk, f)), withClock(s.clock.Now),
		checkpointEvery(256 << s.random.IntN(10)), ListCache(1 << s.random.IntN(18)),
	}
	lazy := s.random.IntN(3) == 0
	if lazy {
		opts = append(opts, SyncEvery(time.Duration(1+s.random.IntN(1000))*time.Microsecond))
	}
	if db, err := Open("data/db", opts...); !s.failed(f, err) {
		if s.recognize(f, db) && s.work(f, db, lazy) && s.random.IntN(3) == 0 {
			if !s.failed(f, db.Close()) {
				s.synced()
			}
		}
		f.kill()
		_ = db.Close()
	}
	if s.random.IntN(3) > 0 {
		s.disk = s.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * s.random.IntN(3), RNG: s.random})
	}
	return f
}

func (s *simulation) synced() { s.states = s.states[len(s.states)-1:] }

// recognize finds the state that db has. Once seen, it must last.
func (s *simulation) recognize(f *fault, db *engine.DB) bool {
	queues, err := model.Read(background, db, s.clock.Now)
	if s.failed(f, err) {
		return false
	}
	got, err := readOthers(db)
	if s.failed(f, err) {
		return false
	}
	var differences []error
	for _, want := range s.states {
		err := errors.Join(want.queues.Diff(queues), want.others.diff(got))
		if differences = append(differences, err); err == nil {
			s.states = []state{want}
			return true
		}
	}
	s.Fatalf("the engine has none of the %d states it may have:\n%v", len(s.states), errors.Join(differences...))
	return false
}

// work makes calls, and reports whether the engine is still well.
func (s *simulation) work(f *fault, db *engine.DB, lazy bool) bool {
	for range s.random.IntN(60) {
		if err := s.call(db); s.failed(f, err) {
			if !errors.Is(err, model.ErrAborted) { // a transaction's panic comes out even so
				wantError(s, err, queue.ErrStorage)
			}
			wantError(s, db.Err(), queue.ErrStorage)
			return false
		}
		if !lazy || s.random.IntN(10) == 0 && !s.failed(f, db.Sync(background)) {
			s.synced()
		}
		if s.random.IntN(100) == 0 {
			s.backUp(f, db)
		}
	}
	return true
}

func (s *simulation) call(db *engine.DB) error {
	next := s.states[len(s.states)-1]
	defer func() { s.states = append(s.states, next) }()
	if s.random.IntN(5) == 0 {
		var err error
		next.others, err = next.others.change(s.random, db)
		return err
	}
	next.queues = next.queues.Clone()
	return s.ops.Next(next.queues).Check(background, next.queues, db)
}

func (s *simulation) backUp(f *fault, db *engine.DB) {
	var archive bytes.Buffer
	if s.failed(f, db.Backup(background, &archive)) {
		return
	}
	s.synced()
	fs, err := unpack(&archive)
	check(s, err)
	restored := mustOpen(s, "db", on(fs), withClock(s.clock.Now), MustExist())
	s.recognize(&fault{}, restored)
	check(s, restored.Close())
}
