package layout

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/fastrq/fastrq-embedded/queue"
)

// Encode returns the record of a job: seven numbers, each followed by a space, and
// then three strings, of which the last two numbers measure the first two.
//
//	ID PRIORITY ATTEMPT MAX-ATTEMPTS SINCE KEY-SIZE ERROR-SIZE KeyErrorBody
func Encode(job *queue.Job) string {
	head := make([]byte, 0, 96)
	for _, n := range [...]int64{
		job.ID, int64(job.Priority), int64(job.Attempt), int64(job.MaxAttempts),
		job.Since.UnixMilli(), int64(len(job.Key)), int64(len(job.LastError)),
	} {
		head = append(strconv.AppendInt(head, n, 10), ' ')
	}
	return string(head) + job.Key + job.LastError + job.Body
}

// Decode is the inverse of Encode. The job's strings are parts of record.
func Decode(record string) (queue.Job, error) {
	var n [7]int64
	rest := record
	for i := range n {
		field, after, found := strings.Cut(rest, " ")
		value, err := strconv.ParseInt(field, 10, 64)
		if !found || err != nil || value < 0 && i != 1 {
			return queue.Job{}, malformed(record)
		}
		n[i], rest = value, after
	}
	keySize, errorSize := n[5], n[6]
	if errorSize > int64(len(rest))-keySize {
		return queue.Job{}, malformed(record)
	}
	return queue.Job{
		ID: n[0], Priority: int(n[1]), Attempt: int(n[2]), MaxAttempts: int(n[3]), Since: time.UnixMilli(n[4]),
		Key: rest[:keySize], LastError: rest[keySize:][:errorSize], Body: rest[keySize+errorSize:],
	}, nil
}

func malformed(record string) error {
	return fmt.Errorf("%w: %.64q is not the record of a job", queue.ErrWrongType, record)
}
