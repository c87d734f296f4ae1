package bench

import (
	"context"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
)

// tiny returns cases that take a moment.
func tiny(t *testing.T, path Path, patterns ...string) []Case {
	t.Helper()
	cases, err := Select(Selection{
		Patterns: patterns, Paths: []Path{path}, Durabilities: []Durability{Memory},
		Clients: []int{3}, Depths: []int{1}, Keys: []int{2}, Sizes: []int{100}, Values: []int{16}, Rates: []int{0},
	})
	expect.Is(t, err, nil)
	return cases
}

func named(name string) *workload {
	return &workloads[slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })]
}

// inProcess is this project's server without a socket. It is marked as shared, so
// that rounds do not wait for it to be at rest.
func inProcess(ctx context.Context, l Load, dir string) (*target, error) {
	t, err := startEmbedded(ctx, l, dir)
	if err == nil {
		t.shared = true
	}
	return t, err
}

// oneRound runs a case on one side, and returns what the round found.
func oneRound(t *testing.T, s side, w *workload, l Load) (sample, error) {
	t.Helper()
	r := runner{Config: Config{Dir: t.TempDir(), Duration: time.Millisecond}}
	trial := &trial{side: s, data: newData(l, "bench:"), workload: w}
	defer func() { expect.Is(t, trial.close(t.Context()), nil) }()
	return r.round(t.Context(), w.measuredBy(l), trial)
}

func runEveryWorkload(t *testing.T, s side, paths ...Path) {
	for _, path := range paths {
		for _, c := range tiny(t, path, "*") {
			if w := named(c.Workload); !w.measuredBy(c.Load).private {
				if got, err := oneRound(t, s, w, c.Load); err != nil || got.ops == 0 {
					t.Errorf("%v: %d operations, error %v", c, got.ops, err)
				}
			}
		}
	}
}

func TestEveryWorkloadRunsOnEveryPath(t *testing.T) {
	runEveryWorkload(t, side{subject, inProcess, true}, RESP, Lua, Embedded, Remote)
}

func TestEveryWorkloadRunsOnRedisAndLeavesOtherKeysAlone(t *testing.T) {
	options := &redis.Options{Addr: redistest.Start(t, "redis-server").Addr}
	rdb := redis.NewClient(options)
	defer rdb.Close()
	expect.Is(t, rdb.Set(t.Context(), "theirs", "kept", 0).Err(), nil)
	runEveryWorkload(t, side{"url", useShared(&redis.Options{Addr: options.Addr}), false}, RESP, Lua, Embedded)
	expect.Slice(t, "theirs")(rdb.Keys(t.Context(), "*").Result())
	expect.Value(t, "kept")(rdb.Get(t.Context(), "theirs").Result())
}

func TestWorkThatIsNotDoneFailsTheRound(t *testing.T) {
	for want, w := range map[string]workload{
		"WRONGTYPE":           cycle("error", list, Load{}, send("GET $key", text)),
		`reply "$-1"`:         cycle("null", list, Load{}, send("LPOP $own", text)),
		"unexpected reply :0": cycle("nothing removed", list, Load{}, send("LREM $key 1 $new", exactly(1))),
		"after the round":     cycle("drift", list, Load{}, send("RPUSH $key $value", positive)),
	} {
		load := Load{Path: RESP, Durability: Memory, Clients: 1, Depth: 1, Keys: 1, Size: 10, Value: 16}
		if _, err := oneRound(t, side{subject, inProcess, true}, &w, load); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", w.name, err, want)
		}
	}
}

func TestUnequalDurabilityIsRefused(t *testing.T) {
	c := tiny(t, RESP, "list/len")[0]
	c.Durability = Always
	s := side{"url", useShared(&redis.Options{Addr: redistest.Start(t, "redis-server").Addr}), false}
	if _, err := oneRound(t, s, named(c.Workload), c.Load); err == nil || !strings.Contains(err.Error(), "appendonly no") {
		t.Errorf("got %v, want the server's settings", err)
	}
}

func TestSidesTakeTurnsToGoFirst(t *testing.T) {
	var order string
	how := &method{round: func(t *trial, _ context.Context) (sample, error) {
		order += t.name
		return sample{}, nil
	}}
	var trials []*trial
	for _, name := range []string{"a", "b", "c"} {
		trials = append(trials, &trial{side: side{name: name}, target: &target{}})
	}
	r := runner{Config: Config{Rounds: 3}}
	expect.OK(t)(r.alternate(t.Context(), how, trials))
	expect.Equal(t, order, "abc"+"bca"+"cab")
}

func TestCancellingEndsTheServersAndDeletesTheirFiles(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var addr string
	start := startChild(redistest.Program(t, "redis-server"), redisCommand)
	r := runner{Config: Config{Dir: t.TempDir(), Rounds: 1, Duration: time.Millisecond}}
	r.peers = []side{{name: "redis", start: func(ctx context.Context, l Load, dir string) (*target, error) {
		defer cancel()
		child, err := start(ctx, l, dir)
		if err == nil {
			addr = child.Options().Addr
		}
		return child, err
	}}}
	result, err := r.compare(ctx, tiny(t, Embedded, "list/push-pop")[0])
	if err != nil || addr == "" || result.Error == "" {
		t.Fatalf("got %+v, %v, want a case that was cut short", result, err)
	}
	if conn, err := net.Dial("tcp", addr); err == nil {
		conn.Close()
		t.Error("the server still listens")
	}
	if left, _ := os.ReadDir(r.Dir); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestClientsNeverShareACycle(t *testing.T) {
	const cycles = 1000
	s, d := &sequence{limit: cycles}, newData(Load{Keys: 1, Size: 10, Value: 8}, "")
	elements := make([][]string, 4)
	var wg sync.WaitGroup
	for id := range elements {
		wg.Go(func() {
			for c := newCursor(d, s, id, 1); c.startCycle(); {
				elements[id] = append(elements[id], c.new())
			}
		})
	}
	wg.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(elements...)))
	expect.Equal(t, len(all), cycles)
	expect.Equal(t, len(slices.Compact(all)), cycles)
}

func TestSelectRefusesWhatCannotRun(t *testing.T) {
	for want, s := range map[string]Selection{
		"no workload matches": {Patterns: []string{"lsit"}},
		"clients must be":     {Clients: []int{0}},
		"must not be over":    {Sizes: []int{1 << 30}},
		"durability must be":  {Durabilities: []Durability{"often"}},
		"none of these":       {Patterns: []string{"multi"}, Paths: []Path{Lua}},
	} {
		if _, err := Select(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", s, err, want)
		}
	}
}

func TestWorkloadsHaveNamesOfTheirOwn(t *testing.T) {
	for i := range workloads {
		if named(workloads[i].name) != &workloads[i] {
			t.Errorf("%s is there twice", workloads[i].name)
		}
	}
}
