package remote_test

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
	"github.com/fastrq/fastrq-embedded/server"
)

// works expects a wait and a push to meet, which takes both kinds of connection.
func works(t *testing.T, db *remote.DB) {
	t.Helper()
	q := queue.New(db, "works")
	waiting := expect.Go(func() (string, error) { return q.PopWait(t.Context()) })
	eventually(t, "the pop waits", func() bool { return db.Waiting() == 1 || waiting.Returned() })
	expect.OK(t)(q.Push(t.Context(), "a"))
	expect.Value(t, "a")(waiting.Result())
}

func TestPasswordAndDatabase(t *testing.T) {
	addr := serve(t, engine.New(), server.Config{Password: "s/cret"}, listen(t))
	for _, url := range []string{"redis://" + addr, "redis://:wrong@" + addr, "redis://:s%2Fcret@" + addr + "/99"} {
		if _, err := remote.Open(t.Context(), url); err == nil || errors.Is(err, queue.ErrUnavailable) {
			t.Fatalf("%s: %v", url, err)
		}
	}
	zero, two := open(t, "redis://:s%2Fcret@"+addr), open(t, "redis://default:s%2Fcret@"+addr+"/2")
	expect.OK(t)(queue.New(zero, "works").Push(t.Context(), "other"))
	works(t, two)
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate
	certified.Close()
	addr := serve(t, engine.New(), server.Config{}, tls.NewListener(listen(t), &tls.Config{Certificates: certified.TLS.Certificates}))
	if _, err := remote.Open(t.Context(), "rediss://"+addr+"?dialer_retries=1"); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Fatal(err)
	}
	works(t, open(t, "rediss://"+addr+"?skip_verify=true"))
}

func TestUnixSocket(t *testing.T) {
	dir, err := os.MkdirTemp("", "") //nolint:usetesting // a socket's path must be short
	expect.Is(t, err, nil)
	defer os.RemoveAll(dir)
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	expect.Is(t, err, nil)
	works(t, open(t, "unix://"+serve(t, engine.New(), server.Config{}, listener)))
}

var badURLs = []string{
	"", "host:6379", "http://:secret@host", "redis://:secret@host/x", "redis://:secret@host?no_such=1", "redis://host:secret",
	"redis://:1/secret@host", "redis://:1#secret@host", "redis://:1?secret@host", "redis://:secret%@host", "redis:secret@host",
	"redis://:secret@host/1?addr=other:1", "redis://host?master_name=", "redis://host?master_name=m&route_randomly=true",
}

func TestBadURLsAreRefusedAndNotQuoted(t *testing.T) {
	for _, url := range badURLs {
		if err := remote.CheckURL(url); !errors.Is(err, queue.ErrInvalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func FuzzURL(f *testing.F) {
	for _, url := range badURLs {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		if err := remote.CheckURL(url); err != nil {
			expect.Is(t, err, queue.ErrInvalid)
		}
	})
}
