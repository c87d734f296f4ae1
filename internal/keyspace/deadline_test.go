package keyspace

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/fastrq/fastrq-embedded/list"
)

// A renewal leaves the key's reminder where it was, and a rollback moves deadlines both ways.
func TestMovedDeadlinesExpireOnTime(t *testing.T) {
	random, now := rand.New(rand.NewPCG(1, 2)), int64(1)
	ks := New(func() int64 { return now })
	want := map[string]int64{}
	for ; now < 2000; now++ {
		ks.Expire(len(want))
		for name, deadline := range want {
			due := deadline != 0 && deadline <= now
			if gone := !ks.databases[0].entries[name].Exists(); gone != due {
				t.Fatalf("at %d, key %s with the deadline %d: gone is %t", now, name, deadline, gone)
			}
			if due {
				delete(want, name)
			} else if next := ks.NextDeadline(); deadline != 0 && (next <= now || next > deadline) {
				t.Fatalf("at %d, the next look is at %d, with key %s due at %d", now, next, name, deadline)
			}
		}

		name, deadline := strconv.Itoa(random.IntN(20)), now+1+random.Int64N(60)
		if random.IntN(10) == 0 {
			deadline = 0
		}
		savepoint := ks.Begin()
		e := ks.Ensure(0, name)
		ks.Push(e, list.Back, "x")
		if ks.SetDeadline(e, deadline); random.IntN(4) == 0 {
			ks.Rollback(savepoint)
		} else {
			ks.Commit()
			want[name] = deadline
		}
		ks.Settle()
	}
}
