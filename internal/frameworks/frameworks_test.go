package frameworks

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

// An application is a program in testdata.
type application struct {
	command, worker []string
	// restart is set for a worker that does not outlive its connection, to Redis either.
	restart bool
}

func TestSidekiq(t *testing.T) {
	t.Parallel()
	need(t, "ruby-sidekiq", "ruby", "-rsidekiq", "-e", "")
	application{
		command: []string{"ruby", testdata(t, "sidekiq/app.rb")},
		worker:  []string{"sidekiq", "--require", testdata(t, "sidekiq/jobs.rb")},
	}.test(t)
}

func TestCelery(t *testing.T) {
	t.Parallel()
	// Debian's packages are for Debian's Python, which need not be first on PATH.
	python := cmp.Or(os.Getenv("PYTHON"), "/usr/bin/python3")
	need(t, "python3-celery and python3-redis", python, "-c", "import celery, redis")
	celery := application{command: []string{python, testdata(t, "celery/app.py")}, restart: true}
	// The default worker reconnects, but then takes no more tasks.
	celery.worker = celery.with("worker", "--concurrency=2", "--loglevel=info")
	celery.test(t)

	t.Run("reconnects", func(t *testing.T) {
		t.Parallel()
		worker := slices.Concat(celery.worker, []string{"--without-heartbeat", "--without-gossip", "--without-mingle"})
		application{command: celery.command, worker: worker}.testCrashes(newStage(t))
	})
}

func TestLaravel(t *testing.T) {
	t.Parallel()
	need(t, "php-laravel-framework, php-redis and php-predis", "php", "-r",
		"require 'Illuminate/autoload.php'; new Redis; new Predis\\Client;")
	// One worker polls, as by default, and the other blocks.
	for client, blockFor := range map[string]string{"phpredis": "null", "predis": "1"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			laravel := application{
				command: []string{"env", "REDIS_CLIENT=" + client, "BLOCK_FOR=" + blockFor, "php", testdata(t, "laravel/artisan")},
				restart: true, // it exits, for a supervisor to start it again
			}
			laravel.worker = laravel.with("queue:work", "--sleep=0.1")
			laravel.test(t)
		})
	}
}

func (a application) test(t *testing.T) {
	t.Run("crashes", func(t *testing.T) {
		t.Parallel()
		a.testCrashes(newStage(t))
	})
	t.Run("tour", func(t *testing.T) {
		t.Parallel()
		a.testTour(newStage(t))
	})
}

func (a application) with(args ...string) []string { return slices.Concat(a.command, args) }

func (a application) testCrashes(s *stage) {
	// Jobs that wait outlive a crash.
	s.run(a.with("enqueue", "first")...)
	s.crash()
	worker := s.start(a.worker...)
	s.awaitAttempts(worker, "first")
	s.run(a.with("verify", "first")...)

	// So do the records of jobs that have ended, and the worker.
	if s.crash(); a.restart {
		worker.kill()
		worker = s.start(a.worker...)
	}
	s.run(a.with("enqueue", "second")...)
	s.awaitAttempts(worker, "second")
	s.run(a.with("verify", "first", "second")...)
}

// testTour starts a worker once the tour asks for one.
func (a application) testTour(s *stage) {
	tour := s.start(a.with("tour")...)
	s.await(tour, "it wants a worker", func() bool { return strings.Contains(string(tour.output()), "start a worker") })
	s.start(a.worker...)
	tour.wait()
}

func (s *stage) awaitAttempts(worker *process, batch string) {
	s.t.Helper()
	want := []string{"doomed 1", "doomed 2", "flaky 1", "flaky 2", "later 1", "plain 1"}
	var got []string
	s.await(worker, "it has worked the "+batch+" batch", func() bool {
		text, _ := os.ReadFile(filepath.Join(s.dir, "attempts")) // missing until a job has run
		got = nil
		for line := range strings.Lines(string(text)) {
			if attempt, ok := strings.CutPrefix(line, batch); ok {
				got = append(got, strings.TrimSpace(attempt))
			}
		}
		return len(got) >= len(want)
	})
	slices.Sort(got)
	expect.Equal(s.t, got, want)
}
