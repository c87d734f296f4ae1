package monitor

import (
	"cmp"
	"context"
	"net/url"
	"time"
	"unicode/utf8"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/number"
)

// maxListRead ends a page of a list early, since its elements may come from disk.
const maxListRead = 4 << 20

// A detail is a subject with a page of its elements, or of its dead jobs.
type detail struct {
	summary
	Offset   int       `json:"offset"`
	Elements []element `json:"elements"`
}

type element struct {
	Value *text    `json:"value"`
	Field *text    `json:"field,omitempty"`
	Score string   `json:"score,omitempty"` // JSON has no infinity
	Job   *deadJob `json:"job,omitempty"`
}

type deadJob struct {
	ID       int64   `json:"id"`
	Attempts int     `json:"attempts"`
	Age      float64 `json:"age"` // seconds since it died
	Error    *text   `json:"error"`
}

// A rawElement is what is taken while the writer is held. Spelling it comes after.
type rawElement struct {
	value string // at least what will be shown of it
	size  int
	more  func(*element)
}

func whole(value string, more func(*element)) rawElement { return rawElement{value, len(value), more} }

func (m *Monitor) key(_ context.Context, query url.Values) (*detail, error) {
	s, err1 := parseSubject(query.Get("id"))
	offset, err2 := count(query, "offset")
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	var r row
	var raw []rawElement
	err := m.look(s.db, func(tx *engine.Tx) (err error) {
		if s.jobs {
			r = describeJobs(tx, s)
			raw, err = readDead(tx, s.name, offset)
			return err
		}
		key, err := tx.Stat(s.name)
		if r = describeKey(s.db, &key); err == nil && offset < key.Len {
			raw, err = readers[key.Kind](tx, s.name, offset, min(pageSize, key.Len-offset))
		}
		return err
	})
	_, active := m.history.current()
	if r.series = active[s]; r.kind == engine.None.String() {
		r.kind = cmp.Or(r.series.kind, r.kind)
	}
	d := &detail{r.summary(maxPoints), offset, make([]element, len(raw))}
	for i, e := range raw {
		if d.Elements[i].Value = excerpt(e.value, e.size, maxTextShown); e.more != nil {
			e.more(&d.Elements[i])
		}
	}
	return d, err
}

// A reader takes n elements from offset on. The key has that many.
type reader func(tx *engine.Tx, key string, offset, n int) ([]rawElement, error)

var readers = map[engine.Kind]reader{
	engine.List: readList, engine.SortedSet: readSortedSet, engine.String: readString, engine.Hash: readHash, engine.Set: readSet,
}

// enough is how much of a value excerpt needs, to cut it between characters.
const enough = maxTextShown + utf8.UTFMax

func readList(tx *engine.Tx, key string, offset, n int) (raw []rawElement, err error) {
	view, err := tx.LView(key, offset, offset+n-1)
	read := 0
	for value := range view.All {
		raw = append(raw, rawElement{value: string(value[:min(len(value), enough)]), size: len(value)})
		if read += len(value); read > maxListRead {
			break
		}
	}
	return raw, err
}

func readSortedSet(tx *engine.Tx, key string, offset, n int) (raw []rawElement, err error) {
	items, err := tx.ZRange(key, engine.Ranks(offset, offset+n-1))
	for _, item := range items {
		raw = append(raw, whole(item.Value, func(e *element) { e.Score = string(number.AppendFloat(nil, item.Score)) }))
	}
	return raw, err
}

func readString(tx *engine.Tx, key string, _, _ int) ([]rawElement, error) {
	value, err1 := tx.GetRange(key, 0, enough)
	size, err2 := tx.StrLen(key)
	return []rawElement{{value: value, size: size}}, cmp.Or(err1, err2)
}

func readHash(tx *engine.Tx, key string, offset, n int) (raw []rawElement, err error) {
	fields, err := window(tx.HScan, key, offset, n)
	for _, f := range fields {
		raw = append(raw, whole(f.Value, func(e *element) { e.Field = show(f.Name) }))
	}
	return raw, err
}

func readSet(tx *engine.Tx, key string, offset, n int) (raw []rawElement, err error) {
	members, err := window(tx.SScan, key, offset, n)
	for _, member := range members {
		raw = append(raw, whole(member, nil))
	}
	return raw, err
}

// window pages through a hash or a set. The engine scans those from the back, and its
// cursor is the position of the first element that it returned.
func window[T any](scan func(string, uint64, int) ([]T, uint64, error), key string, offset, n int) ([]T, error) {
	elements, first, err := scan(key, uint64(offset+n), n)
	if err != nil {
		return nil, err
	}
	return elements[offset-int(first):][:n], nil
}

func readDead(tx *engine.Tx, name string, offset int) (raw []rawElement, err error) {
	jobs, err := tx.Jobs(name).Dead(offset, pageSize)
	for _, job := range jobs {
		raw = append(raw, whole(job.Body, func(e *element) {
			e.Job = &deadJob{job.ID, job.Attempt, max(time.Since(job.Since), 0).Seconds(), show(job.LastError)}
		}))
	}
	return raw, err
}
