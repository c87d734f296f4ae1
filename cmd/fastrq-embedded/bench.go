package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fastrq/fastrq-embedded/bench"
)

type benchCommand struct {
	Workloads []string `arg:"" optional:"" help:"Names such as list/push-pop, families such as zset, or patterns such as '*/push*'. The default is a quick set."`
	Full      bool     `help:"Run every workload."`
	List      bool     `help:"Print the cases that would run."`

	Path       []bench.Path       `group:"Load" enum:"resp,lua,embedded,remote" placeholder:"PATH" help:"'resp' and 'embedded', the default, 'lua' or 'remote'. Each of these flags takes a list, and replaces the workloads' own values."`
	Durability []bench.Durability `group:"Load" enum:"memory,always,interval" placeholder:"MODE" help:"'memory', 'always' or 'interval'."`
	Clients    []int              `group:"Load" placeholder:"N" help:"Connections, or goroutines."`
	Depth      []int              `group:"Load" placeholder:"N" help:"Operations in a pipeline."`
	Keys       []int              `group:"Load" placeholder:"N" help:"Keys to spread the work over."`
	Size       []int              `group:"Load" placeholder:"N" help:"Elements under each key."`
	Value      []int              `group:"Load" placeholder:"N" help:"Bytes in each element."`
	Rate       []int              `group:"Load" placeholder:"N" help:"Send this many operations a second, and compare latencies."`

	Peer   []string      `group:"Method" xor:"peer" placeholder:"PROGRAM" help:"The servers to start. The default is redis-server and valkey-server, from PATH."`
	URL    string        `group:"Method" xor:"peer" placeholder:"URL" help:"Compare with the server at redis://HOST:PORT instead. It is put under full load."`
	Dir    string        `group:"Method" default:"." placeholder:"DIR" help:"Keep temporary data here, on the disk to be timed. The default is the working directory."`
	Rounds int           `group:"Method" default:"3" placeholder:"N" help:"Rounds for each side, by default ${default}."`
	Time   time.Duration `group:"Method" default:"200ms" placeholder:"TIME" help:"The length of a round, by default ${default}."`

	Format     string `group:"Output" enum:"table,json,svg" default:"table" placeholder:"FORMAT" help:"'table', the default, 'json' or 'svg'."`
	WorstFirst bool   `group:"Output" help:"Sort the results by ratio."`
	From       string `group:"Output" placeholder:"FILE" help:"Run nothing, and take the results from saved JSON."`
}

func (c *benchCommand) Validate() error {
	switch {
	case c.Rounds < 1 || c.Time <= 0:
		return errors.New("--rounds and --time must be positive")
	case c.Full && len(c.Workloads) > 0:
		return errors.New("--full can't be used with names of workloads")
	case c.From != "" && (c.Full || c.List || len(c.Workloads) > 0):
		return errors.New("--from can't be used with --full, --list or names of workloads")
	}
	_, err := bench.Select(c.selection())
	return err
}

func (c *benchCommand) selection() bench.Selection {
	s := bench.Selection{
		Patterns: c.Workloads, Paths: c.Path, Durabilities: c.Durability,
		Clients: c.Clients, Depths: c.Depth, Keys: c.Keys, Sizes: c.Size, Values: c.Value, Rates: c.Rate,
	}
	if c.Full {
		s.Patterns = []string{"*"}
	}
	return s
}

func (c *benchCommand) Run(ctx context.Context, std streams) error {
	if c.From != "" {
		report, err := readReport(c.From)
		if err != nil {
			return fmt.Errorf("--from %s: %w", c.From, err)
		}
		return c.write(std.out, report)
	}
	config := bench.Config{Peers: c.Peer, Dir: c.Dir, Rounds: c.Rounds, Duration: c.Time}
	if c.URL != "" {
		if err := c.share(ctx, &config); err != nil {
			return fmt.Errorf("--url: %w", err)
		}
	}
	cases, err := bench.Select(c.selection())
	if err != nil {
		return err
	}
	if c.List {
		for _, one := range cases {
			if _, err := fmt.Fprintln(std.out, one); err != nil {
				return err
			}
		}
		return nil
	}
	report, err := measure(ctx, config, cases, std.err)
	if report == nil {
		return err
	}
	if slices.ContainsFunc(report.Results, func(r bench.Result) bool { return r.Error != "" }) {
		err = cmp.Or(err, errors.New("some cases failed"))
	}
	return cmp.Or(c.write(std.out, report), err)
}

// share makes the server at the URL the peer, and its durability that of the run.
func (c *benchCommand) share(ctx context.Context, config *bench.Config) (err error) {
	if config.Shared, err = bench.Inspect(ctx, c.URL); err != nil {
		return err
	}
	found := []bench.Durability{config.Shared.Durability}
	switch {
	case found[0] == "" && len(c.Durability) != 1:
		return fmt.Errorf("%s does not say when it syncs: name its one --durability", config.Shared)
	case found[0] == "":
	case len(c.Durability) > 0 && !slices.Equal(c.Durability, found):
		return fmt.Errorf("%s can only be compared at --durability %s", config.Shared, found[0])
	default:
		c.Durability = found
	}
	return nil
}

func measure(ctx context.Context, config bench.Config, cases []bench.Case, stderr io.Writer) (_ *bench.Report, err error) {
	if config.Program, err = os.Executable(); err != nil {
		return nil, err
	}
	if config.Shared == nil && len(config.Peers) == 0 {
		if config.Peers = bench.FindPeers(); len(config.Peers) == 0 {
			fmt.Fprintf(stderr, "%s: neither redis-server nor valkey-server is on PATH, so there will be no ratios; install one, or use --peer or --url\n", program)
		}
	}
	config.Progress = func(done int, next bench.Case) { fmt.Fprintf(stderr, "[%d/%d] %v\n", done+1, len(cases), next) }
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		const eraseLine = "\r\x1b[K"
		defer fmt.Fprint(stderr, eraseLine)
		config.Progress = func(done int, next bench.Case) {
			width, _, _ := term.GetSize(int(file.Fd()))
			fmt.Fprintf(stderr, "%s%.*s", eraseLine, cmp.Or(width, 80)-1, fmt.Sprintf("[%d/%d] %v", done+1, len(cases), next))
		}
	}
	return bench.Run(ctx, config, cases)
}

func readReport(name string) (*bench.Report, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var report bench.Report
	if err := json.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop))).Decode(&report); err != nil {
		return nil, fmt.Errorf("want what --format json writes: %w", err)
	}
	if len(report.Results) == 0 {
		return nil, errors.New("it has no results")
	}
	return &report, nil
}

func (c *benchCommand) write(out io.Writer, report *bench.Report) error {
	if c.WorstFirst {
		slices.SortStableFunc(report.Results, func(a, b bench.Result) int { return cmp.Compare(a.Ratio, b.Ratio) })
	}
	switch c.Format {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	case "svg":
		return report.WriteSVG(out)
	}
	return report.WriteTable(out)
}
