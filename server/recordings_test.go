package server_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/conformance"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/queue"
)

// TestRecordings plays fastrq's recordings as a client in any language would.
func TestRecordings(t *testing.T) {
	cases, err := conformance.Cases()
	expect.Is(t, err, nil)
	client := serve(t).dial()
	for i, c := range cases {
		r := recording{client, c, fmt.Sprint("line ", i+1)}
		if len(c.Start) > 0 {
			client.Do(r.push(conformance.Step{End: "back", Values: c.Start}, "FQ.RPUSH")...)
		}
		for _, step := range c.Steps {
			expect.Equal(t, r.play(step), step.Want)
			expect.Equal(t, r.contents(), step.After)
		}
	}
}

type recording struct {
	*redistest.Client
	conformance.Case
	key string
}

func (r recording) sorted() bool { return r.Type == "priority" }

func (r recording) push(s conformance.Step, name string, options ...string) []string {
	if r.sorted() {
		name = "FQ.ZADD"
	}
	words := append(append([]string{name, r.key}, options...), "ITEMS")
	for _, item := range s.Values {
		if r.sorted() {
			words = append(words, fmt.Sprint(item.Score))
		}
		words = append(words, item.Value)
	}
	return words
}

func (r recording) play(s conformance.Step) (result conformance.Result) {
	switch {
	case s.Op == "index":
		for _, index := range r.Do(append([]string{"FQ.INDEXOF", r.key}, s.Members...)...).Words() {
			i, _ := strconv.Atoi(index) // a null reads as -1
			result.Indexes = append(result.Indexes, i)
		}
	case s.Op == "push":
		return r.playPush(s)
	case r.sorted():
		result.Values = r.elements(r.Do("ZPOPMIN", r.key, strconv.Itoa(s.N)).Words())
	case s.End == "back":
		result.Values = r.elements(r.Do("RPOP", r.key, strconv.Itoa(s.N)).Words())
	default:
		result.Values = r.elements(r.Do("LPOP", r.key, strconv.Itoa(s.N)).Words())
	}
	return result
}

func (r recording) playPush(s conformance.Step) (result conformance.Result) {
	name, options := "FQ.RPUSH", strings.Fields(map[string]string{"absent": "ABSENT", "exists": "XX", "missing": "NX"}[s.If])
	if r.Type == "stack" || s.End == "front" {
		name = "FQ.LPUSH"
	}
	if r.Limit != "none" {
		options = append(options, r.Limit, strconv.Itoa(r.Cap))
	}
	reply := r.Do(r.push(s, name, options...)...)
	if reply.IsError() {
		return conformance.Result{Error: map[string]string{"FULL": "full", "NOROOM": "no-room"}[strings.Fields(reply.Text)[0]]}
	}
	result.Len, _ = strconv.Atoi(reply.Elements[0].Text)
	result.Accepted = reply.Elements[1].Text == "1"
	for _, evicted := range reply.Elements[2].Elements {
		if r.sorted() {
			result.Evicted = append(result.Evicted, r.elements(evicted.Words())...)
		} else {
			result.Evicted = append(result.Evicted, queue.Item{Value: evicted.Text})
		}
	}
	return result
}

func (r recording) contents() conformance.Elements {
	if r.sorted() {
		return r.elements(r.Do("ZRANGE", r.key, "0", "-1", "WITHSCORES").Words())
	}
	return r.elements(r.Do("LRANGE", r.key, "0", "-1").Words())
}

func (r recording) elements(words []string) (items conformance.Elements) {
	for i := 0; i < len(words); i++ {
		item := queue.Item{Value: words[i]}
		if r.sorted() {
			i++
			item.Score, _ = strconv.ParseFloat(words[i], 64)
		}
		items = append(items, item)
	}
	return items
}
