package bench

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A Report is the outcome of a run. It survives a round trip through encoding/json.
type Report struct {
	Date     time.Time     `json:"date"`
	Machine  string        `json:"machine"`
	Sync     time.Duration `json:"sync_ns"` // what the disk takes over a small append and fsync
	Peers    []string      `json:"peers"`
	Rounds   int           `json:"rounds"`
	Duration time.Duration `json:"round_ns"`
	Results  []Result      `json:"results"`
}

func newReport(config Config) *Report {
	machine := fmt.Sprintf("%s, %s/%s, %s", plural(runtime.NumCPU(), "core"), runtime.GOOS, runtime.GOARCH, runtime.Version())
	cpuinfo, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(cpuinfo); model != nil {
		machine = string(model[1]) + ", " + machine
	}
	return &Report{Date: time.Now().UTC().Truncate(time.Second), Machine: machine, Rounds: config.Rounds, Duration: config.Duration}
}

// A Figure is something measured.
type Figure string

// The figures. More is better for Rate, and less for the rest.
const (
	Rate     Figure = "ops_per_s"
	CPU      Figure = "cpu_ns" // the server's, per operation
	P50      Figure = "p50_ns" // percentiles of the time that a client waits for a batch
	P99      Figure = "p99_ns"
	P999     Figure = "p99.9_ns"
	Resident Figure = "resident_bytes" // per element or connection
	Reported Figure = "reported_bytes" // the same, by INFO's used_memory
)

// Figures are those that a case measures.
type Figures map[Figure]float64

// A Side is how one product did in a case.
type Side struct {
	Name    string    `json:"name"`
	Figures Figures   `json:"figures"`
	Rounds  []float64 `json:"rounds"` // the Result's Figure, in each round
}

// A Result is the outcome of a case.
type Result struct {
	Case
	Figure Figure `json:"figure"`          // the one that is compared
	Sides  []Side `json:"sides,omitempty"` // this project's first
	// Ratio is how many times better the first side is than Peer, the best of the
	// others, so that under 1 is a loss. Low and High are its extremes in single
	// rounds. All are zero if there is nothing to compare.
	Ratio float64 `json:"ratio,omitempty"`
	Low   float64 `json:"ratio_low,omitempty"`
	High  float64 `json:"ratio_high,omitempty"`
	Peer  string  `json:"peer,omitempty"`

	Skipped string `json:"skipped,omitempty"` // why
	Error   string `json:"error,omitempty"`
}

func (r *Result) judge() {
	advantage := func(ours, theirs float64) float64 {
		switch {
		case ours == 0 || theirs == 0:
			return 0
		case r.Figure == Rate:
			return ours / theirs
		}
		return theirs / ours
	}
	ours := r.Sides[0]
	for _, peer := range r.Sides[1:] {
		ratio := advantage(ours.Figures[r.Figure], peer.Figures[r.Figure])
		if ratio == 0 || r.Peer != "" && ratio >= r.Ratio {
			continue
		}
		rounds := make([]float64, len(ours.Rounds))
		for i := range rounds {
			rounds[i] = advantage(ours.Rounds[i], peer.Rounds[i])
		}
		r.Ratio, r.Low, r.High, r.Peer = ratio, slices.Min(rounds), slices.Max(rounds), peer.Name
	}
}

// conditions describes the run, in lines.
func (r *Report) conditions() []string {
	peers := "No Redis or Valkey to compare with."
	if len(r.Peers) > 0 {
		peers = "Against " + strings.Join(r.Peers, " and ") + "."
	}
	lines := []string{
		fmt.Sprintf("%s Medians of %s of %v, taken in turn.", peers, plural(r.Rounds, "round"), r.Duration),
		fmt.Sprintf("%s; fsync takes %s; %s.", r.Machine, nanoseconds(float64(r.Sync)), r.Date.Format(time.DateOnly)),
	}
	if slices.ContainsFunc(r.Results, func(r Result) bool { return r.Durability == Interval }) {
		lines = append(lines, "Interval is a sync each second. Redis also hands each write to the kernel before it replies; fastrq does not.")
	}
	return lines
}

// means describes the ratios of the rates, in a line for each path and depth.
func (r *Report) means() (lines []string) {
	var names []string
	groups := map[string][]float64{}
	for _, result := range r.Results {
		if result.Figure == Rate && result.Ratio > 0 {
			name := fmt.Sprintf("%s at depth %d", result.Path, result.Depth)
			if groups[name] = append(groups[name], result.Ratio); len(groups[name]) == 1 {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		var logs float64
		ratios := groups[name]
		for _, ratio := range ratios {
			logs += math.Log(ratio)
		}
		lines = append(lines, fmt.Sprintf("Geometric mean, %s: %s over %s, from %s to %s.", name,
			times(math.Exp(logs/float64(len(ratios)))), plural(len(ratios), "rate"), times(slices.Min(ratios)), times(slices.Max(ratios))))
	}
	return lines
}
