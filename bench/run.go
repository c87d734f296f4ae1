package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Config says what to compare, and for how long.
type Config struct {
	// Program is the fastrq-embedded command, whose server is the subject on every path but Embedded.
	Program string
	// Peers are redis-server and valkey-server programs, to be started for each case.
	Peers []string
	// Shared, if set, is a peer that is already running.
	Shared *Shared
	// Dir is where a temporary directory is made, on the disk that is to be timed.
	// The default is the working directory.
	Dir string
	// Rounds is how many each side has in each case, and Duration is how long each
	// is. The defaults are 3 and 200 ms.
	Rounds   int
	Duration time.Duration
	// Progress, if set, is called before each case, with the number that are done.
	Progress func(done int, next Case)
}

// The limits of a Config, which bound the latencies that are kept.
const (
	maxRounds   = 100
	maxDuration = time.Minute
)

const subject = "fastrq"

// Run measures the cases. One that fails has its error in its Result. If ctx ends,
// Run stops its servers, deletes its keys and files, and returns what it has with
// ctx's error.
//
// It wants the process to itself: over RESP it halves GOMAXPROCS, to leave the
// servers the other cores.
func Run(ctx context.Context, config Config, cases []Case) (_ *Report, err error) {
	config.Rounds, config.Duration = cmp.Or(config.Rounds, 3), cmp.Or(config.Duration, 200*time.Millisecond)
	if config.Rounds < 1 || config.Rounds > maxRounds || config.Duration < 0 || config.Duration > maxDuration {
		return nil, fmt.Errorf("there must be 1 to %d rounds, of up to %v each", maxRounds, maxDuration)
	}
	if config.Dir, err = os.MkdirTemp(cmp.Or(config.Dir, "."), "fastrq-bench-"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(config.Dir)) }()

	r := runner{Config: config, prefix: "bench:" + rand.Text()[:10] + ":"}
	report, err := r.survey(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	for i, c := range cases {
		if r.Progress != nil {
			r.Progress(i, c)
		}
		result, err := r.compare(ctx, c)
		if ctx.Err() != nil || err != nil {
			return report, errors.Join(ctx.Err(), err)
		}
		report.Results = append(report.Results, result)
	}
	return report, nil
}

type runner struct {
	Config
	prefix string // of every key
	peers  []side
}

// survey finds out what the machine and the peers are.
func (r *runner) survey(ctx context.Context) (*Report, error) {
	report := newReport(r.Config)
	var err error
	if report.Sync, err = syncTime(r.Dir); err != nil {
		return nil, err
	}
	for _, program := range r.Peers {
		peer := side{name: strings.TrimSuffix(filepath.Base(program), "-server"), start: startChild(program, redisCommand)}
		t, err := peer.start(ctx, Load{Durability: Memory}, r.Dir)
		if err != nil {
			return nil, err
		}
		i, err := t.info(ctx)
		if err := errors.Join(err, t.Close(), t.stop()); err != nil {
			return nil, fmt.Errorf("%s: %w", program, err)
		}
		r.peers, report.Peers = append(r.peers, peer), append(report.Peers, i.product())
	}
	if r.Shared != nil {
		r.peers = append(r.peers, side{name: "url", start: useShared(r.Shared.options)})
		report.Peers = append(report.Peers, r.Shared.String())
	}
	return report, nil
}

// syncTime returns how long the disk takes to append a few bytes durably.
func syncTime(dir string) (time.Duration, error) {
	file, err := os.CreateTemp(dir, "sync-")
	if err != nil {
		return 0, err
	}
	defer file.Close()
	times := make([]float64, 21)
	for i := range times {
		start := time.Now()
		if _, err := file.WriteString(letters); err != nil {
			return 0, err
		}
		if err := file.Sync(); err != nil {
			return 0, err
		}
		times[i] = float64(time.Since(start))
	}
	return time.Duration(median(times)), nil
}

func (r *runner) sides(path Path) []side {
	const suffix = "+remote"
	switch path {
	case Embedded:
		return append([]side{{subject, startEmbedded, true}}, r.peers...)
	case Remote:
		sides := []side{{subject + suffix, startChild(r.Program, serveCommand), true}}
		for i, peer := range r.peers {
			if i < len(r.Peers) { // two sides cannot take turns on the keys of a shared server
				sides = append(sides, side{peer.name + suffix, peer.start, true})
			}
			sides = append(sides, peer)
		}
		return sides
	}
	return append([]side{{subject, startChild(r.Program, serveCommand), true}}, r.peers...)
}

// compare runs one case. Its error is one of cleaning up, which ends the run.
func (r *runner) compare(ctx context.Context, c Case) (result Result, err error) {
	result.Case = c
	at := slices.IndexFunc(workloads, func(w workload) bool { return w.name == c.Workload })
	if at < 0 || c.validate() != nil || workloads[at].fit(c.Load) != c.Load || !workloads[at].runs(c.Load) {
		result.Error = "not a case that Select returns"
		return result, nil
	}
	w := &workloads[at]
	how := w.measuredBy(c.Load)
	if result.Figure, result.Skipped = how.figure, r.obstacle(how); result.Skipped != "" {
		return result, nil
	}
	if c.Path.overWire() {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0)/2, 1)))
	}
	runtime.GC() // of the last case's engine

	var trials []*trial
	d := newData(c.Load, r.prefix)
	for _, s := range r.sides(c.Path) {
		trials = append(trials, &trial{side: s, data: d, workload: w})
	}
	samples, failure := r.alternate(ctx, how, trials)
	for _, t := range trials {
		if t.target != nil && t.target.shared {
			err = t.close(ctx)
		} else {
			failure = errors.Join(failure, t.close(ctx))
		}
	}
	if failure != nil {
		result.Error = failure.Error()
		return result, err
	}
	for i, t := range trials {
		s := Side{Name: t.name, Figures: summarize(samples[i]...)}
		for _, round := range samples[i] {
			s.Rounds = append(s.Rounds, summarize(round)[how.figure])
		}
		result.Sides = append(result.Sides, s)
	}
	result.judge()
	return result, err
}

func (r *runner) obstacle(how *method) string {
	switch {
	case how.private && r.Shared != nil:
		return "it needs a server to itself"
	case how.figure == Resident && runtime.GOOS != "linux":
		return "it needs Linux's /proc"
	}
	return ""
}

// alternate gives each trial a round in turn, with another going first each time,
// so that a drift in the machine's speed falls on all alike.
func (r *runner) alternate(ctx context.Context, how *method, trials []*trial) ([][]sample, error) {
	samples := make([][]sample, len(trials))
	for round := range r.Rounds {
		for turn := range trials {
			i := (round + turn) % len(trials)
			s, err := r.round(ctx, how, trials[i])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", trials[i].name, err)
			}
			samples[i] = append(samples[i], s)
		}
	}
	return samples, nil
}

func (r *runner) round(ctx context.Context, how *method, t *trial) (sample, error) {
	if t.target == nil {
		if err := t.open(ctx, r.Dir); err != nil {
			return sample{}, err
		}
		if t.duration = r.Duration / 4; !how.private { // to warm up
			if _, err := how.round(t, ctx); err != nil {
				return sample{}, err
			}
		}
	}
	t.duration = r.Duration
	s, err := how.round(t, ctx)
	if how.private {
		err = errors.Join(err, t.close(ctx))
	}
	return s, err
}
