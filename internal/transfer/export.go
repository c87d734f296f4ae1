package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/redis/go-redis/v9"
)

const (
	// A key up to this size is read in one command, and so as it was at one moment.
	// Several keys are asked for together up to this size too.
	maxWhole = 4 << 20
	// A larger key is read in pages, which aim for this many bytes.
	pageBytes       = 1 << 20
	maxPageElements = 10_000
)

var errChanged = errors.New("it changed while it was being read: stop its producers and consumers first")

// An Export writes keys as lines.
type Export struct {
	From    Databases
	DB      int // or Unnamed for all of them
	Pattern string
	Progress

	// Foreign has the keys of types that this project lacks.
	Foreign Omitted
	// FieldDeadlines reports that some hashes have deadlines on their fields, which
	// this project lacks too.
	FieldDeadlines bool

	encoder encoder
	source  source
	label   int // the database, as the lines have it
}

// Run writes the keys to out.
func (e *Export) Run(ctx context.Context, out io.Writer) error {
	e.encoder = encoder{out: out}
	numbers, err := e.databases(ctx)
	if err != nil {
		return err
	}
	for _, number := range numbers {
		db, err := e.From(ctx, number)
		if err != nil {
			return err
		}
		if e.source, e.label = newSource(ctx, db), Unnamed; number != max(e.DB, 0) {
			e.label = number
		}
		if err := e.source.scan(ctx, e.Pattern, func(names []string) error { return e.keys(ctx, names) }); err != nil {
			return err
		}
	}
	return e.encoder.flush()
}

// keyspaceLine matches a database in INFO, and Redis's or Valkey's count of hashes with deadlines inside.
var keyspaceLine = regexp.MustCompile(`(?m)^db(\d+):(?:.*(subexpiry|keys_with_volatile_items)=[1-9])?`)

// databases returns the numbers of those to export.
func (e *Export) databases(ctx context.Context) ([]int, error) {
	numbers := []int{max(e.DB, 0)}
	db, err := e.From(ctx, numbers[0])
	if err != nil {
		return nil, err
	}
	info, err := db.Client().Info(ctx, "keyspace").Result()
	if err != nil && e.DB == Unnamed {
		return nil, fmt.Errorf("cannot tell which databases have keys, so name one: %w", err)
	}
	for _, match := range keyspaceLine.FindAllStringSubmatch(info, -1) {
		number, _ := strconv.Atoi(match[1])
		if e.DB == Unnamed && number != 0 {
			numbers = append(numbers, number)
		}
		if e.DB == Unnamed || e.DB == number {
			e.FieldDeadlines = e.FieldDeadlines || match[2] != ""
		}
	}
	return numbers, nil
}

func (e *Export) keys(ctx context.Context, names []string) error {
	pipe := e.source.Client().Pipeline()
	types := each(names, func(name string) *redis.StatusCmd { return pipe.Type(ctx, name) })
	sizes := each(names, func(name string) *redis.IntCmd { return pipe.MemoryUsage(ctx, name) })
	if err := exec(ctx, pipe); err != nil {
		return err
	}
	var small []line
	var total int64
	for i, name := range names {
		head, size, err := line{db: e.label, key: name, kind: kindNamed(types[i].Val())}, sizes[i].Val(), types[i].Err()
		if sizes[i].Err() != nil { // some hosts forbid the command
			size = maxWhole + 1
		}
		switch {
		case err != nil, types[i].Val() == noType:
		case head.kind == nil:
			e.Foreign.add("the %s %.64q", types[i].Val(), name)
		case size > maxWhole && head.kind.page != nil:
			err = e.large(ctx, head, size)
		default:
			small, total = append(small, head), total+size
		}
		if err != nil {
			return atKey(name, err)
		}
		if total >= maxWhole {
			if err := e.small(ctx, small); err != nil {
				return err
			}
			small, total = nil, 0
		}
	}
	return e.small(ctx, small)
}

// exec runs a pipeline. It leaves error replies for the caller to find in the commands.
func exec(ctx context.Context, pipe redis.Pipeliner) error {
	_, err := pipe.Exec(ctx)
	if _, refused := errors.AsType[redis.Error](err); refused {
		return nil
	}
	return err
}

func atKey(key string, err error) error { return fmt.Errorf("key %.64q: %w", key, err) }

func (e *Export) small(ctx context.Context, heads []line) error {
	pipe := e.source.Client().Pipeline()
	contents, deadlines := make([]func() ([]string, error), len(heads)), make([]deadline, len(heads))
	for i, head := range heads {
		contents[i], deadlines[i] = head.kind.whole(ctx, pipe, head.key), e.source.deadline(ctx, pipe, head.key)
	}
	if err := exec(ctx, pipe); err != nil {
		return err
	}
	for i, head := range heads {
		words, err := contents[i]()
		at, exists := deadlines[i].result()
		switch err := cmp.Or(err, deadlines[i].Err()); {
		case errors.Is(err, redis.Nil), err == nil && (!exists || len(words) == 0):
			continue // it is gone
		case err != nil:
			return atKey(head.key, err)
		}
		head.deadline = at
		e.encoder.begin(head)
		if err := cmp.Or(e.add(words), e.end()); err != nil {
			return err
		}
	}
	return nil
}

// large reads a key in pages. A pop between two would shift a list, and so hide
// elements that never left it. WATCH tells whether anything like that has happened.
func (e *Export) large(ctx context.Context, head line, size int64) error {
	return e.source.Client().Watch(ctx, func(tx *redis.Tx) error {
		pipe := tx.Pipeline()
		length, deadline := pipe.Do(ctx, head.kind.length, head.key), e.source.deadline(ctx, pipe, head.key)
		_, err := pipe.Exec(ctx)
		n, _ := length.Int64()
		if err != nil || n == 0 {
			return err
		}
		head.deadline, _ = deadline.result()
		e.encoder.begin(head)
		n = min(max(n*pageBytes/size, 1), maxPageElements)
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			var words []string
			if words, cursor, err = head.kind.page(ctx, tx, head.key, cursor, n); err != nil {
				return err
			}
			if err := e.add(words); err != nil {
				return err
			}
		}
		_, err = tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Exists(ctx, head.key).Err() })
		if errors.Is(err, redis.TxFailedErr) {
			return errChanged
		} else if err != nil {
			return err
		}
		return e.end()
	}, head.key)
}

func (e *Export) add(words []string) error {
	e.Elements.Add(int64(len(words) / e.encoder.head.kind.shape.width()))
	return e.encoder.add(words)
}

func (e *Export) end() error {
	e.Keys.Add(1)
	return e.encoder.end()
}
