package monitor

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/visible"
)

// Queues get series of their own if they are among this many of the longest, or of
// the busiest. Job queues are picked likewise, apart from the others.
const maxQueuesMeasured = 200

// A family is a metric with all its series.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc("fastrq_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{gauge(name+"_total", help, labels...).desc, prometheus.CounterValue}
}

var (
	up          = gauge("up", "1 while the engine works, and 0 once it has failed or been closed.")
	keys        = gauge("keys", "Keys in a database.", "db")
	expiring    = gauge("expiring_keys", "Keys with a deadline.", "db")
	elements    = gauge("elements", "Elements in the lists and sorted sets of a database, jobs aside.", "db")
	allJobs     = gauge("jobs", "Jobs in all the job queues of a database.", "db", "state")
	waiters     = gauge("waiters", "Calls and commands that are blocked.")
	pushed      = counter("pushed", "Elements added to any list or sorted set, and jobs made ready.")
	popped      = counter("popped", "Elements taken from any list or sorted set, and jobs reserved.")
	memory      = gauge("memory_bytes", "Estimated size of the keys and values in memory.")
	resident    = gauge("resident_bytes", "The part of that memory which cannot be paged out.")
	memoryLimit = gauge("resident_limit_bytes", "The limit on that part.")

	disk        = gauge("disk_bytes", "Size of the directory's files.")
	diskRoom    = gauge("disk_room_bytes", "How much more may be written before growth is refused.")
	paged       = gauge("paged_bytes", "Size of the list elements that are read from disk on demand.")
	checkpoints = counter("checkpoints", "Checkpoints completed.")
	syncs       = gauge("sync_duration_seconds", "Time taken to write and sync the journal.")

	clients     = gauge("clients", "Connected RESP clients.")
	connections = counter("connections", "RESP connections accepted.")
	rejected    = counter("connections_rejected", "RESP connections refused for their number.")
	dropped     = counter("connections_dropped", "RESP clients dropped for not reading their messages.")
	commands    = counter("commands", "RESP commands run.")

	queueLength = gauge("queue_length", "Elements in a list or sorted set, or ready jobs in a job queue.", "db", "queue", "type")
	queuePushed = counter("queue_pushed", "Elements added to a queue, or jobs made ready.", "db", "queue", "type")
	queuePopped = counter("queue_popped", "Elements taken from a queue, or jobs reserved.", "db", "queue", "type")
	queueJobs   = gauge("queue_jobs", "Jobs in a job queue.", "db", "queue", "state")
	queueOldest = gauge("queue_oldest_ready_seconds", "How long the oldest ready job has been ready.", "db", "queue")
)

// Collector returns the engine's metrics, for a program that has a registry of its own.
func (m *Monitor) Collector() prometheus.Collector { return collector{m} }

type collector struct{ *Monitor }

// Describe sends nothing, since which families there are depends on the data.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := scrape(out)
	stats, err := c.stats()
	if err == nil {
		all, _ := c.history.current()
		s.engine(&stats, all.total)
		err = c.collectQueues(s, &stats)
	}
	if c.config.Server != nil {
		if stats, err := c.config.Server.Stats(); err == nil {
			s.add(clients, float64(stats.Clients))
			s.add(connections, float64(stats.Accepted))
			s.add(rejected, float64(stats.Rejected))
			s.add(dropped, float64(stats.Dropped))
			s.add(commands, float64(stats.Commands))
		}
	}
	if err != nil {
		s.add(up, 0)
	} else {
		s.add(up, 1)
	}
}

type scrape chan<- prometheus.Metric

func (s scrape) add(f family, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(f.desc, f.kind, value, labels...)
}

func (s scrape) engine(stats *engine.Stats, traffic engine.Traffic) {
	s.add(waiters, float64(stats.Waiters))
	s.add(pushed, float64(traffic.In))
	s.add(popped, float64(traffic.Out))
	s.add(memory, float64(stats.Memory))
	s.add(resident, float64(stats.Resident))
	if stats.MaxMemory != 0 {
		s.add(memoryLimit, float64(stats.MaxMemory))
	}
	if stats.Durable {
		s.add(disk, float64(stats.Disk))
		s.add(diskRoom, float64(stats.DiskRoom))
		s.add(paged, float64(stats.Paged))
		s.add(checkpoints, float64(stats.Checkpoints))
		s <- prometheus.MustNewConstSummary(syncs.desc, uint64(stats.Commits), stats.SyncTime.Seconds(), nil)
	}
}

var stateNames = [...]string{"delayed", "ready", "leased", "dead"}

func (r *row) jobsByState() (counts [len(stateNames)]int) {
	if j := r.states; j != nil {
		counts = [...]int{j.Delayed, j.Ready, j.Leased, j.Dead}
	}
	return counts
}

// A selection picks the queues that get series.
type selection struct{ longest, busiest shortlist }

func newSelection() *selection {
	return &selection{shortlist{n: maxQueuesMeasured}, shortlist{n: maxQueuesMeasured}}
}

func (s *selection) offer(length int, r *row) {
	s.longest.offer(float64(length), r)
	if total := r.series.total; total != (engine.Traffic{}) {
		s.busiest.offer(float64(total.In+total.Out), r)
	}
}

func (c collector) collectQueues(s scrape, stats *engine.Stats) error {
	_, active := c.history.current()
	inUse := [engine.Databases]bool{0: true}
	for subject := range active {
		inUse[subject.db] = true
	}
	plain, jobs := newSelection(), newSelection()
	for db := range engine.Databases {
		if !inUse[db] && stats.Keys[db] == 0 {
			continue
		}
		length, byState := 0, [len(stateNames)]int{}
		err := c.census(c.open, db, func(r *row) {
			if r.jobs {
				all := 0
				for i, n := range r.jobsByState() {
					all, byState[i] = all+n, byState[i]+n
				}
				jobs.offer(all, r)
			} else if r.isQueue() {
				length += r.len
				plain.offer(r.len, r)
			}
		})
		if err != nil {
			return err
		}
		label := strconv.Itoa(db)
		s.add(keys, float64(stats.Keys[db]), label)
		s.add(expiring, float64(stats.Expiring[db]), label)
		s.add(elements, float64(length), label)
		for i, n := range byState {
			s.add(allJobs, float64(n), label, stateNames[i])
		}
	}
	sent := map[subject]bool{}
	for _, r := range slices.Concat(plain.longest.sorted(), plain.busiest.sorted(), jobs.longest.sorted(), jobs.busiest.sorted()) {
		if !sent[r.row.subject] {
			sent[r.row.subject] = true
			s.queue(&r.row)
		}
	}
	return nil
}

func (s scrape) queue(r *row) {
	db, name := strconv.Itoa(r.db), queueLabel(r.name)
	s.add(queueLength, float64(r.len), db, name, r.kind)
	s.add(queuePushed, float64(r.series.total.In), db, name, r.kind)
	s.add(queuePopped, float64(r.series.total.Out), db, name, r.kind)
	if r.states != nil {
		for i, n := range r.jobsByState() {
			s.add(queueJobs, float64(n), db, name, stateNames[i])
		}
		s.add(queueOldest, r.states.OldestReady.Seconds(), db, name)
	}
}

// queueLabel returns short UTF-8 that differs for each name.
func queueLabel(name string) string {
	if len(name) <= maxNameShown {
		return visible.String(name)
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%q…%x", visible.Prefix(name, maxNameShown), sum[:8])
}
