package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/fastrq/fastrq-embedded/queue"
)

func errorOf[T any](_ T, err error) error { return err }

// atMemoryLimit returns an engine with a key of each kind, and well over its limit.
func atMemoryLimit(t *testing.T) *DB {
	db := New(MaxMemory(1 << 20))
	t.Cleanup(func() { _ = db.Close() })
	err := db.Update(context.Background(), func(tx *Tx) error {
		return cmp.Or(
			errorOf(tx.RPush("list", "a", "b")), errorOf(tx.ZAdd("zset", queue.Item{Value: "a"})), tx.Set("string", "1"),
			errorOf(tx.HSet("hash", Field{"a", "1"})), errorOf(tx.SAdd("set", "a")),
			errorOf(tx.RPush("large", strings.Repeat("x", 2<<20))),
		)
	})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestWhatCountsAsGrowth(t *testing.T) {
	long, from, to := strings.Repeat("x", 100), queue.Source{Key: "list"}, queue.Target{Key: "new"}
	push := func(tx *Tx) error { return errorOf(tx.RPush("new", "x")) }
	refused := map[string]func(*Tx) error{
		"push":          push,
		"insert":        func(tx *Tx) error { return errorOf(tx.LInsert("list", queue.Back, "a", "x")) },
		"lset":          func(tx *Tx) error { return tx.LSet("list", 0, long) },
		"new member":    func(tx *Tx) error { return errorOf(tx.ZAdd("zset", queue.Item{Value: "a"}, queue.Item{Value: "b"})) },
		"zpush":         func(tx *Tx) error { return errorOf(tx.ZPush(to, queue.Always, queue.Item{})) },
		"zincrby":       func(tx *Tx) error { return errorOf(tx.ZIncrBy("zset", "b", 1)) },
		"zstore":        func(tx *Tx) error { return errorOf(tx.ZStore("new", []queue.Item{{}})) },
		"new string":    func(tx *Tx) error { return tx.Set("new", "") },
		"longer string": func(tx *Tx) error { return tx.Set("string", long) },
		"append":        func(tx *Tx) error { return errorOf(tx.Append("string", "x")) },
		"counter":       func(tx *Tx) error { return errorOf(tx.IncrBy("string", 1)) },
		"field counter": func(tx *Tx) error { return errorOf(tx.HIncrBy("hash", "a", 1)) },
		"new field":     func(tx *Tx) error { return errorOf(tx.HSet("hash", Field{"b", ""})) },
		"sadd":          func(tx *Tx) error { return errorOf(tx.SAdd("set", "b")) },
		"copy":          func(tx *Tx) error { return errorOf(tx.Copy("list", "new", false)) },
		"after a write": func(tx *Tx) error { return cmp.Or(tx.Set("string", "2"), push(tx)) },
	}
	allowed := map[string]func(*Tx) error{
		"pop":          func(tx *Tx) error { return errorOf(tx.Pop(from)) },
		"move":         func(tx *Tx) error { return errorOf(tx.Move(from, to)) },
		"zmove":        func(tx *Tx) error { return errorOf(tx.ZMove(queue.Source{Key: "zset"}, to)) },
		"smove":        func(tx *Tx) error { return errorOf(tx.SMove("set", "new", "a")) },
		"rename":       func(tx *Tx) error { return tx.Rename("list", "new") },
		"new score":    func(tx *Tx) error { return errorOf(tx.ZAdd("zset", queue.Item{Value: "a", Score: 9})) },
		"renew string": func(tx *Tx) error { return tx.Set("string", "token") },
		"renew field":  func(tx *Tx) error { return errorOf(tx.HSet("hash", Field{"a", "active"})) },
		"after a pop":  func(tx *Tx) error { return cmp.Or(errorOf(tx.Pop(from)), push(tx)) },
		"with room":    func(tx *Tx) error { return cmp.Or(errorOf(tx.Del("large")), push(tx)) },
		"rearranging":  func(tx *Tx) error { return tx.rearranging(func() error { return push(tx) }) },
	}
	for want, cases := range map[error]map[string]func(*Tx) error{queue.ErrMemoryLimit: refused, nil: allowed} {
		for name, fn := range cases {
			if err := atMemoryLimit(t).Update(context.Background(), fn); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", name, err, want)
			}
		}
	}
}

func TestStepWithoutRollbackIsNotLeftHalfDone(t *testing.T) {
	var first, second, next error
	err := New(MaxMemory(100)).Turn(func(turn *Turn) {
		_, first = turn.RPush("a", strings.Repeat("x", 200))
		_, second = turn.RPush("b", "x")
		turn.Step()
		_, next = turn.RPush("b", "x")
	})
	if err := cmp.Or(err, first, second); err != nil || !errors.Is(next, queue.ErrMemoryLimit) {
		t.Errorf("the step got %v, and the next %v", err, next)
	}
}

func TestPushesResumeBelowTheMemoryLimit(t *testing.T) {
	ctx, value := context.Background(), strings.Repeat("x", 1000)
	q := queue.New(New(MaxMemory(1<<20)), "q")
	for range 2 {
		var err error
		for n := 0; err == nil && n < 2000; n++ {
			_, err = q.Push(ctx, value)
		}
		if n, _ := q.Len(ctx); !errors.Is(err, queue.ErrMemoryLimit) || n < 1000 || n > 1050 {
			t.Fatalf("got %v at a length of %d", err, n)
		}
		if _, err := q.PopN(ctx, 100); err != nil {
			t.Fatal(err)
		}
	}
}
