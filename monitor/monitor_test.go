package monitor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/monitor"
	"github.com/fastrq/fastrq-embedded/queue"
)

func watch(tb testing.TB, db *engine.DB, config monitor.Config) *monitor.Monitor {
	m := monitor.New(db, config)
	tb.Cleanup(func() {
		m.Close()
		expect.Is(tb, db.Close(), nil)
	})
	return m
}

func name(i int) string { return fmt.Sprintf("queue:%06d", i) }

// fill makes n lists of one element.
func fill(tb testing.TB, db *engine.DB, n int) {
	update(tb, db, func(tx *engine.Tx) {
		for i := range n {
			expect.OK(tb)(tx.RPush(name(i), "x"))
		}
	})
}

func update(tb testing.TB, db *engine.DB, fn func(*engine.Tx)) {
	expect.Is(tb, db.Update(tb.Context(), func(tx *engine.Tx) error { fn(tx); return nil }), nil)
}

func bury(t *testing.T, jobs *queue.Jobs, body, reason string) {
	expect.OK(t)(jobs.Put(t.Context(), body))
	job, err := jobs.Reserve(t.Context())
	expect.Is(t, err, nil)
	expect.Is(t, jobs.Bury(t.Context(), job, reason), nil)
}

// get makes a request from this machine, unless change has it otherwise.
func get(m http.Handler, path string, change ...func(*http.Request)) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, "http://localhost:8080"+path, nil)
	r.RemoteAddr = "127.0.0.1:50000"
	for _, apply := range change {
		apply(r)
	}
	w := httptest.NewRecorder()
	m.ServeHTTP(w, r)
	return w
}

type text struct{ Text string }

type row struct {
	ID, Kind string
	Name     text
	Len      int
	In, Out  float64
	Elements []struct{ Field, Value text }
}

type page struct {
	Rows           []row
	Before, Total  int
	Previous, Next string
}

func (p page) names() (names []string) {
	for _, r := range p.Rows {
		names = append(names, r.Name.Text)
	}
	return names
}

func read[T any](t *testing.T, m http.Handler, path string) (reply T) {
	t.Helper()
	w := get(m, path)
	expect.Equal(t, w.Code, http.StatusOK)
	expect.Is(t, json.Unmarshal(w.Body.Bytes(), &reply), nil)
	return reply
}

func TestWhoIsAdmitted(t *testing.T) {
	type changes = []func(*http.Request)
	from := func(addr string) func(*http.Request) { return func(r *http.Request) { r.RemoteAddr = addr } }
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	basic := func(password string) func(*http.Request) {
		return func(r *http.Request) { r.SetBasicAuth("anyone", password) }
	}
	overSocket := func(r *http.Request) {
		*r = *r.WithContext(context.WithValue(r.Context(), http.LocalAddrContextKey, &net.UnixAddr{}))
	}
	afar := from("192.0.2.1:50000")
	open, locked := monitor.Config{}, monitor.Config{Password: "secret"}
	own := monitor.Config{Allow: func(r *http.Request) bool { return r.Header.Get("Cookie") == "me" }}

	for title, c := range map[string]struct {
		config  monitor.Config
		request changes
		want    int
	}{
		"localhost":          {open, nil, 200},
		"IPv6":               {open, changes{from("[::1]:1"), host("[::1]:80")}, 200},
		"Unix socket":        {open, changes{from("@"), overSocket}, 200},
		"another machine":    {open, changes{afar}, 403},
		"a proxy":            {open, changes{header("X-Forwarded-For", "192.0.2.1")}, 403},
		"rebinding":          {open, changes{host("localhost.example.test:8080")}, 403},
		"another site":       {open, changes{header("Sec-Fetch-Site", "cross-site")}, 403},
		"another port":       {open, changes{header("Sec-Fetch-Site", "same-site")}, 403},
		"a write":            {open, changes{func(r *http.Request) { r.Method = http.MethodPost }}, 405},
		"no password":        {locked, nil, 401},
		"wrong password":     {locked, changes{basic("secre")}, 401},
		"password":           {locked, changes{afar, host("example.test"), basic("secret")}, 200},
		"token":              {locked, changes{afar, header("Authorization", "Bearer secret")}, 200},
		"lower-case token":   {locked, changes{afar, header("Authorization", "bearer secret")}, 200},
		"allowed by its own": {own, changes{afar, header("Cookie", "me")}, 200},
		"refused by its own": {own, nil, 403},
	} {
		t.Run(title, func(t *testing.T) {
			m := watch(t, engine.New(), c.config)
			for _, path := range []string{"/", "/metrics", "/a/b/keys.json", "/overview.json", "/key.json?id=0.key."} {
				expect.Equal(t, get(m, path, c.request...).Code, c.want)
			}
			expect.Equal(t, get(m, "/healthz", afar).Code, 200)
		})
	}

	m, link := watch(t, engine.New(), open), changes{header("Sec-Fetch-Site", "cross-site"), header("Sec-Fetch-Dest", "document")}
	expect.Equal(t, get(m, "/", link...).Code, 200)
	expect.Equal(t, get(m, "/metrics", link...).Code, 403)
}

func TestBadRequests(t *testing.T) {
	m := watch(t, engine.New(), monitor.Config{})
	for _, path := range []string{
		"/keys.json?db=16", "/keys.json?db=-1", "/keys.json?sort=size", "/keys.json?show=x", "/keys.json?after=1",
		"/keys.json?q=" + strings.Repeat("*a", 200), "/key.json", "/key.json?id=0.key.!", "/key.json?id=99.key.YQ",
		"/key.json?id=0.jobs.", "/key.json?id=0.key.YQ&offset=9223372036854775807",
	} {
		if w := get(m, path); w.Code != http.StatusBadRequest {
			t.Errorf("%s: %d %s", path, w.Code, w.Body)
		}
	}
	expect.Equal(t, get(m, "/other").Code, http.StatusNotFound)
}

func FuzzQueries(f *testing.F) {
	db := engine.New()
	fill(f, db, 3)
	m := watch(f, db, monitor.Config{})
	f.Add("after=1~0.key.YQ&q=[a*&sort=in&db=1")
	f.Add("id=0.key.cXVldWU6MDAwMDAx&offset=1")
	f.Fuzz(func(t *testing.T, query string) {
		for _, path := range []string{"/keys.json", "/key.json"} {
			w := get(m, path, func(r *http.Request) { r.URL.RawQuery = query })
			if w.Code != http.StatusBadRequest && !json.Valid(w.Body.Bytes()) {
				t.Fatalf("%d %s", w.Code, w.Body)
			}
		}
	})
}

func TestPagesCoverEveryQueueBothWays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := engine.New()
		const n = 1234
		fill(t, db, n)
		var longer, others []string
		update(t, db, func(tx *engine.Tx) {
			expect.Is(t, tx.Set("not a queue", ""), nil)
			for i := range n {
				if i%7 != 0 {
					others = append(others, name(i))
					continue
				}
				longer = append(longer, name(i))
				expect.OK(t)(tx.RPush(name(i), "y"))
			}
		})
		m := watch(t, db, monitor.Config{})
		var got, cursors []string
		for after := ""; len(got) == 0 || after != ""; {
			p := read[page](t, m, "/keys.json?after="+after)
			expect.Equal(t, []int{p.Before, p.Total}, []int{len(got), n})
			if len(cursors) > 0 {
				expect.Equal(t, p.Previous, cursors[len(cursors)-1])
			}
			got, cursors, after = append(got, p.names()...), append(cursors, after), p.Next
		}
		expect.Equal(t, got, append(longer, others...))
		expect.Equal(t, read[page](t, m, "/keys.json?show=keys&q=A+Q").names(), []string{"not a queue"})
	})
}

func TestPagesCoverEveryElement(t *testing.T) {
	for _, n := range []int{1, 120, 333} {
		db := engine.New()
		var want []string
		update(t, db, func(tx *engine.Tx) {
			for i := range n {
				v := name(i)
				want = append(want, v)
				expect.OK(t)(tx.RPush("list", v))
				expect.OK(t)(tx.ZAdd("zset", queue.Item{Value: v}))
				expect.OK(t)(tx.SAdd("set", v))
				expect.OK(t)(tx.HSet("hash", engine.Field{Name: v, Value: v}))
			}
		})
		m := watch(t, db, monitor.Config{})
		keys := read[page](t, m, "/keys.json?show=keys").Rows
		expect.Equal(t, len(keys), 4)
		for _, key := range keys {
			var got []string
			for range n/50 + 2 {
				for _, e := range read[row](t, m, "/key.json?id="+key.ID+"&offset="+strconv.Itoa(len(got))).Elements {
					got = append(got, e.Value.Text)
				}
			}
			expect.Equal(t, got, want)
		}
	}
}

func TestRatesOfQueuesThatAreAlwaysEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, db := t.Context(), engine.New()
		m := watch(t, db, monitor.Config{})
		q, jobs := queue.New(db, "quick"), queue.NewJobs(db, "mail")
		time.Sleep(time.Second / 2)
		for range 10 {
			expect.OK(t)(q.Push(ctx, "a", "b", "c"))
			expect.OK(t)(q.PopN(ctx, 3))
			bury(t, jobs, "", "")
			time.Sleep(time.Second)
		}
		expect.Equal(t, read[page](t, m, "/keys.json?sort=in").Rows, []row{
			{ID: "0.key.cXVpY2s", Kind: "list", Name: text{"quick"}, In: 3, Out: 3},
			{ID: "0.jobs.bWFpbA", Kind: "jobs", Name: text{"mail"}, In: 1, Out: 1},
		})
		expect.Equal(t, read[row](t, m, "/overview.json"), row{In: 4, Out: 4})
		hasMetrics(t, m,
			`fastrq_pushed_total 40`, `fastrq_queue_popped_total{db="0",queue="quick",type="list"} 30`,
			`fastrq_queue_length{db="0",queue="quick",type="list"} 0`,
			`fastrq_queue_jobs{db="0",queue="mail",state="dead"} 10`, `fastrq_jobs{db="0",state="dead"} 10`)

		time.Sleep(6 * time.Minute)
		expect.Equal(t, read[page](t, m, "/keys.json").names(), []string{"mail"})
	})
}

func hasMetrics(t *testing.T, m http.Handler, want ...string) string {
	t.Helper()
	w := get(m, "/metrics")
	for _, line := range want {
		if !slices.Contains(strings.Split(w.Body.String(), "\n"), line) {
			t.Fatalf("no %s in:\n%s", line, w.Body)
		}
	}
	return w.Body.String()
}

func TestMetricsAreBoundedAndTakeAnyName(t *testing.T) {
	db := engine.New()
	fill(t, db, 5000)
	long := strings.Repeat("k", 1000)
	update(t, db, func(tx *engine.Tx) {
		expect.Is(t, tx.Select(3), nil)
		for _, key := range []string{"\xff\n", `"\xff\n"`, "", long + "a", long + "b"} {
			expect.OK(t)(tx.RPush(key, "a", "b"))
		}
	})
	m := watch(t, db, monitor.Config{})
	metrics := hasMetrics(t, m, `fastrq_up 1`, `fastrq_elements{db="0"} 5000`, `fastrq_keys{db="3"} 5`,
		`fastrq_queue_length{db="3",queue="\"\\xff\\n\"",type="list"} 2`)
	expect.Equal(t, strings.Count(metrics, "fastrq_queue_length{"), 200)
	expect.Equal(t, strings.Count(metrics, `fastrq_queue_length{db="3"`), 5)

	expect.Is(t, db.Close(), nil)
	hasMetrics(t, m, `fastrq_up 0`)
	expect.Equal(t, get(m, "/healthz").Code, http.StatusServiceUnavailable)
}
