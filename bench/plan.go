package bench

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Path is the way that operations reach the data.
type Path string

// The paths.
const (
	RESP     Path = "resp"     // this project's server and its peers, under one load generator
	Lua      Path = "lua"      // the same, with each command called from a script
	Embedded Path = "embedded" // the Go API, against go-redis on the peers
	Remote   Path = "remote"   // package remote on every server, against plain go-redis on the peers
)

// overWire reports whether every side is loaded by this package's own RESP client.
func (p Path) overWire() bool { return p == RESP || p == Lua }

// A Durability says when a write reaches the disk.
type Durability string

// The durabilities.
const (
	Memory   Durability = "memory"   // never
	Always   Durability = "always"   // before its reply
	Interval Durability = "interval" // within about a second
)

// A Load is the conditions that a workload runs under.
type Load struct {
	Path       Path       `json:"path"`
	Durability Durability `json:"durability"`
	Clients    int        `json:"clients"`        // connections, or goroutines
	Depth      int        `json:"depth"`          // operations that a client sends before it waits
	Keys       int        `json:"keys"`           // collections
	Size       int        `json:"size"`           // elements in each
	Value      int        `json:"value"`          // bytes in each element
	Rate       int        `json:"rate,omitempty"` // operations a second, or zero for as many as it can
}

func (l Load) String() string {
	s := fmt.Sprintf("%s, %s, %s, depth %d, ", l.Path, l.Durability, plural(l.Clients, "client"), l.Depth)
	if l.Keys > 1 {
		s += plural(l.Keys, "key") + " of "
	}
	s += count(float64(l.Size)) + " × " + byteSize(float64(l.Value))
	if l.Rate > 0 {
		s += ", " + count(float64(l.Rate)) + "/s"
	}
	return s
}

// The limits of a load. They keep a slip of the finger from taking the machine's memory.
const (
	maxClients  = 9000 // the servers take 10,000
	maxDepth    = 10_000
	maxKeys     = 10_000_000
	maxRate     = 10_000_000
	maxValue    = 64 << 20
	maxHeld     = 8 << 30
	maxInFlight = 1 << 30
)

func (l Load) validate() error {
	within := func(what string, n, low, high int) error {
		if n < low || n > high {
			return fmt.Errorf("%s must be from %d to %d, not %d", what, low, high, n)
		}
		return nil
	}
	switch {
	case !slices.Contains([]Durability{Memory, Always, Interval}, l.Durability):
		return fmt.Errorf("durability must be memory, always or interval, not %q", l.Durability)
	case float64(l.Keys)*float64(l.Size)*float64(l.Value) > maxHeld:
		return errors.New("keys × size × value must not be over " + byteSize(maxHeld))
	case float64(l.Clients)*float64(l.Depth)*float64(l.Value) > maxInFlight:
		return errors.New("clients × depth × value must not be over " + byteSize(maxInFlight))
	}
	return cmp.Or(
		within("clients", l.Clients, 1, maxClients), within("depth", l.Depth, 1, maxDepth),
		within("keys", l.Keys, 1, maxKeys), within("size", l.Size, 1, maxHeld/tagLen),
		within("value", l.Value, tagLen, maxValue), within("rate", l.Rate, 0, maxRate))
}

// A Case is a workload under a load.
type Case struct {
	Workload string `json:"workload"`
	Load
}

func (c Case) String() string { return c.Workload + ": " + c.Load.String() }

// A Selection chooses cases. The zero value is the quick set.
type Selection struct {
	// Patterns choose workloads by name, by family (the part before the slash), or
	// as path.Match does. With none, the quick set is chosen.
	Patterns []string
	// Each of these that is not empty replaces the workloads' own values. Every
	// combination that suits a workload is a case.
	Paths                                       []Path
	Durabilities                                []Durability
	Clients, Depths, Keys, Sizes, Values, Rates []int
}

var quickSet = []string{"list/push-pop", "zset/push-pop"}

// Select returns the cases that s chooses, in the order of the table of workloads.
func Select(s Selection) ([]Case, error) {
	patterns := s.Patterns
	if len(patterns) == 0 {
		patterns = quickSet
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(workloads, func(w workload) bool { return w.matches(pattern) }) {
			return nil, fmt.Errorf("no workload matches %q", pattern)
		}
	}
	var cases []Case
	for _, w := range workloads {
		if !slices.ContainsFunc(patterns, w.matches) {
			continue
		}
		for _, load := range s.loads(&w) {
			c := Case{w.name, w.fit(load)}
			if err := c.validate(); err != nil {
				return nil, fmt.Errorf("%s: %w", w.name, err)
			}
			if w.runs(c.Load) && !slices.Contains(cases, c) {
				cases = append(cases, c)
			}
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("none of these workloads runs on that path at that depth")
	}
	return cases, nil
}

func (w *workload) matches(pattern string) bool {
	family, _, _ := strings.Cut(w.name, "/")
	whole, _ := path.Match(pattern, w.name) // a bad pattern matches nothing
	leading, _ := path.Match(pattern, family)
	return whole || leading
}

func (s Selection) loads(w *workload) []Load {
	loads := []Load{w.load}
	loads = vary(loads, func(l *Load) *Path { return &l.Path }, s.Paths, RESP, Embedded)
	loads = vary(loads, func(l *Load) *Durability { return &l.Durability }, s.Durabilities, Memory, Always)
	loads = vary(loads, func(l *Load) *int { return &l.Clients }, s.Clients, 50)
	loads = vary(loads, func(l *Load) *int { return &l.Depth }, s.Depths, 1, 16)
	loads = vary(loads, func(l *Load) *int { return &l.Keys }, s.Keys, 1)
	loads = vary(loads, func(l *Load) *int { return &l.Size }, s.Sizes, 10_000)
	loads = vary(loads, func(l *Load) *int { return &l.Value }, s.Values, 64)
	return vary(loads, func(l *Load) *int { return &l.Rate }, s.Rates, 0)
}

// vary copies each load for every value of one field: those chosen, or else the
// load's own, or else the usual ones.
func vary[T comparable](loads []Load, field func(*Load) *T, chosen []T, usual ...T) (varied []Load) {
	var unset T
	for _, load := range loads {
		values := usual
		if len(chosen) > 0 {
			values = chosen
		} else if own := *field(&load); own != unset {
			values = []T{own}
		}
		for _, value := range values {
			*field(&load) = value
			varied = append(varied, load)
		}
	}
	return varied
}
