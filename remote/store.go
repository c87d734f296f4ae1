package remote

import (
	"cmp"
	"context"
	"math"
	"strconv"

	"github.com/fastrq/fastrq-embedded/queue"
)

// Lists is part of [queue.Backend].
func (db *DB) Lists() queue.ListStore { return &listStore{store[string]{db, &lists}} }

// SortedSets is part of [queue.Backend].
func (db *DB) SortedSets() queue.SortedSetStore {
	return &sortedSetStore{store[queue.Item]{db, &sortedSets}}
}

// A kind says how keys with elements of type T are worked on. Its pairs of commands
// are indexed by queue.End.
type kind[T any] struct {
	name               any // as TYPE and queue.lua have it
	length             any
	push, pop, popWait [2]any
	validate           func(...T) error
	encode             func(args []any, element T) []any
	read               func(*reader) T
}

var lists = kind[string]{
	"list", "llen", [2]any{"fq.lpush", "fq.rpush"}, [2]any{"lpop", "rpop"}, [2]any{"blpop", "brpop"},
	queue.ValidateValues,
	func(args []any, value string) []any { return append(args, value) },
	(*reader).string,
}

var sortedSets = kind[queue.Item]{
	"zset", "zcard", [2]any{"fq.zadd", "fq.zadd"}, [2]any{"zpopmin", "zpopmax"}, [2]any{"bzpopmin", "bzpopmax"},
	queue.ValidateItems,
	func(args []any, item queue.Item) []any { return append(args, formatScore(item.Score), item.Value) },
	(*reader).item,
}

var (
	plainPush  = [2]any{queue.Front: "lpush", queue.Back: "rpush"}
	sides      = [2]any{queue.Front: "left", queue.Back: "right"}
	conditions = [...]any{queue.Absent: "absent", queue.KeyExists: "xx", queue.KeyMissing: "nx"}
	policies   = [...]any{queue.Unbounded: "none", queue.Refuse: "cap", queue.Evict: "overflow"}
)

func formatScore(score float64) string {
	if score == 0 {
		return "0" // -0 equals 0, and must not be told apart
	}
	return strconv.FormatFloat(score, 'g', -1, 64)
}

// bounded brings an index or a count to where Redis can negate it and Lua can add to
// it. No key is that long.
func bounded(n int) int64 { return max(-1<<52, min(int64(n), 1<<52)) }

// store has what the two kinds of queue.Store share. The waiting forms are in wait.go.
type store[T any] struct {
	db *DB
	*kind[T]
}

func (s *store[T]) Push(ctx context.Context, p *queue.Push[T]) error {
	if err := cmp.Or(s.validate(p.Values...), p.To.Validate(), p.Cond.Validate()); err != nil {
		return err
	}
	if p.Wait && p.To.Limit.Policy == queue.Refuse {
		return s.pushWait(ctx, p)
	}
	return s.pushNow(ctx, p)
}

func (s *store[T]) pushNow(ctx context.Context, p *queue.Push[T]) (err error) {
	if len(p.Values) == 0 && p.To.Limit.Policy != queue.Evict {
		if p.Len, err = s.Len(ctx, p.To.Key); err == nil {
			_, err = p.Cond.Admits(p.Len, 0, p.To.Limit)
		}
		return err
	}
	key := any(p.To.Key)
	command := append(make([]any, 0, 8+len(p.Values)), s.push[p.To.End], key)
	if p.Cond != queue.Always {
		command = append(command, conditions[p.Cond])
	}
	if limit := p.To.Limit; limit.Policy != queue.Unbounded {
		command = append(command, policies[limit.Policy], bounded(limit.Len))
	}
	command = append(command, "items")
	for _, value := range p.Values {
		command = s.encode(command, value)
	}
	var r *reader
	if len(p.Values) == 0 { // the commands want an item, but an Overflow evicts even without
		r = readerOf(s.db.eval(ctx, queueScript, []any{key}, command...))
	} else {
		r = readerOf(s.db.extended(ctx, pushScript, []any{key}, command...))
	}
	p.Len, p.Accepted = r.int(), r.bool()
	p.Evicted, err = all(r, s.read)
	return err
}

func (s *store[T]) Pop(ctx context.Context, from queue.Source) (value T, err error) {
	if err := from.End.Validate(); err != nil {
		return value, err
	}
	return one(readerOf(s.db.write(ctx, s.pop[from.End], from.Key)), s.read)
}

func (s *store[T]) PopN(ctx context.Context, from queue.Source, n int) ([]T, error) {
	if err := cmp.Or(from.End.Validate(), queue.ValidateCount(n)); err != nil {
		return nil, err
	}
	return all(readerOf(s.db.write(ctx, s.pop[from.End], from.Key, bounded(n))), s.read)
}

func (s *store[T]) Move(ctx context.Context, from queue.Source, to queue.Target) (moved queue.Moved[T], err error) {
	if err := cmp.Or(from.End.Validate(), to.Validate()); err != nil {
		return moved, err
	}
	if s.movesPlainly(to) {
		return one(readerOf(s.db.write(ctx, "lmove", from.Key, to.Key, sides[from.End], sides[to.End])), s.moved)
	}
	return one(readerOf(s.db.eval(ctx, queueScript, []any{from.Key, to.Key},
		"move", s.name, sides[from.End], sides[to.End], policies[to.Limit.Policy], bounded(to.Limit.Len))), s.moved)
}

// movesPlainly reports whether LMOVE can do a move.
func (s *store[T]) movesPlainly(to queue.Target) bool {
	return s.name == lists.name && to.Limit.Policy == queue.Unbounded
}

func (s *store[T]) moved(r *reader) queue.Moved[T] {
	value := s.read(r)
	evicted, _ := all(r, s.read) // r keeps the error
	return queue.Moved[T]{Value: value, Evicted: evicted}
}

func (s *store[T]) Len(ctx context.Context, key string) (int, error) {
	return integer(s.db.read(ctx, s.length, key))
}

func (s *store[T]) IndexOf(ctx context.Context, key string, values []string) ([]int, error) {
	return all(readerOf(s.db.eval(ctx, queueScript, []any{key}, with(values, "indexof", s.name)...)), (*reader).int)
}

// with returns a command that ends in values.
func with[T any](values []T, head ...any) []any {
	command := append(make([]any, 0, len(head)+len(values)), head...)
	for _, value := range values {
		command = append(command, value)
	}
	return command
}

type listStore struct{ store[string] }

func (s *listStore) Push(ctx context.Context, p *queue.Push[string]) (err error) {
	if p.Cond != queue.Always || p.To.Limit.Policy != queue.Unbounded || len(p.Values) == 0 {
		return s.store.Push(ctx, p)
	}
	if err := cmp.Or(s.validate(p.Values...), p.To.Validate()); err != nil {
		return err
	}
	p.Len, err = integer(s.db.write(ctx, with(p.Values, plainPush[p.To.End], p.To.Key)...))
	p.Accepted = err == nil
	return err
}

func (s *listStore) PushOne(ctx context.Context, to *queue.Target, value string) (int, error) {
	p := queue.Push[string]{To: *to, Values: []string{value}}
	err := s.Push(ctx, &p)
	return p.Len, err
}

func (s *listStore) Range(ctx context.Context, key string, start, stop int) ([]string, error) {
	return all(readerOf(s.db.read(ctx, "lrange", key, bounded(start), bounded(stop))), s.read)
}

func (s *listStore) Trim(ctx context.Context, key string, start, stop int) error {
	_, err := s.db.write(ctx, "ltrim", key, bounded(start), bounded(stop))
	return err
}

func (s *listStore) Remove(ctx context.Context, key, value string, count int) (int, error) {
	return integer(s.db.write(ctx, "lrem", key, bounded(count), value))
}

type sortedSetStore struct{ store[queue.Item] }

func (s *sortedSetStore) Range(ctx context.Context, key string, start, stop int) ([]queue.Item, error) {
	return all(readerOf(s.db.read(ctx, "zrange", key, bounded(start), bounded(stop), "withscores")), s.read)
}

func (s *sortedSetStore) RangeByScore(ctx context.Context, key string, low, high float64) ([]queue.Item, error) {
	if math.IsNaN(low) || math.IsNaN(high) {
		return nil, queue.ErrNaN
	}
	return all(readerOf(s.db.read(ctx, "zrange", key, formatScore(low), formatScore(high), "byscore", "withscores")), s.read)
}

func (s *sortedSetStore) Trim(ctx context.Context, key string, start, stop int) error {
	_, err := s.db.eval(ctx, queueScript, []any{key}, "ztrim", bounded(start), bounded(stop))
	return err
}

func (s *sortedSetStore) Remove(ctx context.Context, key string, values []string) (int, error) {
	if len(values) == 0 {
		_, err := s.Len(ctx, key) // for its errors
		return 0, err
	}
	return integer(s.db.write(ctx, with(values, "zrem", key)...))
}
