// Package layout says how a job queue is kept in ordinary keys. The engine and the
// scripts of package remote both follow it, which lets them share a queue. The file
// docs/jobs.md describes it for people.
package layout

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxPromotions is the most delayed jobs that one call makes ready, so that a
	// crowd that falls due together does not hold up other calls.
	MaxPromotions = 1000
	// Lapsed is the error of an attempt whose lease ran out.
	Lapsed = "lease ran out"

	opening, closing = "jobs:{", "}:"
	counter          = "id"
	// Pattern matches one key of each queue.
	Pattern = opening + "*" + closing + counter
)

// Keys names the keys of one queue. They share a hash tag.
type Keys struct {
	Prefix     string // of all of them
	ID         string // string: the latest ID
	Priorities string // sorted set: the priorities that have a Ready list
	Delayed    string // sorted set: members by when they are due
	Leased     string // sorted set: receipts by when they run out
	Dead       string // sorted set: members by when they died
	Records    string // hash: the record for each element of those three
	Unique     string // hash: the ID for each key of a living job
	ordinary   string
}

// For returns the keys of the queue with the given name.
func For(name string) *Keys {
	p := opening + name + closing
	return &Keys{
		p, p + counter, p + "priorities", p + "delayed", p + "leased", p + "dead",
		p + "records", p + "unique", p + "ready:0",
	}
}

// Ready names the list of the records of the ready jobs of one priority.
func (k *Keys) Ready(priority string) string {
	if priority == "0" {
		return k.ordinary
	}
	return k.Prefix + "ready:" + priority
}

// Bell names the list that an idle worker blocks on in Redis.
func (k *Keys) Bell(worker string) string { return k.Prefix + "bell:" + worker }

// QueueOf returns the name of the queue that a key is part of, if any.
func QueueOf(key string) (name string, ok bool) {
	rest, opened := strings.CutPrefix(key, opening)
	name, _, closed := strings.Cut(rest, closing)
	return name, opened && closed && name != "" && !strings.ContainsAny(name, "{}")
}

// Queues returns the names of the queues that the keys are part of.
func Queues(keys []string) (names []string) {
	for _, key := range keys {
		if name, ok := QueueOf(key); ok {
			names = append(names, name)
		}
	}
	return names
}

// Member returns an ID as sorted sets have it: padded, so that jobs with equal
// times keep their order.
func Member(id int64) string { return string(appendMember(make([]byte, 0, 20), id)) }

func appendMember(buf []byte, id int64) []byte {
	for power := int64(1e15); power > id && power > 1; power /= 10 {
		buf = append(buf, '0')
	}
	return strconv.AppendInt(buf, id, 10)
}

// Receipt returns a name for a new delivery of a job. Its suffix is random, so that
// no receipt comes twice even after a crash has turned the queue back.
func Receipt(id int64) string {
	return string(strconv.AppendUint(append(appendMember(make([]byte, 0, 32), id), '-'), rand.Uint64(), 32))
}

// Millis returns a delay or a lease in milliseconds, rounded up, and 0 if it is negative.
func Millis(d time.Duration) int64 {
	if d <= 0 {
		return 0
	}
	return (d - 1).Milliseconds() + 1
}

// UnixMilli returns a time as a score, rounded up, and 0 if it is before 1970.
func UnixMilli(t time.Time) int64 {
	if t.Unix() < 0 {
		return 0
	}
	return t.Add(time.Millisecond - 1).UnixMilli()
}
