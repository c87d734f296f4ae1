package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/bench"
)

func TestBenchWithoutRedisRunsAloneAndRedraws(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv(asCommand, "1")
	t.Setenv("FASTRQ_DIR", filepath.Join(dir, "the user's"))
	c := benchCommand{Workloads: []string{"list/push-pop"}, Depth: []int{2}, Clients: []int{2}, Size: []int{10}, Dir: dir, Rounds: 1, Time: 1e6, Format: "json"}
	var out, stderr strings.Builder
	check(t, c.Run(t.Context(), streams{nil, &out, &stderr}))
	if !strings.Contains(stderr.String(), "neither redis-server nor valkey-server is on PATH") {
		t.Errorf("standard error is %q", stderr.String())
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}

	saved := filepath.Join(dir, "saved.json")
	check(t, os.WriteFile(saved, []byte("\ufeff"+strings.ReplaceAll(out.String(), "\n", "\r\n")), 0o600))
	report, err := readReport(saved)
	check(t, err)
	if len(report.Results) != 4 {
		t.Fatalf("got %d results, want 2 paths at 2 durabilities", len(report.Results))
	}
	for _, result := range report.Results {
		if len(result.Sides) != 1 || result.Sides[0].Figures[bench.Rate] <= 0 || result.Ratio != 0 {
			t.Errorf("got %+v, want one side with a rate, and no ratio", result)
		}
	}
}
