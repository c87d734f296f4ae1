package persist

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/queue"
)

var writeSample = flag.Bool("write-sample", false, "write testdata/format-1 afresh, which a release must never need")

// makeSample does every kind of effect to keys that start with prefix, with values
// both short and long enough to be stored apart from their headers.
func makeSample(t *testing.T, db *engine.DB, prefix string) {
	for name, size := range map[string]int{prefix + "-short-": 8, prefix + "-long-": 1500} {
		a, b, c, d := numbered(1, size), numbered(2, size), numbered(3, size), numbered(4, size)
		update(t, db, func(tx *engine.Tx) error {
			return cmp.Or(
				second(tx.RPush(name+"old", "x", a, "x", b, "x")), second(tx.LPush(name+"old", "x")),
				second(tx.LPop(name+"old")), second(tx.RPop(name+"old")), tx.LSet(name+"old", 0, c),
				second(tx.LRem(name+"old", "x", 0)), second(tx.LInsert(name+"old", queue.Back, a, "\x00\xff")),
				tx.Rename(name+"old", name+"list"), second(tx.CopyTo(name+"list", 15, name+"copy", false)),
				second(tx.ExpireAt(name+"list", time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC))),

				second(tx.ZAdd(name+"zset", queue.Item{Value: a, Score: -1.5}, queue.Item{Value: b, Score: 2}, queue.Item{Value: c})),
				second(tx.ZAdd(name+"zset", queue.Item{Value: "x"}, queue.Item{Value: "y", Score: -9})),
				second(tx.ZRem(name+"zset", "x")), second(tx.ZPop(queue.Source{Key: name + "zset"})),

				tx.Set(name+"string", a+b), second(tx.Append(name+"string", c+d)),
				second(tx.HSet(name+"hash", engine.Field{Name: a, Value: b}, engine.Field{Name: c, Value: d}, engine.Field{Name: "x"})),
				second(tx.HDel(name+"hash", "x")), second(tx.SAdd(name+"set", a, b, c)),
				tx.Set(name+"gone", ""), second(tx.Del(name+"gone")),
			)
		})
	}
}

// contents returns all that db holds, in an order that does not depend on its past.
func contents(t *testing.T, db *engine.DB) (all []any) {
	update(t, db, func(tx *engine.Tx) error {
		for index := range engine.Databases {
			check(t, tx.Select(index))
			keys, _, err := tx.Scan(0, 1000)
			check(t, err)
			slices.SortFunc(keys, func(a, b engine.KeyInfo) int { return cmp.Compare(a.Name, b.Name) })
			for _, key := range keys {
				// Each of these is empty for a key of another kind.
				elements, _ := tx.LRange(key.Name, 0, -1)
				items, _ := tx.ZRange(key.Name, engine.Ranks(0, -1))
				text, _, _ := tx.Get(key.Name)
				fields, _ := tx.HGetAll(key.Name)
				members, _ := tx.SMembers(key.Name)
				all = append(all, index, key.Name, key.Kind, key.Deadline.UnixMilli(), elements, items, text, fields, members)
			}
		}
		return nil
	})
	return all
}

// TestStoredSample opens a directory that was written by the first version of the
// format, with some keys in a checkpoint and others only in the journal.
func TestStoredSample(t *testing.T) {
	sample, dir := filepath.Join("testdata", "format-1"), t.TempDir()
	if *writeSample {
		dir := t.TempDir()
		db := mustOpen(t, dir)
		makeSample(t, db, "checkpoint")
		check(t, db.Close())
		makeSample(t, mustOpen(t, dir), "journal")
		check(t, cmp.Or(os.RemoveAll(sample), os.CopyFS(sample, os.DirFS(dir)), os.Remove(filepath.Join(sample, ballastName))))
		journal := filepath.Join(sample, journalName(firstJournal+1))
		data, err := os.ReadFile(journal)
		check(t, err)
		at, err := readRecords(firstJournal+1, data, func([]byte) error { return nil })
		check(t, cmp.Or(err, os.Truncate(journal, int64(at.end)+100))) // without most of the padding
	}
	want := engine.New()
	makeSample(t, want, "checkpoint")
	makeSample(t, want, "journal")

	check(t, os.CopyFS(dir, os.DirFS(sample)))
	for range 2 {
		db := mustOpen(t, dir, MustExist())
		expect.Equal(t, contents(t, db), contents(t, want))
		check(t, db.Close())
	}
}
