package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/server"
)

// everyType is in the order of sorted lines.
const everyType = `{"db":3,"key":"l","type":"list","elements":["elsewhere"]}
{"key":"","type":"string","value":""}
{"key":"h","type":"hash","fields":[["a","1"],["b",{"base64":"AA=="}]]}
{"key":"l","type":"list","deadline_ms":4102444800001,"elements":["é\"\n",{"base64":"/w=="},""]}
{"key":"z","type":"zset","items":[["low","-inf"],["a",0.1],["b",1e+300],["high","inf"]]}
{"key":{"base64":"/30="},"type":"set","members":["m"]}
`

func sortedExport(t *testing.T) string {
	t.Helper()
	return strings.Join(slices.Sorted(strings.Lines(output(t, "export"))), "")
}

func list(key, elements string) string {
	return `{"key":"` + key + `","type":"list","elements":` + elements + "}\n"
}

// part is a line that says that more of its key follows.
func part(key, elements string) string { return list(key, elements+`,"more":true`) }

func TestEveryTypeComesBack(t *testing.T) {
	everywhere(t, func(t *testing.T) {
		untidy := "\ufeff" + strings.ReplaceAll(everyType, "\n", "\r\n \r\n")
		for _, in := range []string{everyType, untidy, strings.TrimSpace(everyType)} {
			step{line: "import --replace", in: in}.verify(t)
			expect.Equal(t, sortedExport(t), everyType)
		}
		verifyAll(t,
			step{line: "export --db 3", out: list("l", `["elsewhere"]`)},
			step{line: "export --match nothing*"},
			step{line: "import --db 5", in: list("l", `["five"]`)},
			step{line: "export --db 5", out: list("l", `["five"]`)},
			step{line: "import --db 5", in: everyType, status: exitFailure, err: "line 1: it is for database 3"},
		)
	})
}

func TestKeysThatExist(t *testing.T) {
	everywhere(t, func(t *testing.T) {
		in := list("old", `["b"]`) + part("long", `["1"]`) + list("long", `["2"]`)
		verifyAll(t,
			step{line: "push old a"},
			step{line: "import", in: in, status: exitDeclined, err: `exist: "old" (line 1);`},
			step{line: "import", in: in, status: exitDeclined, err: "and 1 more"},
			step{line: "import --skip", in: in},
			step{line: "import --append", in: in},
			step{line: "pop -n 3 long", out: "1\n2\n1\n"},
			step{line: "export --match old", out: list("old", `["a","b"]`)},
			step{line: "import --append", in: `{"key":"old","type":"set","members":["x"]}`, status: exitFailure, err: "line 1: WRONGTYPE"},
			step{line: "import --replace", in: in + `{"key":"old","type":"list","deadline_ms":1,"elements":["expired"]}`},
		)
		expect.Equal(t, sortedExport(t), list("long", `["1","2"]`)+list("old", `["b"]`))
	})
}

func TestAppendingPutsNoDeadlineOnAKeyThatExists(t *testing.T) {
	const future = `"deadline_ms":4102444800001,`
	line := func(key, deadline, elements string) string {
		return strings.Replace(list(key, elements), `"elements"`, deadline+`"elements"`, 1)
	}
	everywhere(t, func(t *testing.T) {
		verifyAll(t,
			step{line: "push old a"},
			step{line: "import --append", in: line("old", `"deadline_ms":1,`, `["expired"]`)},
			step{line: "import --append", in: `{"key":"old","type":"string","deadline_ms":1,"value":"expired"}`},
			step{line: "import --append", in: line("old", future, `["b"]`) + line("new", future, `["c"]`)},
		)
		expect.Equal(t, sortedExport(t), line("new", future, `["c"]`)+list("old", `["a","b"]`))
	})
}

func TestAFailedImportLeavesOnlyWholeKeys(t *testing.T) {
	everywhere(t, func(t *testing.T) {
		step{line: "push old kept"}.verify(t)
		start := list("first", `["a"]`) + "\n" + part("old", `["b"]`)
		for rest, want := range map[string]string{
			"":                      `line 3: the input ends there, in the middle of "old"`,
			`{"key":"old","type":"`: "line 4: the JSON is cut short",
			list("next", `["c"]`):   "line 4: line 3 says that more",
		} {
			step{line: "import --replace", in: start + rest, status: exitFailure, err: want}.verify(t)
			expect.Equal(t, sortedExport(t), list("first", `["a"]`)+list("old", `["kept"]`))
		}
	})
}

func TestImportIntoAFullServer(t *testing.T) {
	t.Setenv("FASTRQ_URL", "redis://"+serveEngine(t, engine.New(engine.MaxMemory(10_000)), server.Config{}))
	big := `["` + strings.Repeat("x", 20_000) + `"]`
	verifyAll(t,
		step{line: "push old kept"},
		step{line: "import --replace", in: part("old", big) + list("old", big), status: exitFailure, err: "line 2: OOM"},
		step{line: "export", out: list("old", `["kept"]`)},
	)
}

func TestImportWithoutDELMixesNoKeys(t *testing.T) {
	t.Setenv("FASTRQ_URL", "redis://"+redistest.Start(t, "redis-server", "--rename-command", "DEL", "").Addr)
	verifyAll(t,
		step{line: "push old a"},
		step{line: "import", in: list("old", `["b"]`) + list("new", `["c"]`), status: exitFailure, err: "line 1: cannot use the temporary key"},
		step{line: "export", out: list("old", `["a"]`)},
	)
}

// fillRedis makes keys of every type, from tiny to several pages, of any bytes.
func fillRedis(c *redistest.Client) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	text := func(most int) string {
		data := make([]byte, random.IntN(most))
		_, _ = source.Read(data)
		if random.IntN(2) == 0 {
			return strconv.Quote(string(data))
		}
		return string(data)
	}
	for i := range 300 {
		add, n := []string{"RPUSH", "ZADD", "SADD", "HSET", "SET"}[i%5], 1+random.IntN(20)
		if i < 4 {
			n = 15_000
		}
		command := []string{add, text(20) + strconv.Itoa(i)}
		for range n {
			switch add {
			case "ZADD":
				command = append(command, fmt.Sprint(random.NormFloat64()*[]float64{1e-310, 1, 1e300}[random.IntN(3)]))
			case "HSET":
				command = append(command, text(20))
			}
			if command = append(command, text(400)); add == "SET" {
				break
			}
		}
		c.Do("SELECT", strconv.Itoa(i%3))
		if c.Do(command...); i%2 == 0 {
			c.Do("PEXPIRE", command[1], strconv.Itoa(1e7+i))
		}
	}
}

// pipe runs two commands as a shell's pipeline would.
func pipe(t *testing.T, first, second string) {
	r, w := io.Pipe()
	writer := expect.Go(func() (int, error) {
		return run(t.Context(), strings.Fields(first), streams{nil, w, t.Output()}), w.Close()
	})
	defer r.Close()
	step{line: second}.verifyWith(t.Context(), t, r, nil)
	expect.Value(t, 0)(writer.Result())
}

func TestRedisToHereToRedis(t *testing.T) {
	useTempDir(t)
	from := redistest.Start(t, "redis-server", "--enable-debug-command", "yes").Addr
	// This one stands for a host that forbids the command that tells sizes.
	between := redistest.Start(t, "redis-server", "--rename-command", "MEMORY", "").Addr
	to := redistest.Start(t, "redis-server", "--enable-debug-command", "yes").Addr
	source, target := redistest.Dial(t, from), redistest.Dial(t, to)
	fillRedis(source)
	pipe(t, "export --url redis://"+from, "import")
	pipe(t, "export", "import --url redis://"+between)
	pipe(t, "export --url redis://"+between, "import --url redis://"+to)

	// Redis's own digest has the values, and whether each key has a deadline.
	expect.Equal(t, target.Do("DEBUG", "DIGEST"), source.Do("DEBUG", "DIGEST"))
	for db := range 3 {
		ls := fmt.Sprintf("ls --json --db %d --url redis://", db)
		expect.Equal(t, strings.Count(output(t, ls+to), `"type"`), 100)
		expect.Equal(t, output(t, ls+to), output(t, ls+from))
	}
}

func TestDeadlinesFromAnOldRedis(t *testing.T) {
	t.Setenv("FASTRQ_URL", "redis://"+redistest.Start(t, "redis-server", "--rename-command", "PEXPIRETIME", "").Addr)
	step{line: "push --ttl 1h q a"}.verify(t)
	expect.Equal(t, time.Until(time.UnixMilli(listKeys(t)[0].Deadline)).Round(5*time.Minute), time.Hour)
}

func TestExportNamesWhatItLeavesOut(t *testing.T) {
	addr := redistest.Start(t, "redis-server").Addr
	t.Setenv("FASTRQ_URL", "redis://"+addr)
	c, hash := redistest.Dial(t, addr), `{"key":"h","type":"hash","fields":[["f","v"]]}`+"\n"
	c.Do("HSET", "h", "f", "v")
	c.Do("XADD", "events", "*", "f", "v")
	step{line: "export", out: hash, status: exitFailure, err: `lacks: the stream "events"`}.verify(t)
	step{line: "ls e*", out: "TYPE    LENGTH  TTL  KEY\nstream  0       -    events\n"}.verify(t)
	c.Do("DEL", "events")
	c.Do("HEXPIRE", "h", "3600", "FIELDS", "1", "f")
	step{line: "export", out: hash, status: exitFailure, err: "deadlines on the fields"}.verify(t)
}

func TestExportNoticesAConsumer(t *testing.T) {
	for _, addr := range []string{serveEngine(t, engine.New(), server.Config{}), redistest.Start(t, "redis-server").Addr} {
		t.Setenv("FASTRQ_URL", "redis://"+addr)
		step{line: "push q", in: strings.Repeat(strings.Repeat("x", 1000)+"\n", 6000)}.verify(t)
		c := redistest.Dial(t, addr)
		step{line: "export", status: exitFailure, err: `key "q": it changed`}.verifyWith(t.Context(), t, nil, notifier(func() { c.Do("LPOP", "q") }))
	}
}

func TestAFileIsReplacedOnlyByAWholeOne(t *testing.T) {
	useTempDir(t)
	dir := t.TempDir()
	file := filepath.Join(dir, "out")
	verifyAll(t,
		step{line: "push q a"},
		step{line: "export " + file},
		step{line: "export --db 99 " + file, status: exitFailure, err: "no database 99"},
		step{line: "import --append " + file},
		step{line: "pop --all q", out: "a\na\n"},
	)
	entries, err := os.ReadDir(dir)
	expect.Value(t, 1)(len(entries), err)
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		keepShowing(&out, func() string { return "quick" })()
		stop := keepShowing(&out, func() string { return "slow" })
		time.Sleep(400 * time.Millisecond)
		stop()
		expect.Equal(t, out.String(), "\rslow in 300ms\x1b[K\rslow in 400ms\x1b[K\n")
	})
}
