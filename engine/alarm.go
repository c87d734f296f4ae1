package engine

import "time"

const (
	// expiriesPerTurn keeps a mass expiry from holding up other calls.
	expiriesPerTurn = 1024
	// maxAlarm bounds how late a key is deleted if the wall clock jumps ahead of
	// the timer, as it does after a suspend. Calls see it as gone in any case.
	maxAlarm = time.Minute
)

// An alarm is the one timer that serves all deadlines.
type alarm struct {
	timer *time.Timer
	at    int64 // Unix milliseconds; zero if not set
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
	}
}

// setAlarm makes sure that ring runs by deadline.
func (db *DB) setAlarm(deadline int64) {
	a := &db.alarm
	if a.at != 0 && a.at <= deadline {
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
			db.settle()
		}
	})
}
