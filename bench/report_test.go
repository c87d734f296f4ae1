package bench

import (
	"encoding/json"
	"encoding/xml"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

// judged returns a result in which each side has one figure in one round.
func judged(figure Figure, xs ...float64) Result {
	r := Result{Case: Case{"list/len", Load{Path: RESP, Durability: Memory, Depth: 16}}, Figure: figure}
	for i, x := range xs {
		r.Sides = append(r.Sides, Side{[]string{subject, "redis", "valkey"}[i], Figures{figure: x}, []float64{x}})
	}
	r.judge()
	return r
}

func TestTheRatioIsAgainstTheBetterPeer(t *testing.T) {
	rate, latency := judged(Rate, 600, 200, 300), judged(P99, 400, 200, 300)
	expect.Equal(t, []any{rate.Ratio, rate.Peer}, []any{2.0, "valkey"})
	expect.Equal(t, []any{latency.Ratio, latency.Peer}, []any{0.5, "redis"})
	expect.Equal(t, judged(Rate, 600).Ratio, 0)
}

func TestRatesAreMediansAndLatenciesArePooled(t *testing.T) {
	round := func(ops int, latencies ...time.Duration) sample {
		return sample{ops: ops, elapsed: time.Second, latencies: latencies}
	}
	expect.Equal(t, summarize(round(2, 1, 2), round(1024, 3, 900), round(4, 4)), Figures{Rate: 4, P50: 3, P99: 900, P999: 900})
}

func TestEveryFormatShowsLossesAndKeepsTextAsText(t *testing.T) {
	report := &Report{Peers: []string{"<script>\x1b[2J"}, Results: []Result{judged(Rate, 800, 100), judged(Rate, 50, 100), {Error: "a & b"}}}
	var table, svg strings.Builder
	expect.Is(t, report.WriteTable(&table), nil)
	for _, want := range []string{"8.00x", "0.50x (0.50–0.50x) LOSS", "failed: a & b", "(resp, memory, depth 16): 2.00x over 2 rates", "<script> [2J"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("no %q in\n%s", want, &table)
		}
	}

	expect.Is(t, report.WriteSVG(&svg), nil)
	var chart struct {
		Text []string `xml:"text"`
	}
	expect.Is(t, xml.Unmarshal([]byte(svg.String()), &chart), nil)
	if !strings.Contains(strings.Join(chart.Text, ""), "<script>") || strings.Count(svg.String(), `class="loss"`) != 1 {
		t.Errorf("want the peer's name as text, and one loss, in\n%s", &svg)
	}

	encoded, err := json.Marshal(report)
	expect.Is(t, err, nil)
	var decoded Report
	if expect.Is(t, json.Unmarshal(encoded, &decoded), nil); !reflect.DeepEqual(&decoded, report) {
		t.Errorf("got %+v back from %s", decoded, encoded)
	}
}

// FuzzSkip gives the load generator any bytes for a reply.
func FuzzSkip(f *testing.F) {
	for _, seed := range []string{"+OK\r\n", ":-1\r\n", "$-1\r\n", "*2\r\n$1\r\na\r\n*0\r\n", "$9\r\nab", "-ERR no\r\n", "\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, reply []byte) {
		w := newWire(nil, 64)
		w.in.Reset(strings.NewReader(string(reply)))
		if kind, _, err := w.skip(); err == nil && (kind != reply[0] || !strings.ContainsRune("+:$*", rune(kind))) {
			t.Errorf("took %q for a reply of type %q", reply, kind)
		}
	})
}
