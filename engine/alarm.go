package engine

import (
	"container/heap"
	"math"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/keyspace"
)

const (
	// expiriesPerTurn keeps a mass expiry from holding up other calls.
	expiriesPerTurn = 1024
	// maxAlarm bounds how late a key is deleted, or a waiter served, if the wall
	// clock jumps ahead of the timer, as it does after a suspend.
	maxAlarm = time.Minute
	// never is a deadline that needs no alarm.
	never = math.MaxInt64
)

// An alarm is the one timer that serves all deadlines: those of keys, and those
// that waiters wait for.
type alarm struct {
	timer *time.Timer
	at    int64 // Unix milliseconds; zero if not set
	lines timedLines
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
	}
	a.lines = nil
}

// setAlarm makes sure that ring runs by deadline.
func (db *DB) setAlarm(deadline int64) {
	a := &db.alarm
	if deadline == never || a.at != 0 && a.at <= deadline {
		return
	}
	now := db.keys.Now()
	a.at = min(deadline, now+maxAlarm.Milliseconds())
	wait := time.Duration(a.at-now) * time.Millisecond
	if a.timer == nil {
		a.timer = time.AfterFunc(wait, db.ring)
	} else {
		a.timer.Reset(wait)
	}
}

func (db *DB) ring() {
	db.exclusively(func() {
		if db.err == nil {
			db.alarm.at = 0
			db.keys.Expire(expiriesPerTurn)
			db.wakeTimed()
			db.settle()
		}
	})
}

// dueAt returns the lowest score of e as a deadline.
func dueAt(e *keyspace.Entry) int64 {
	if e.Kind() != keyspace.SortedSet {
		return never
	}
	score := e.SortedSet().At(0).Score
	if score >= never {
		return never
	}
	return int64(math.Ceil(max(score, 1)))
}

func (db *DB) addTimed(l *line) {
	heap.Push(&db.alarm.lines, l)
	db.retime(l, dueAt(l.entry))
}

func (db *DB) removeTimed(l *line) { heap.Remove(&db.alarm.lines, l.heapAt) }

func (db *DB) retime(l *line, due int64) {
	l.due = due
	heap.Fix(&db.alarm.lines, l.heapAt)
	db.setAlarm(due)
}

// wakeTimed has the lines whose time has come served, which times them afresh.
func (db *DB) wakeTimed() {
	for len(db.alarm.lines) > 0 {
		l := db.alarm.lines[0]
		if l.due > db.keys.Now() {
			db.setAlarm(l.due)
			return
		}
		db.keys.Wake(l.entry)
		db.retime(l, never)
	}
}

// timedLines is a heap of the lines that wait for a time, the earliest first.
type timedLines []*line

func (h *timedLines) Len() int           { return len(*h) }
func (h *timedLines) Less(i, j int) bool { return (*h)[i].due < (*h)[j].due }

func (h *timedLines) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].heapAt, s[j].heapAt = i, j
}

func (h *timedLines) Push(x any) {
	l := x.(*line)
	l.heapAt = len(*h)
	*h = append(*h, l)
}

func (h *timedLines) Pop() any {
	last := len(*h) - 1
	(*h)[last] = nil
	*h = (*h)[:last]
	return nil
}
