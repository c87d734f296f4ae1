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

// advantage is how many times better ours is than theirs, or zero if one is missing.
func (f Figure) advantage(ours, theirs float64) float64 {
	switch {
	case ours == 0 || theirs == 0:
		return 0
	case f == Rate:
		return ours / theirs
	}
	return theirs / ours
}

// against returns the peer that is best in a figure, and the first side's advantage over it.
func (r *Result) against(f Figure) (best Side, ratio float64) {
	for i := 1; i < len(r.Sides); i++ {
		if x := f.advantage(r.Sides[0].Figures[f], r.Sides[i].Figures[f]); x > 0 && (ratio == 0 || x < ratio) {
			best, ratio = r.Sides[i], x
		}
	}
	return best, ratio
}

func (r *Result) judge() {
	peer, ratio := r.against(r.Figure)
	if ratio == 0 {
		return
	}
	rounds := make([]float64, len(peer.Rounds))
	for i := range rounds {
		rounds[i] = r.Figure.advantage(r.Sides[0].Rounds[i], peer.Rounds[i])
	}
	r.Ratio, r.Low, r.High, r.Peer = ratio, slices.Min(rounds), slices.Max(rounds), peer.Name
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

// means describes the ratios of the rates, and of the servers' CPU time, in a line
// for each path, durability and depth.
func (r *Report) means() (lines []string) {
	var names []string
	rates, cpus := map[string][]float64{}, map[string][]float64{}
	for _, result := range r.Results {
		if result.Figure != Rate || result.Ratio <= 0 {
			continue
		}
		name := fmt.Sprintf("%s, %s, depth %d", result.Path, result.Durability, result.Depth)
		if rates[name] = append(rates[name], result.Ratio); len(rates[name]) == 1 {
			names = append(names, name)
		}
		if _, ratio := result.against(CPU); ratio > 0 && result.Path.overWire() {
			cpus[name] = append(cpus[name], ratio)
		}
	}
	for _, name := range names {
		ratios := rates[name]
		if len(ratios) == 1 {
			continue
		}
		line := fmt.Sprintf("Geometric mean (%s): %s over %s, from %s to %s", name,
			times(geometricMean(ratios)), plural(len(ratios), "rate"), times(slices.Min(ratios)), times(slices.Max(ratios)))
		if len(cpus[name]) == len(ratios) {
			line += "; " + times(geometricMean(cpus[name])) + " in " + CPU.label()
		}
		lines = append(lines, line+".")
	}
	return lines
}

func geometricMean(xs []float64) float64 {
	var logs float64
	for _, x := range xs {
		logs += math.Log(x)
	}
	return math.Exp(logs / float64(len(xs)))
}
