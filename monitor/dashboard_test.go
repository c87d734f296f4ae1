package monitor_test

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/monitor"
	"github.com/fastrq/fastrq-embedded/queue"
)

const markup = `<img src=x onerror="document.title='ran'">`

func TestDashboardInABrowser(t *testing.T) {
	b := startBrowser(t)
	ctx, db := t.Context(), engine.New()
	mux := http.NewServeMux()
	mux.Handle("/open/", watch(t, db, monitor.Config{}))
	mux.Handle("/ops/queues/", http.StripPrefix("/ops/queues", watch(t, db, monitor.Config{Password: "secret"})))
	site := httptest.NewServer(mux)
	defer site.Close()

	b.open(strings.Replace(site.URL, "//", "//me:secret@", 1) + "/ops/queues/")
	b.shows(".empty b", "No queues yet")

	// What is pushed appears by itself, and as text.
	expect.OK(t)(queue.New(db, markup).Push(ctx, markup, "\xff\x00", strings.Repeat("é", 5000)))
	expect.OK(t)(queue.NewPriority(db, "ranked").Push(ctx, queue.Item{Value: "a", Score: math.Inf(-1)}, queue.Item{Value: "b", Score: 0.1}))
	bury(t, queue.NewJobs(db, "mail"), "letter", "no such address")
	b.shows(".name", markup, "ranked", "mail")
	b.shows(".note.bad", "1 dead")
	b.await(`document.querySelectorAll(".chart .line").length`, 2.0)

	b.press("j", "Enter")
	b.shows("td.value bdi", markup, `"\xff\x00"`, strings.Repeat("é", 1024))
	b.shows("td.value .note", "… 9.8 KiB in all")
	b.await(`document.querySelectorAll("main img").length`, 0.0)
	b.press("Escape")
	b.shows(".name", markup, "ranked", "mail")
	b.eval(`document.querySelectorAll(".name")[1].click()`)
	b.shows("tbody td", "0", "-inf", "a", "1", "0.1", "b")
	b.eval(`history.back()`)
	b.shows(".name", markup, "ranked", "mail")

	b.press("/", "M", "a", "i")
	b.shows(".name", "mail")
	b.press("Enter", "Enter")
	b.shows("td.value", "no such address", "letter")

	fill(t, db, 100_000)
	b.eval(`location.hash = "sort=name&q=queue:"`)
	b.shows(".pager span", "1–50 of 100,000")
	b.press("]")
	b.shows(".pager span", "51–100 of 100,000")
	b.shows("tr:first-child .name", name(50))
	b.press("[")
	b.shows("tr:first-child .name", name(0))
	b.eval(`location.hash = "q=*:09999?"`)
	b.shows(".pager span", "1–10 of 10")

	b.call("Emulation.setDeviceMetricsOverride", object{"width": 340, "height": 700, "deviceScaleFactor": 1, "mobile": true})
	b.await(`document.documentElement.scrollWidth`, 340.0)
	expect.Equal(t, b.problems, nil)

	expect.Is(t, db.Close(), nil)
	b.shows("#status", "Stale")
	b.await(`document.getElementById("problem").textContent.includes(`+strconv.Quote(queue.ErrClosed.Error())+`)`, true)

	// The browser resolves any name under .test to this machine, as after a rebinding.
	b.open(strings.Replace(site.URL, "127.0.0.1", "elsewhere.test", 1) + "/open/")
	b.await(`document.body.textContent.includes("must be localhost")`, true)
	b.open(strings.Replace(site.URL, "127.0.0.1", "elsewhere.test", 1) + "/another-page")
	b.await(`location.pathname`, "/another-page")
	b.await(`fetch("`+site.URL+`/open/keys.json").then(() => "read", () => "refused")`, "refused")
}
