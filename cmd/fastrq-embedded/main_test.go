package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9/logging"

	"github.com/fastrq/fastrq-embedded/persist"
)

// asCommand has the test binary run main, for the tests that need a real process.
const asCommand = "RUN_FASTRQ_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	logging.Disable()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "FASTRQ_") && name != "FASTRQ_CI" {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

func process(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// useTempDir points the commands at a directory that does not exist yet.
func useTempDir(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "data")
	t.Setenv("FASTRQ_DIR", dir)
	return dir
}

// A step is a command line, split at spaces, and what it should do.
type step struct {
	line   string
	in     string
	out    string
	status int
	err    string // is part of standard error, which is otherwise empty
}

func (s step) verify(t *testing.T) {
	t.Helper()
	var out strings.Builder
	s.verifyWith(t.Context(), t, strings.NewReader(s.in), &out)
	if out.String() != s.out {
		t.Fatalf("%q printed %.200q, want %.200q", s.line, out.String(), s.out)
	}
}

func (s step) verifyWith(ctx context.Context, t *testing.T, in io.Reader, out io.Writer) {
	t.Helper()
	var stderr strings.Builder
	status := run(ctx, strings.Split(s.line, " "), streams{in, out, &stderr})
	if got := stderr.String(); status != s.status || !strings.Contains(got, s.err) || (got == "") != (s.err == "") {
		t.Fatalf("%q: status %d and error %q, want %d and %q", s.line, status, got, s.status, s.err)
	}
}

func verifyScripts(t *testing.T, scripts map[string][]step) {
	for name, steps := range scripts {
		t.Run(name, func(t *testing.T) {
			useTempDir(t)
			verifyAll(t, steps...)
		})
	}
}

func verifyAll(t *testing.T, steps ...step) {
	t.Helper()
	for _, s := range steps {
		s.verify(t)
	}
}

// output returns what a command that succeeds prints.
func output(t *testing.T, line string) string {
	t.Helper()
	var out strings.Builder
	step{line: line}.verifyWith(t.Context(), t, nil, &out)
	return out.String()
}

func TestHelpAndVersion(t *testing.T) {
	for line, want := range map[string]string{
		"":            "Commands:",
		"--help":      "Commands:",
		"push --help": "$FASTRQ_DIR",
		"--version":   program + " " + version() + "\n",
	} {
		var out, stderr strings.Builder
		status := run(t.Context(), strings.Fields(line), streams{nil, &out, &stderr})
		if status != 0 || stderr.Len() > 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%q: status %d, output %q, error %q; want %q", line, status, &out, &stderr, want)
		}
	}
}

func TestMistakesCreateNothing(t *testing.T) {
	dir := useTempDir(t)
	for _, s := range []step{
		{line: "shove q", status: exitUsage, err: "unexpected argument shove"},
		{line: "\x1b[2J", status: exitUsage, err: `\x1b[2J`},
		{line: "push", status: exitUsage, err: "<key>"},
		{line: "push --cap 0 q a", status: exitUsage, err: "at least 1"},
		{line: "push --cap 1 --overflow 1 q a", status: exitUsage, err: "together"},
		{line: "push --score 1 --front q a", status: exitUsage, err: "together"},
		{line: "push --score nan q a", status: exitUsage, err: `not "nan"`},
		{line: "push --ttl 0s q a", status: exitUsage, err: "positive"},
		{line: "push --if maybe q a", status: exitUsage, err: "must be one of"},
		{line: "push --dir --front q a", status: exitUsage, err: "--dir"},
		{line: "push --dir= q a", status: exitFailure, err: "no directory given"},
		{line: "pop -n 0 q", status: exitUsage, err: "at least 1"},
		{line: "pop -n 2 --all q", status: exitUsage, err: "together"},
		{line: "pop q", status: exitFailure, err: "missing or empty"},
		{line: "ls", status: exitFailure, err: "missing or empty"},
		{line: "ls --dir d --url unix:///missing", status: exitUsage, err: "together"},
		{line: "push --url= q a", status: exitUsage, err: "--url is empty"},
		{line: "push --url ftp://x q a", status: exitFailure, err: "URL"},
		{line: "export", status: exitFailure, err: "missing or empty"},
		{line: "backup", status: exitFailure, err: "missing or empty"},
		{line: "import missing.jsonl", status: exitFailure, err: "missing.jsonl"},
		{line: "import --replace --append", status: exitUsage, err: "together"},
		{line: "jobs", status: exitFailure, err: "missing or empty"},
		{line: "jobs revive mail", status: exitUsage, err: "either IDs or --all"},
		{line: "jobs purge mail 1 --all", status: exitUsage, err: "either IDs or --all"},
	} {
		s.verify(t)
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("%q created the directory", s.line)
		}
	}
}

func TestDirectoryChoice(t *testing.T) {
	t.Chdir(t.TempDir())
	step{line: "push q default"}.verify(t)
	t.Setenv("FASTRQ_DIR", "env")
	step{line: "push q env"}.verify(t)
	step{line: "push --dir flag q flag"}.verify(t)
	for dir, want := range map[string]string{"fastrq-data": "default\n", "env": "env\n", "flag": "flag\n"} {
		step{line: "pop --all q --dir " + dir, out: want}.verify(t)
	}
}

func TestDirectoryInUse(t *testing.T) {
	db, err := persist.Open(useTempDir(t))
	check(t, err)
	defer db.Close()
	step{line: "push q a", status: exitFailure, err: "in use by another engine"}.verify(t)
	for _, line := range []string{"pop q", "ls", "export", "import", "backup", "jobs counts"} {
		step{line: line, status: exitFailure, err: "use --url"}.verify(t)
	}
}
