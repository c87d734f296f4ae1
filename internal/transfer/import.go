package transfer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// maxWords is the most that one command adds.
const maxWords = 1 << 16

// A Policy says what becomes of a key that exists.
type Policy uint8

// The policies.
const (
	Keep Policy = iota
	Replace
	Append
)

// An Import makes keys of lines.
//
// Unless it appends, it builds each key under another name, and renames it once it is
// whole. So no consumer sees part of a key, and a failure leaves no part behind that a
// second attempt would take for the whole.
type Import struct {
	To       Databases
	DB       int // or Unnamed, to let the lines choose
	Existing Policy
	Progress

	// Kept has the keys that were left as they were.
	Kept Omitted

	parser    parser
	sender    sender
	stages    stages
	current   entry
	jobQueues map[jobQueue]bool // whether each is being imported
}

// An entry is a key on its way in.
type entry struct {
	line       // the latest
	number int // of that line
	target string
	skip   bool
	joined bool // it is added to a key that exists, and has a deadline of its own or none
}

type jobQueue struct {
	db   int
	name string
}

func atLine(number int, err error) error { return fmt.Errorf("stopped at line %d: %w", number, err) }

// Add takes the line with the given number. It may be imported later, so an error may
// be about an earlier line.
func (im *Import) Add(ctx context.Context, number int, text string) error {
	l, err := im.parser.parse(text)
	if err == nil {
		err = im.place(&l)
	}
	if err != nil {
		return atLine(number, err)
	}
	for more, words := l.more, l.words; len(words) > 0; words = words[len(l.words):] {
		l.words, l.more = words[:min(len(words), maxWords)], more || len(words) > maxWords
		if err := im.add(ctx, number, l); err != nil {
			return err
		}
	}
	return nil
}

// place settles a line's database, and checks that the line may come next.
func (im *Import) place(l *line) error {
	if l.db == Unnamed {
		l.db = max(im.DB, 0)
	}
	switch last := &im.current; {
	case im.DB != Unnamed && l.db != im.DB:
		return fmt.Errorf("it is for database %d, but the import is into database %d alone", l.db, im.DB)
	case last.more && (l.db != last.db || l.key != last.key || l.kind != last.kind):
		return fmt.Errorf("line %d says that more of %.64q follows, but this is another key", last.number, last.key)
	}
	return nil
}

func (im *Import) add(ctx context.Context, number int, l line) error {
	e, s := &im.current, &im.sender
	continued := e.more
	if continued {
		l.deadline = cmp.Or(l.deadline, e.deadline)
		e.line, e.number = l, number
	} else if err := im.begin(ctx, number, l); err != nil {
		return err
	}
	if e.skip {
		return nil
	}

	args := append(make([]any, 0, 2+len(l.words)), l.kind.add, e.target)
	for i := range l.words {
		args = append(args, &l.words[i]) // a pointer needs no allocation
		s.bytes += len(l.words[i])
	}
	s.queue(ctx, number, nil, args...)
	im.Elements.Add(int64(len(l.words) / l.kind.shape.width()))
	if !l.more {
		// One part that failed among others would leave a key to rename.
		if continued {
			if err := s.drain(ctx); err != nil {
				return err
			}
		}
		im.end(ctx)
	}
	return s.sendIfFull(ctx)
}

func (im *Import) begin(ctx context.Context, number int, l line) error {
	db, err := im.To(ctx, l.db)
	if err != nil {
		return atLine(number, fmt.Errorf("database %d: %w", l.db, err))
	}
	if err := im.sender.use(ctx, db.Client()); err != nil {
		return err
	}
	wanted, err := im.wanted(ctx, l)
	if err != nil {
		return atLine(number, err)
	}
	im.current = entry{line: l, number: number, target: l.key, skip: !wanted}
	switch {
	case !wanted:
		im.keep(number, l.key)
	case im.Existing == Append:
		return im.beginAppend(ctx)
	default:
		return im.beginStaged(ctx)
	}
	return nil
}

// beginStaged makes sure at the first key that a stage can be cleared. Keys share one, so
// what a refused DEL left there would end up in the next.
func (im *Import) beginStaged(ctx context.Context) error {
	e, first := &im.current, im.stages.name == ""
	stage := im.stages.nameFor(im.sender.client, e.key)
	if first {
		if err := im.sender.client.Del(ctx, stage).Err(); err != nil {
			return atLine(e.number, fmt.Errorf("cannot use the temporary key %q: %w", stage, err))
		}
	}
	e.target = stage
	return nil
}

// beginAppend sees to it that a line's deadline does not take with it what a key has already.
func (im *Import) beginAppend(ctx context.Context) error {
	e := &im.current
	e.skip = e.deadline != 0 && e.deadline <= time.Now().UnixMilli()
	if e.skip || e.kind.shape == single || e.deadline == 0 && !e.more {
		return nil
	}
	im.sender.queue(ctx, e.number, func(reply any, err error) error {
		e.joined = reply == int64(1)
		return err
	}, "exists", e.key)
	return im.sender.drain(ctx)
}

func (im *Import) keep(number int, key string) { im.Kept.add("%.64q (line %d)", key, number) }

// wanted reports false for a key that is already known to stay as it is.
func (im *Import) wanted(ctx context.Context, l line) (bool, error) {
	name, isJobs := layout.QueueOf(l.key)
	if !isJobs {
		if !l.more || im.Existing != Keep {
			return true, nil
		}
		n, err := im.sender.client.Exists(ctx, l.key).Result()
		return n == 0, err
	}
	// The keys of a job queue refer to each other, so they come all or none.
	q := jobQueue{l.db, name}
	wanted, known := im.jobQueues[q]
	if known {
		return wanted, nil
	}
	wanted, err := im.makeWay(ctx, q)
	if im.jobQueues == nil {
		im.jobQueues = map[jobQueue]bool{}
	}
	im.jobQueues[q] = wanted
	return wanted, err
}

// makeWay reports whether a job queue may be imported, and deletes one that it replaces.
func (im *Import) makeWay(ctx context.Context, q jobQueue) (bool, error) {
	db, err := im.To(ctx, q.db)
	if err != nil {
		return false, err
	}
	n, err := db.Client().Exists(ctx, layout.For(q.name).ID).Result()
	switch {
	case err != nil, n == 0, im.Existing == Keep:
		return n == 0, err
	case im.Existing == Append:
		return false, fmt.Errorf("the job queue %.64q exists, and cannot be appended to: the IDs would clash", q.name)
	}
	_, err = queue.NewJobs(db, q.name).Delete(ctx)
	return true, err
}

// end gives the current key its deadline and its name.
func (im *Import) end(ctx context.Context) {
	e, s := im.current, &im.sender
	if e.deadline != 0 && !e.joined {
		s.queue(ctx, e.number, nil, "pexpireat", e.target, e.deadline)
	}
	if im.Existing == Append {
		im.Keys.Add(1)
		return
	}
	number, key, mortal := e.number, e.key, e.deadline != 0
	named := func(reply any, err error) error {
		switch {
		case mortal && redis.HasErrorPrefix(err, "no such key"):
			return nil // its deadline has passed
		case reply == int64(0):
			im.keep(number, key)
		case err == nil:
			im.Keys.Add(1)
		}
		return err
	}
	if im.Existing == Replace {
		s.queue(ctx, number, named, "rename", e.target, key)
	} else {
		s.queue(ctx, number, named, "renamenx", e.target, key)
	}
	s.queue(ctx, number, nil, "del", e.target)
}

// Close imports the keys that are complete, and drops one that is not. stop is why the
// lines ended, or nil at the end of the input. Close returns the error about the
// earliest line.
func (im *Import) Close(ctx context.Context, stop error) error {
	ctx, e := context.WithoutCancel(ctx), &im.current
	err := cmp.Or(im.sender.drain(ctx), stop)
	if err == nil && e.more {
		err = atLine(e.number, fmt.Errorf("the input ends there, in the middle of %.64q", e.key))
	}
	if err != nil && e.target != e.key {
		if im.sender.client.Del(ctx, e.target).Err() != nil {
			err = fmt.Errorf("%w; the key %q may be left over", err, e.target)
		}
	}
	return err
}
