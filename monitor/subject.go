package monitor

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// jobsKind is the type of a job queue, beside Redis's types of keys.
const jobsKind = "jobs"

// A subject is what a row or a chart is about: a key, or a job queue.
type subject struct {
	db   int
	name string
	jobs bool
}

// owner returns the job queue that a key is part of, if any.
func (s subject) owner() (subject, bool) {
	name, ok := layout.QueueOf(s.name)
	return subject{s.db, name, true}, ok && !s.jobs
}

// compare orders the subjects of one database.
func (s subject) compare(other subject) int {
	if order := strings.Compare(s.name, other.name); order != 0 || s.jobs == other.jobs {
		return order
	} else if s.jobs {
		return -1
	}
	return +1
}

// id spells the subject for a URL.
func (s subject) id() string {
	class := "key"
	if s.jobs {
		class = jobsKind
	}
	return fmt.Sprintf("%d.%s.%s", s.db, class, base64.RawURLEncoding.EncodeToString([]byte(s.name)))
}

func parseSubject(id string) (subject, error) {
	number, rest, _ := strings.Cut(id, ".")
	class, encoded, _ := strings.Cut(rest, ".")
	db, err1 := strconv.Atoi(number)
	name, err2 := base64.RawURLEncoding.DecodeString(encoded)
	s := subject{db, string(name), class == jobsKind}
	if cmp.Or(err1, err2) != nil || s.id() != id {
		return subject{}, badParameter("id", id)
	}
	return s, nil
}

func badParameter(name, value string) error {
	return fmt.Errorf("%w: %s=%.64q", queue.ErrInvalid, name, value)
}
