package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

// withMail passes fn a job queue, wherever the environment says.
func withMail(t *testing.T, fn func(*queue.Jobs)) {
	mail := jobQueue{location{directory{os.Getenv("FASTRQ_DIR")}, os.Getenv("FASTRQ_URL")}, "mail"}
	check(t, mail.useJobs(t.Context(), func(jobs *queue.Jobs) error { fn(jobs); return nil }))
}

func bury(t *testing.T, jobs *queue.Jobs, body string, options ...queue.PutOption) {
	expect.OK(t)(jobs.Put(t.Context(), body, options...))
	job, err := jobs.TryReserve(t.Context())
	check(t, err)
	check(t, jobs.Bury(t.Context(), job, "no\tluck\xff"))
}

func rowsOf[T any](t *testing.T, line string) (rows []T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(output(t, line+" --json")), &rows))
	return rows
}

func TestJobs(t *testing.T) {
	everywhere(t, func(t *testing.T) {
		withMail(t, func(jobs *queue.Jobs) {
			bury(t, jobs, "\xff"+strings.Repeat("x", 100), queue.Unique("taken"))
			for range deadBatch + 10 {
				bury(t, jobs, "letter")
			}
			expect.OK(t)(jobs.Put(t.Context(), "rival", queue.Unique("taken"), queue.Delay(time.Hour)))
		})
		step{line: "jobs", out: "READY  DELAYED  LEASED  DEAD  OLDEST  QUEUE\n0      1        0       267   -       mail\n"}.verify(t)
		if table := output(t, "jobs dead mail -n 1"); !strings.HasSuffix(table, `  1         "no\tluck\xff"  "\xff`+strings.Repeat("x", 79)+"\"…\n") {
			t.Errorf("got %s", table)
		}
		expect.Equal(t, len(rowsOf[deadRow](t, "jobs dead mail")[0].BodyBase64), 101)
		expect.Equal(t, string(rowsOf[deadRow](t, "jobs dead mail")[0].ErrorBase64), "no\tluck\xff")
		dead := rowsOf[deadRow](t, "jobs dead mail -n 1000 --offset 2")
		expect.Equal(t, []int64{dead[0].ID, dead[len(dead)-1].ID, int64(len(dead))}, []int64{3, 267, 265})

		verifyAll(t,
			step{line: "jobs revive mail 2 2", out: "revived 1\n"},
			step{line: "jobs purge mail 2 3", out: "purged 1\n", status: exitDeclined, err: "1 not dead"},
			step{line: "jobs revive mail --all", out: "revived 264\n", status: exitDeclined, err: "unique key"},
			step{line: "jobs purge mail --all", out: "purged 1\n"},
			step{line: "jobs dead mail --json", out: "[]\n"},
			step{line: "jobs counts {", status: exitFailure, err: "no braces"},
		)
		expect.Equal(t, rowsOf[countsRow](t, "jobs counts mail")[0].Ready, 265)
	})
}

func TestAJobQueueIsImportedAsOne(t *testing.T) {
	everywhere(t, func(t *testing.T) {
		withMail(t, func(jobs *queue.Jobs) { bury(t, jobs, "letter") })
		withDead := sortedExport(t)
		step{line: "jobs revive mail 1", out: "revived 1\n"}.verify(t)
		withReady := sortedExport(t)
		verifyAll(t,
			step{line: "import", in: withDead, status: exitDeclined, err: "exist"},
			step{line: "import --append", in: withDead, status: exitFailure, err: "IDs would clash"},
		)
		expect.Equal(t, sortedExport(t), withReady)
		step{line: "import --replace", in: withDead}.verify(t)
		expect.Equal(t, sortedExport(t), withDead)
		step{line: "jobs revive mail 1", out: "revived 1\n"}.verify(t)
	})
}
