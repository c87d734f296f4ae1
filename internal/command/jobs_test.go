package command_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/server"
)

// jobClient returns an engine, and a function that sends it a command and prints the reply.
func jobClient(t *testing.T) (*engine.DB, func(line string) string) {
	db := engine.New()
	srv := server.New(db, server.Config{})
	client := redis.NewClient(&redis.Options{Dialer: srv.Dial, Protocol: 2})
	t.Cleanup(func() {
		client.Close()
		srv.Close()
		db.Close()
	})
	return db, func(line string) string {
		var words []any
		for word := range strings.FieldsSeq(line) {
			words = append(words, word)
		}
		reply, err := client.Do(t.Context(), words...).Result()
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(reply)
	}
}

func TestJobCommands(t *testing.T) {
	_, send := jobClient(t)
	const times = `since \d+ receipt (\S+) deadline \d+\]`
	receipt := "none"
	for _, step := range [][2]string{
		{"JOB.RESERVE q", "redis: nil"},
		{"JOB.RESERVE q BLOCK 1", "redis: nil"},
		{"JOB.PUT q later DELAY 3600000", `\[1 1\]`},
		{"JOB.PUT q a UNIQUE k PRIORITY -3 ATTEMPTS 2 AT 1", `\[2 1\]`},
		{"JOB.PUT q b unique k", `\[2 0\]`},
		{"JOB.QUEUES", `\[q\]`},
		{"JOB.STATS q", `\[delayed 1 ready 1 leased 0 dead 0 oldest-ready-ms \d+\]`},
		{"JOB.RESERVE q", `\[id 2 body a attempt 1 max-attempts 2 priority -3 key k last-error  ` + times},
		{"JOB.RELEASE q $", "OK"},
		{"JOB.ACK q $", "LEASELOST .*"},
		{"JOB.RESERVE q LEASE 3600000", `.* attempt 1 .*` + times},
		{"JOB.RETRY q $ DELAY 5 REASON busy", "OK"},
		{"JOB.RESERVE q BLOCK 0", `.* attempt 2 .* last-error busy ` + times},
		{"JOB.EXTEND q $ 3600000", "OK"},
		{"JOB.BURY q $ REASON gone", "OK"},
		{"JOB.DEAD q 9", `\[\[id 2 .* last-error gone since \d+\]\]`},
		{"JOB.DEAD q 9 OFFSET 1", `\[\]`},
		{"JOB.REVIVE q 1 2", "1"},
		{"JOB.RESERVE q", `.* attempt 1 .*` + times},
		{"JOB.ACK q $", "OK"},
		{"JOB.PUT q c", `\[3 1\]`},
		{"JOB.RESERVE q LEASE 1 ATTEMPTS 1", `.* max-attempts 1 .*` + times},
		{"JOB.RESERVE q BLOCK 5", "redis: nil"},
		{"JOB.PURGE q 3", "1"},

		{"JOB.PUT q x DELAY", "ERR syntax error"},
		{"JOB.PUT q x DELAY -1", "ERR value is out of range"},
		{"JOB.PUT q x ATTEMPTS 0", "ERR value is out of range.*"},
		{"JOB.PUT q x PRIORITY 1000001", "ERR invalid argument: a priority .*"},
		{"JOB.PUT q x AT 9223372036854775807", "ERR invalid argument: .* year 9999"},
		{"JOB.PUT {q} x", "ERR invalid argument: .* braces.*"},
		{"JOB.RESERVE q LEASE 0 BLOCK 0", "ERR invalid argument: a lease .*"},
		{"JOB.EXTEND q $ 9223372036854775807", "ERR value is out of range"},
		{"JOB.BURY q $ DELAY 1", "ERR syntax error"},
		{"JOB.DEAD q -1", "ERR value is out of range.*"},
		{"JOB.PURGE q one", "ERR value is not an integer.*"},
		{"JOB.STATS q", `\[delayed 1 ready 0 leased 0 dead 0 oldest-ready-ms 0\]`},
		{"JOB.PUT q x AND", "ERR syntax error"},
		{"JOB.PUT q x AND y PRIORITY 1000001", "ERR invalid argument: a priority .*"},
		{"JOB.PUT q AND UNIQUE u AND y UNIQUE u AND z", `\[4 1 4 0 5 1\]`},
		{"JOB.DELETE q", "1"},
		{"DBSIZE", "0"},
	} {
		reply := send(strings.ReplaceAll(step[0], "$", receipt))
		match := regexp.MustCompile("^" + step[1] + "$").FindStringSubmatch(reply)
		if match == nil {
			t.Fatalf("%s: got %s, want %s", step[0], reply, step[1])
		}
		if len(match) > 1 {
			receipt = match[1]
		}
	}
}

func TestClientsAndTheProgramShareJobs(t *testing.T) {
	db, send := jobClient(t)
	jobs := queue.NewJobs(db, "q", queue.Lease(20*time.Millisecond))
	program := expect.Go(func() (queue.Job, error) { return jobs.Reserve(t.Context()) })
	expect.Equal(t, send("JOB.PUT q shared"), "[1 1]")
	job, err := program.Result()
	expect.Value(t, "shared")(job.Body, err)
	if reply := send("JOB.RESERVE q BLOCK 0"); !strings.HasPrefix(reply, "[id 1 body shared attempt 2 ") {
		t.Fatal(reply)
	}
	expect.Is(t, jobs.Ack(t.Context(), job), queue.ErrLeaseLost)
}
