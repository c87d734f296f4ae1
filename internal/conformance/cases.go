package conformance

import (
	"bytes"
	_ "embed" // for the recordings
	"encoding/json"
	"fmt"

	"github.com/fastrq/fastrq-embedded/internal/model"
	"github.com/fastrq/fastrq-embedded/queue"
)

//go:embed testdata/fastrq-cases.jsonl
var recorded []byte

// A Case is a recording of fastrq 0.2.0, the Python library, working on one key.
type Case struct {
	Type  string // queue, deque, stack or priority
	Limit string // none, cap or overflow
	Cap   int
	Start Elements // the key's contents, from index 0
	Steps []Step
}

// A Step is a call, with what it returned and what it left.
type Step struct {
	Op      string   // push, pop or index
	End     string   // front or back, for a deque
	If      string   // always, absent, exists or missing, for a push
	Values  Elements // for a push
	N       int      // for a pop
	Members []string // for an index
	Want    Result
	After   Elements
}

// A Result is what a Step returned. Only the fields for its Op are set.
type Result struct {
	Error    string // full or no-room
	Len      int
	Accepted bool
	Evicted  Elements
	Values   Elements
	Indexes  []int
}

// Elements are items, which in a list have no scores.
type Elements []queue.Item

// UnmarshalJSON reads an array of strings, or of [member, score] pairs.
func (es *Elements) UnmarshalJSON(data []byte) error {
	var raws []json.RawMessage
	if err := json.Unmarshal(data, &raws); err != nil {
		return err
	}
	*es = make(Elements, len(raws))
	for i, raw := range raws {
		e := &(*es)[i]
		var into any = &e.Value
		if raw[0] == '[' {
			into = &[2]any{&e.Value, &e.Score}
		}
		if err := json.Unmarshal(raw, into); err != nil {
			return err
		}
	}
	return nil
}

// Cases returns the recordings.
func Cases() (cases []Case, err error) {
	d := json.NewDecoder(bytes.NewReader(recorded))
	d.DisallowUnknownFields()
	for d.More() {
		var c Case
		if err := d.Decode(&c); err != nil {
			return nil, fmt.Errorf("case %d: %w", len(cases)+1, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// Handle returns the handle that a step of the case calls.
func (c Case) Handle(key string, s Step) model.Handle {
	h := model.Handle{Type: model.Type(c.Type), Key: key}
	switch {
	case s.End == "back":
		h.Type = model.DequeBack
	case c.Type == "deque":
		h.Type = model.DequeFront
	}
	switch c.Limit {
	case "cap":
		h.Limit = queue.Cap(c.Cap)
	case "overflow":
		h.Limit = queue.Overflow(c.Cap)
	}
	return h
}

// Cond returns the condition of a push.
func (s Step) Cond() queue.Cond {
	return map[string]queue.Cond{"absent": queue.Absent, "exists": queue.KeyExists, "missing": queue.KeyMissing}[s.If]
}
