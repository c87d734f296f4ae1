package session

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/glob"
	"github.com/fastrq/fastrq-embedded/internal/resp"
)

// redisVersion is the Redis whose replies the commands have. Clients choose their
// commands by it.
const redisVersion = "8.8.0"

func (h *Host) serverCommands() command.Group {
	return command.Group{Name: "server", Title: "The server", Commands: []command.Command{
		h.entry("info", -1, 0, (*Session).info, "[section ...]"),
		{Name: "config", Arity: -2},
		h.entry("config|get", -3, command.NoScript, (*Session).configGet, "pattern [pattern ...]"),
	}}
}

type field struct {
	name  string
	value any
}

type section struct {
	title  string
	fields []field
}

func (s *Session) info(c *command.Call) error {
	stats, err := c.Tx.Stats()
	asked := strings.Fields(strings.ToLower(strings.Join(c.Rest(), " ")))
	all := len(asked) == 0 || slices.Contains(asked, "all") || slices.Contains(asked, "default") || slices.Contains(asked, "everything")
	var parts []string
	for _, section := range s.sections(stats) {
		if all || slices.Contains(asked, strings.ToLower(section.title)) {
			part := "# " + section.title + "\r\n"
			for _, f := range section.fields {
				part += fmt.Sprintf("%s:%v\r\n", f.name, f.value)
			}
			parts = append(parts, part)
		}
	}
	c.Out.Text(strings.Join(parts, "\r\n"))
	return err
}

func (s *Session) sections(stats engine.Stats) []section {
	h := s.host
	clients, uptime, heap := h.Stats(h.turn), secondsSince(h.started), heapInUse()
	var keyspace []field
	for db, keys := range stats.Keys {
		if keys > 0 {
			keyspace = append(keyspace, field{"db" + strconv.Itoa(db), fmt.Sprintf("keys=%d,expires=%d", keys, stats.Expiring[db])})
		}
	}
	return []section{
		{"Server", []field{
			{"redis_version", redisVersion},
			{"server_name", "fastrq-embedded"},
			{"redis_mode", "standalone"},
			{"os", runtime.GOOS + " " + runtime.GOARCH},
			{"arch_bits", strconv.IntSize},
			{"process_id", os.Getpid()},
			{"tcp_port", s.port()},
			{"uptime_in_seconds", uptime},
			{"uptime_in_days", uptime / (24 * 3600)},
		}},
		{"Clients", []field{
			{"connected_clients", clients.Clients},
			{"maxclients", h.config.MaxClients},
			{"blocked_clients", clients.Blocked},
			{"tracking_clients", clients.Tracking},
			{"pubsub_clients", clients.Subscribed},
			{"watching_clients", clients.Watching},
		}},
		{"Memory", []field{
			{"used_memory", heap},
			{"used_memory_human", fmt.Sprintf("%.2fM", float64(heap)/(1<<20))},
			{"used_memory_dataset", stats.Memory},
			{"used_memory_unpageable", stats.Resident},
			{"maxmemory", stats.MaxMemory},
			{"maxmemory_policy", "noeviction"},
		}},
		{"Persistence", []field{
			{"loading", 0},
			{"aof_enabled", count(stats.Durable)},
			{"disk_bytes", stats.Disk},
			{"disk_room_bytes", stats.DiskRoom},
			{"paged_bytes", stats.Paged},
			{"total_syncs", stats.Commits},
			{"total_sync_usec", stats.SyncTime.Microseconds()},
			{"total_checkpoints", stats.Checkpoints},
		}},
		{"Stats", []field{
			{"total_connections_received", clients.Accepted},
			{"total_commands_processed", clients.Commands},
			{"rejected_connections", clients.Rejected},
			{"client_output_buffer_limit_disconnections", clients.Dropped},
			{"pubsub_channels", len(h.channels)},
			{"pubsub_patterns", len(h.patterns)},
			{"tracking_total_keys", len(h.tracked)},
		}},
		{"Replication", []field{{"role", "master"}, {"connected_slaves", 0}}},
		{"CPU", cpuFields()},
		{"Cluster", []field{{"cluster_enabled", 0}}},
		{"Keyspace", keyspace},
	}
}

func (s *Session) port() string {
	_, port, _ := net.SplitHostPort(s.laddr) // a Unix socket has none
	return cmp.Or(port, "0")
}

// heapInUse is that of the whole process, garbage included.
func heapInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// settings returns the server's settings under the names of their nearest kin in Redis.
func (s *Session) settings(stats engine.Stats) []field {
	appendOnly, sync := "no", "no"
	switch {
	case stats.SyncEvery > 0:
		appendOnly, sync = "yes", stats.SyncEvery.String()
	case stats.Durable:
		appendOnly, sync = "yes", "always"
	}
	return []field{
		{"appendfsync", sync},
		{"appendonly", appendOnly},
		{"client-query-buffer-limit", resp.MaxInput},
		{"cluster-enabled", "no"},
		{"databases", engine.Databases},
		{"maxclients", s.host.config.MaxClients},
		{"maxmemory", stats.MaxMemory},
		{"maxmemory-policy", "noeviction"},
		{"notify-keyspace-events", ""},
		{"port", s.port()},
		{"proto-max-bulk-len", resp.MaxBulk},
		{"save", ""},
		{"timeout", 0},
		{"tracking-table-max-keys", MaxTracked},
	}
}

func (s *Session) configGet(c *command.Call) error {
	stats, err := c.Tx.Stats()
	patterns := c.Rest()
	settings := slices.DeleteFunc(s.settings(stats), func(f field) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(strings.ToLower(pattern), f.name) })
	})
	c.Out.Map(len(settings))
	for _, f := range settings {
		c.Out.Bulk(f.name)
		c.Out.Bulk(fmt.Sprint(f.value))
	}
	return err
}
