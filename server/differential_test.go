package server_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/command"
	"github.com/fastrq/fastrq-embedded/internal/number"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
)

var (
	seed  = flag.Uint64("seed", 1, "of the differential test")
	steps = flag.Int("steps", 30_000, "commands in the differential test, for each protocol")
)

// TestSameAsRedis sends the same right and wrong commands here and to Redis.
// Those that depend on a second client, or answer more than once, are in the
// transcripts instead.
func TestSameAsRedis(t *testing.T) {
	redis, ours := redistest.Start(t, "redis-server", "--hz", "500"), serve(t)
	var commands []tabled
	for _, group := range ours.Groups() {
		for i, cmd := range group.Commands {
			if cmd.Run != nil && !slices.ContainsFunc(notCompared, func(prefix string) bool { return strings.HasPrefix(cmd.Name, prefix) }) {
				commands = append(commands, tabled{&group.Commands[i], group.Name})
			}
		}
	}
	for protocol := range uint64(2) {
		d := differ{T: t, generator: generator{Rand: rand.New(rand.NewPCG(*seed, protocol))}, ours: ours.dial(), redis: redistest.Dial(t, redis.Addr), succeeded: map[string]bool{}}
		d.both("HELLO", fmt.Sprint(2+protocol))
		for step := 0; step < *steps && d.differences < 20; step++ {
			if step%40 == 0 {
				d.compareContents()
				d.refill()
			}
			d.try(commands[d.IntN(len(commands))])
		}
		for _, cmd := range commands {
			if !d.succeeded[cmd.Name] && !t.Failed() && *steps >= 30_000 {
				t.Errorf("no %s was well formed", cmd.Name)
			}
		}
	}
}

var notCompared = []string{
	"fq.", "job.", "backup", // Redis lacks them
	"eval", "script", // package script compares them
	"hello", "auth", "quit", "reset", "client|kill", "client|tracking", "client|caching", "command", "multi", "exec", "discard",
	"subscribe", "psubscribe", "unsubscribe", "punsubscribe",
}

type tabled struct {
	*command.Command
	group string
}

type differ struct {
	*testing.T
	generator
	ours, redis *redistest.Client
	recent      []string
	differences int
	succeeded   map[string]bool
}

func (d *differ) both(words ...string) (ours, redis redistest.Reply) {
	d.recent = append(d.recent, fmt.Sprintf("%.40q", words))
	request := redistest.Encode(words...)
	d.ours.Send(request)
	d.redis.Send(request)
	return d.ours.Receive(), d.redis.Receive()
}

// compare runs a command of the given name on both servers, and returns our reply.
func (d *differ) compare(name string, words ...string) redistest.Reply {
	ours, redis := d.both(words...)
	d.check(name, words, ours, redis)
	return ours
}

func (d *differ) check(name string, words []string, ours, redis redistest.Reply) {
	if !agree(name, words, ours, redis) {
		d.Errorf("%q\n here: %s\nRedis: %s\nafter: %s", words, ours, redis, d.recent[max(len(d.recent)-4, 0):len(d.recent)-1])
		d.differences++
		d.both("FLUSHALL")
	}
}

func (d *differ) try(cmd tabled) {
	words := d.command(cmd.Command, cmd.group)
	if !d.repeatable(cmd, words) {
		return
	}
	var reply redistest.Reply
	switch {
	case cmd.Name == "spop":
		reply = d.spop(words)
	case cmd.Flags&command.Blocking != 0 && !slices.Contains(words, "0.001"), d.IntN(10) == 0:
		reply = d.inMulti(cmd.Name, words)
	default:
		reply = d.compare(cmd.Name, words...)
	}
	d.succeeded[cmd.Name] = d.succeeded[cmd.Name] || !reply.IsError()
	if cmd.Name == "watch" {
		d.both("UNWATCH")
	}
}

func (d *differ) inMulti(name string, words []string) redistest.Reply {
	d.compare("multi", "MULTI")
	d.compare("queued", words...)
	ours, redis := d.both("EXEC")
	if len(ours.Elements) == 1 && len(redis.Elements) == 1 {
		ours, redis = ours.Elements[0], redis.Elements[0]
	}
	d.check(name, words, ours, redis)
	return ours
}

// spop puts back what each server took, so that their sets stay equal.
func (d *differ) spop(words []string) redistest.Reply {
	ours, redis := d.both(words...)
	for client, popped := range map[*redistest.Client]redistest.Reply{d.ours: ours, d.redis: redis} {
		members := popped.Words()
		if popped.Kind == '"' {
			members = []string{popped.Text}
		}
		if len(members) > 0 {
			replies(d, client.Do(append([]string{"SADD", words[1]}, members...)...), fmt.Sprint(":", len(members)))
		}
	}
	d.check("spop", words, ours, redis)
	return ours
}

// repeatable reports whether Redis defines the outcome, whatever the timing, and
// within the limits that are lower here.
func (d *differ) repeatable(cmd tabled, words []string) bool {
	has := func(test func(string) bool) bool { return slices.ContainsFunc(words, test) }
	within := func(low, high float64) func(string) bool {
		return func(word string) bool {
			f, ok := number.ParseFloat(word)
			return ok && low <= f && f <= high
		}
	}
	says := func(keyword string) bool {
		return has(func(word string) bool { return strings.EqualFold(word, keyword) })
	}
	switch {
	// Two faults of Redis's: it answers twice, and it cuts the index to 32 bits.
	case cmd.Name == "set" && says("get") && (says("ifdeq") || says("ifdne")) && !has(func(word string) bool { return len(word) == 16 }):
		return false
	case cmd.Name == "lset":
		return !has(within(1<<31, 1e19)) && !has(within(-1e19, -1<<31))
	case strings.Contains(cmd.Syntax, " seconds") || strings.Contains(cmd.Syntax, " milliseconds"):
		return !has(within(1, 1e6)) && !slices.Contains(words, "2147483648") // expires within the test, or ties
	case cmd.Flags&command.Blocking != 0:
		timeout := words[len(words)-1]
		if cmd.Keys.Counted > 0 {
			timeout = words[min(1, len(words)-1)]
		}
		return timeout == "0.001" || !slices.Contains(words, "0.001") // without it, in MULTI
	case strings.Contains(cmd.Name, "rand"):
		return !has(within(-1e19, -1e6))
	case strings.HasSuffix(cmd.Name, "scan"):
		cursor := words[min(len(words)-1, cmd.Keys.First+1)]
		_, err := strconv.ParseUint(strings.Trim(cursor, " +-"), 10, 64)
		return cursor == "0" || err != nil
	case cmd.Name == "setrange" || strings.HasPrefix(cmd.Name, "bitfield"):
		return !has(within(1e6, 1e10))
	case strings.Contains(cmd.Name, "lex") && cmd.group == "sorted-set" || says("bylex"):
		return !slices.ContainsFunc(words[1:min(3, len(words))], d.hasUnequalScores)
	}
	return true
}

func (d *differ) hasUnequalScores(key string) bool {
	lowest := d.redis.Do("ZRANGE", key, "0", "0").Words()
	if len(lowest) == 0 {
		return false
	}
	score := d.redis.Do("ZSCORE", key, lowest[0]).Text
	return d.redis.Do("ZCOUNT", key, "("+score, "inf").Text != "0"
}

// refill gives most keys a value of their usual type.
func (d *differ) refill() {
	d.recent = nil
	d.both("FLUSHALL")
	d.both("SELECT", "0")
	d.both("SET", "n", d.pick("5", "-3", "9223372036854775800", "1.25"))
	for range 4 + d.IntN(8) {
		n := d.pick("1", "2")
		d.both("RPUSH", "l"+n, d.pick(values...), d.pick(values[:3]...))
		d.both("ZADD", "z"+n, d.pick(scores...), d.pick(values...))
		d.both("ZADD", "lex", "0", d.pick(values...))
		d.both("HSET", "h"+n, d.pick(values...), d.pick(values...))
		d.both("SADD", "s"+n, d.pick(values...))
		d.both("SET", "t"+n, d.pick(values...))
	}
	for range 4 {
		d.both("PEXPIREAT", d.pick(allKeys...), fmt.Sprint(int64(4e12)+d.Int64N(1e12)))
	}
}

var readWhole = map[string][]string{
	"list": {"lrange", "0", "-1"}, "zset": {"zrange", "0", "-1", "WITHSCORES"}, "string": {"get"}, "hash": {"hgetall"}, "set": {"smembers"},
}

func (d *differ) compareContents() {
	for _, key := range d.compare("keys", "KEYS", "*").Words() {
		if read := readWhole[d.compare("type", "TYPE", key).Text]; read != nil {
			d.compare(read[0], slices.Insert(slices.Clone(read), 1, key)...)
		}
		d.compare("pttl", "PTTL", key)
	}
}

// agree reports whether two replies are the same, but for what Redis leaves open.
func agree(name string, words []string, ours, redis redistest.Reply) bool {
	if ours.IsError() || redis.IsError() || ours.Kind != redis.Kind {
		return ours.String() == redis.String()
	}
	switch name {
	case "ttl", "expiretime":
		return near(ours, redis, 5)
	case "pttl", "pexpiretime":
		return near(ours, redis, 5000)
	case "spop", "srandmember", "hrandfield", "zrandmember", "randomkey", "time":
		return shape(ours) == shape(redis)
	case "info", "config|get", "memory|usage", "client|id", "client|info", "client|list":
		return true // they describe the server
	case "scan":
		// The cursors are each server's own, and a page may be the whole or not.
		if ours.Elements[0].Text != "0" || redis.Elements[0].Text != "0" {
			return true
		}
		fallthrough
	case "sscan", "hscan", "zscan":
		width := 1
		if name[0] == 'z' || name[0] == 'h' && !slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, "novalues") }) {
			width = 2
		}
		return ours.Elements[0].Text == redis.Elements[0].Text && sorted(ours.Elements[1], width) == sorted(redis.Elements[1], width)
	case "hgetall":
		return sorted(ours, 2) == sorted(redis, 2)
	case "keys", "hkeys", "hvals", "smembers", "sunion", "sinter", "sdiff":
		return sorted(ours, 1) == sorted(redis, 1)
	}
	return ours.String() == redis.String()
}

func near(ours, redis redistest.Reply, slack int64) bool {
	a, _ := strconv.ParseInt(ours.Text, 10, 64)
	b, _ := strconv.ParseInt(redis.Text, 10, 64)
	return a == b || min(a, b) > 0 && max(a-b, b-a) <= slack
}

func shape(r redistest.Reply) string {
	text := string(r.Kind)
	for _, e := range r.Elements {
		text += shape(e)
	}
	return "(" + text + ")"
}

func sorted(r redistest.Reply, width int) string {
	groups := slices.Collect(slices.Chunk(r.Elements, width))
	slices.SortFunc(groups, func(a, b []redistest.Reply) int { return cmp.Compare(a[0].Text, b[0].Text) })
	return fmt.Sprint(groups)
}
