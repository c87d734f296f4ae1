package engine

import (
	"cmp"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
)

const (
	// With SyncEvery, callers wait for a commit at half a checkpoint's worth of
	// effects, but within these bounds.
	minUnsyncedBytes = 128 << 10
	maxUnsyncedBytes = 8 << 20
	// idleCheckpoint is how long after the last commit the journal is folded into
	// a checkpoint anyway, to give back disk and memory.
	idleCheckpoint = 5 * time.Second
	// oldJournal does the same for an engine that is never idle for that long.
	oldJournal = 30 * time.Second
	// capturesPerTurn keeps a checkpoint of many keys from holding up other calls.
	capturesPerTurn = 128
)

// A commit is a write to storage that callers can wait for.
type commit struct {
	done chan struct{}
	err  error
}

func newCommit() *commit { return &commit{done: make(chan struct{})} }

func (c *commit) finish(err error) {
	c.err = err
	close(c.done)
}

func (c *commit) finished() bool {
	if c == nil {
		return true
	}
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *commit) wait() error {
	if c == nil {
		return nil
	}
	<-c.done
	return c.err
}

// A Ticket is what a caller must wait for before it tells the outcome of its turn.
type Ticket struct {
	commit     *commit // has every effect that the turn made or saw
	checkpoint *commit // only when the disk has fallen behind
}

// Wait returns when the outcome may be told, or an error if it never may.
func (t Ticket) Wait() error {
	if t == (Ticket{}) {
		return nil
	}
	_ = t.checkpoint.wait() // the call itself depends only on its commit
	return t.commit.wait()
}

// refusal returns a ticket whose Wait returns err.
func refusal(err error) Ticket {
	c := newCommit()
	c.finish(err)
	return Ticket{commit: c}
}

// A committer moves effects from the loop to storage, on a goroutine of its own
// so that the loop never waits for the disk.
type committer struct {
	db          *DB
	storage     Storage
	config      Config
	maxUnsynced int

	// These belong to whoever is the writer.
	latest     *commit
	settled    int     // the bytes of effects that belong to finished steps
	collecting bool    // latest has yet to be taken
	hurried    bool    // and should be taken at once
	overdue    *commit // the running checkpoint, if the journal has outrun it
	paged      int     // the bytes in pages as of the last checkpoint

	wake, hurry, closing chan struct{}
	stopped              *commit

	count, syncTime, checkpoints atomic.Int64 // for Stats

	// These belong to run.
	buffer       []byte
	journalBytes int       // since the last checkpoint began
	checkpointAt int       // the amount of change that starts the next
	began        time.Time // the last checkpoint
	checkpoint   *commit
	written      int // by checkpoint, once it has finished
	err          error
}

func newCommitter(db *DB, storage Storage, config Config, journalBytes, paged int) *committer {
	return &committer{
		db: db, storage: storage, config: config,
		maxUnsynced: min(max(config.CheckpointBytes/2, minUnsyncedBytes), maxUnsyncedBytes),
		wake:        make(chan struct{}, 1), hurry: make(chan struct{}, 1), closing: make(chan struct{}),
		stopped:      newCommit(),
		journalBytes: journalBytes, checkpointAt: config.CheckpointBytes, began: time.Now(), paged: paged,
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// ticket is called by the writer at the end of its turn.
func (c *committer) ticket() Ticket {
	unsaved := c.db.keys.Unsaved()
	c.settled = unsaved
	if unsaved > 0 && !c.collecting {
		c.latest, c.collecting = newCommit(), true
		signal(c.wake)
	}
	if c.config.SyncEvery > 0 {
		if unsaved >= c.maxUnsynced/8 {
			c.hasten()
		}
		if unsaved < c.maxUnsynced {
			return Ticket{checkpoint: c.overdue}
		}
	}
	return Ticket{c.latest, c.overdue}
}

// hasten is called by the writer. It returns the commit that has every effect up
// to the last turn, and has it start without delay.
func (c *committer) hasten() *commit {
	if c.collecting && !c.hurried {
		c.hurried = true
		signal(c.hurry)
	}
	return c.latest
}

// close commits what is left and closes the storage.
func (c *committer) close() error {
	close(c.closing)
	return c.stopped.wait()
}

func (c *committer) run() {
	timer := time.NewTimer(idleCheckpoint)
	defer timer.Stop()
	for {
		select {
		case <-c.wake:
			c.gather(timer)
			c.commit(false)
			timer.Reset(idleCheckpoint)
		case <-timer.C:
			if c.commit(true); c.journalBytes > 0 && c.db.Err() == nil {
				timer.Reset(idleCheckpoint)
			}
		case <-c.closing:
			c.awaitCheckpoint()
			c.commit(true)
			c.awaitCheckpoint()
			c.db.keys.Close()
			c.stopped.finish(cmp.Or(c.err, c.storage.Close()))
			return
		}
	}
}

// gather gives more effects the time to join a commit.
func (c *committer) gather(timer *time.Timer) {
	if c.config.SyncEvery == 0 {
		runtime.Gosched() // callers that the last commit woke are about to write again
		return
	}
	timer.Reset(c.config.SyncEvery)
	select {
	case <-timer.C:
	case <-c.hurry:
	case <-c.closing:
	}
}

// commit appends the effects so far to the journal, and starts a checkpoint if
// one is due, or if early is set and there is anything to fold.
func (c *committer) commit(early bool) {
	if c.checkpoint.finished() {
		c.awaitCheckpoint()
	}
	if early {
		c.buffer = nil // so that the keyspace does not keep it either
	}
	var taken *commit
	var snapshot *keyspace.Checkpoint
	var captured bool
	c.db.exclusively(func() {
		if c.collecting {
			taken, c.collecting, c.hurried = c.latest, false, false
		}
		if c.buffer = c.db.keys.TakeEffects(c.buffer); c.db.keys.Err() != nil {
			c.buffer = c.buffer[:c.settled] // the rest is of an abandoned step
		}
		c.settled = 0
		c.journalBytes += len(c.buffer)
		if c.checkpointDue(early) {
			snapshot, c.began = c.db.keys.Checkpoint(), time.Now()
			captured = c.capture()
		}
	})

	if taken != nil {
		if c.err == nil {
			c.append()
		}
		taken.finish(c.err)
	}
	if early || cap(c.buffer) > 2*maxUnsyncedBytes {
		c.buffer = nil
	}
	if snapshot != nil && c.err == nil {
		c.startCheckpoint(snapshot, captured)
	}
}

// checkpointDue runs as the writer.
func (c *committer) checkpointDue(early bool) bool {
	usage := c.db.keys.Usage()
	// A short effect can copy a long list, bring a page in, or free a lot of disk.
	added, freed := max(c.journalBytes, usage.Pageable), max(c.paged-usage.Paged, 0)
	if c.overdue = nil; c.checkpoint != nil {
		if added >= 2*c.checkpointAt {
			c.overdue = c.checkpoint
		}
		return false
	}
	due := added+freed >= c.checkpointAt || early || time.Since(c.began) >= oldJournal
	return due && c.journalBytes > 0 && c.db.Err() == nil
}

// capture runs as the writer. It adds keys to the checkpoint that has begun, and
// reports whether those were the last.
func (c *committer) capture() (complete bool) {
	keys := c.db.keys
	complete = keys.Capture(capturesPerTurn)
	keys.Settle()
	c.paged = keys.Usage().Paged
	return complete
}

func (c *committer) append() {
	start := time.Now()
	c.check(c.storage.Append(c.buffer))
	c.count.Add(1)
	c.syncTime.Add(int64(time.Since(start)))
}

func (c *committer) check(err error) {
	if err != nil {
		c.err = c.db.fail(err)
	}
}

func (c *committer) startCheckpoint(snapshot *keyspace.Checkpoint, captured bool) {
	sink, err := c.storage.Checkpoint()
	if c.check(err); err != nil {
		return
	}
	running := newCommit()
	c.checkpoint, c.journalBytes = running, 0
	go func() {
		for !captured {
			runtime.Gosched()
			c.db.exclusively(func() { captured = c.capture() })
		}
		c.written = snapshot.Write(sink)
		err := sink.Commit()
		if err != nil {
			err = c.db.fail(err)
		} else {
			snapshot.Committed()
			c.checkpoints.Add(1)
		}
		running.finish(err)
	}()
}

func (c *committer) awaitCheckpoint() {
	if c.checkpoint == nil {
		return
	}
	c.err = cmp.Or(c.err, c.checkpoint.wait())
	c.checkpoint = nil
	// Small changes to many keys make large checkpoints. Spacing them by their
	// size keeps what is written within a few times the journal.
	c.checkpointAt = max(c.config.CheckpointBytes, c.written/2)
}
