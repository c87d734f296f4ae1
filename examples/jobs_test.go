package examples_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestJobs(t *testing.T) {
	out, err := exec.Command(build(t, "./jobs"), "-dir", t.TempDir(), "-for", "2s").CombinedOutput()
	for _, want := range []string{
		"sent to ann@example.com on attempt 1\n",
		"sent to busy@example.com on attempt 2\n",
		"gave up on gone@example.com after 3 attempts: no answer\n",
	} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("want %q; got %v:\n%s", want, err, out)
		}
	}
}
