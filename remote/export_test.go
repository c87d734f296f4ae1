package remote

import "time"

// Waiting returns how many calls are in db's lines.
func (db *DB) Waiting() (n int) {
	db.lines.mu.Lock()
	defer db.lines.mu.Unlock()
	for _, line := range db.lines.byName {
		n += line.Len()
	}
	return n
}

// SetPatience sets how long a command blocks. With a long time, a lost wake-up shows.
func (db *DB) SetPatience(d time.Duration) { db.patience = d }

// UseScripts has db treat this project's server as it does Redis.
func (db *DB) UseScripts() { db.scripted.Store(true) }

// CheckURL parses a URL, and connects to nothing.
func CheckURL(url string) error {
	_, err := parseURL(url)
	return err
}

// Lanes is how many round trips to a node are under way before commands queue.
const Lanes = lanes

// Queued returns how many commands wait for a lane.
func (db *DB) Queued() (n int) {
	for _, value := range db.convoys.Range {
		c := value.(*convoy)
		c.mu.Lock()
		n += len(c.queued)
		c.mu.Unlock()
	}
	return n
}
