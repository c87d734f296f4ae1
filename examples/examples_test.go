package examples_test

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

func build(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe") // Windows needs the suffix
	if out, err := exec.Command("go", "build", "-o", program, source).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

func TestConsumerSurvivesKills(t *testing.T) {
	const jobs, killAfter = 300, 40
	dir, consumer := t.TempDir(), build(t, "./consumer")
	if out, err := exec.Command(build(t, "./producer"), "-dir", dir, "-n", fmt.Sprint(jobs)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for done := 0; done < jobs; {
		cmd := exec.CommandContext(t.Context(), consumer, "-dir", dir)
		cmd.Stderr = t.Output()
		out, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		seen := 0
		for lines := bufio.NewScanner(out); lines.Scan(); seen++ {
			switch job := lines.Text(); {
			case job == fmt.Sprint("job ", done+1):
				done++
			case job != fmt.Sprint("job ", done) || seen > 0: // only the job in hand may be repeated
				t.Fatalf("got %q after job %d", job, done)
			}
			if seen == killAfter {
				_ = cmd.Process.Kill() // it may have finished
			}
		}
		if err := cmd.Wait(); seen <= killAfter && (err != nil || done < jobs) {
			t.Fatalf("the consumer stopped after job %d: %v", done, err)
		}
	}
}
