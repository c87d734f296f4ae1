package server_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/server"
)

// A transcript is a text file of what clients, each named by a letter, send and get:
//
//	A> LPOP q                A sends an inline command
//	A$ "*1\r\n"              A sends these bytes
//	A< "x"                   A's next reply, or "closed"
//	A> LLEN q -> :0          both on one line
//	A. hangs up
//	await blocked_clients:1  INFO comes to have this line
//
// Real Redis must agree with those in testdata/redis. The one named for the
// password runs on a server that has it.
const password = "sesame"

func TestTranscripts(t *testing.T) {
	eachTranscript(t, "testdata/*/*.txt", func(t *testing.T, path, password string) {
		for name, dial := range map[string]func(served) *redistest.Client{"tcp": served.dial, "in process": served.dialInProcess} {
			t.Run(name, func(t *testing.T) {
				s := serveWith(t, engine.New(), server.Config{Password: password}, nil)
				play(t, path, *update && strings.Contains(path, "own"), func() *redistest.Client { return dial(s) })
			})
		}
	})
}

func TestRedisAgreesWithTranscripts(t *testing.T) {
	eachTranscript(t, "testdata/redis/*.txt", func(t *testing.T, path, password string) {
		redis := redistest.Start(t, "redis-server", "--requirepass", password, "--hz", "100")
		play(t, path, *update, func() *redistest.Client { return redistest.Dial(t, redis.Addr) })
	})
}

func eachTranscript(t *testing.T, pattern string, run func(t *testing.T, path, password string)) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if filepath.Base(path) == "password.txt" {
				run(t, path, password)
			} else {
				run(t, path, "")
			}
		})
	}
}

func play(t *testing.T, path string, rewrite bool, dial func() *redistest.Client) {
	text, err := os.ReadFile(path)
	expect.Is(t, err, nil)
	clients := map[byte]*redistest.Client{}
	lines := strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	for i, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		if clients[line[0]] == nil {
			clients[line[0]] = dial()
		}
		if lines[i] = playLine(t, clients[line[0]], line); lines[i] != line && !rewrite {
			t.Fatalf("%s:%d:\n got %s\nwant %s", path, i+1, lines[i], line)
		}
	}
	if rewrite {
		expect.Is(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644), nil)
	}
}

// playLine returns the line with the reply that came.
func playLine(t *testing.T, c *redistest.Client, line string) string {
	if info, ok := strings.CutPrefix(line, "await "); ok {
		c.Await(info)
		return line
	}
	request, _, answered := strings.Cut(line, " ->")
	switch line[1] {
	case '<':
		return line[:2] + " " + nextReply(c)
	case '.':
		expect.Is(t, c.Close(), nil)
	case '>':
		c.Send(request[3:] + "\r\n")
	case '$':
		data, err := strconv.Unquote(request[3:])
		expect.Is(t, err, nil)
		c.Send(data)
	default:
		t.Fatalf("cannot play %q", line)
	}
	if answered {
		return request + " -> " + nextReply(c)
	}
	return line
}

func nextReply(c *redistest.Client) string {
	reply, err := c.TryReceive()
	switch {
	case os.IsTimeout(err):
		return "nothing"
	case err != nil:
		return "closed"
	case len(reply.Elements) == 14 && reply.Elements[0].Text == "server":
		reply.Elements = reply.Elements[4:6] // the rest of HELLO's reply varies
	}
	return reply.String()
}
