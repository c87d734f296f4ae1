package transfer

import (
	"context"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/number"
)

// A kind is a type of key.
type kind struct {
	name        string // as TYPE has it
	field       string // of the JSON object, with the contents
	shape       shape
	length, add string // commands
	// whole asks for all of a key. The result may be called once the reply is in.
	whole func(ctx context.Context, c redis.Cmdable, key string) func() ([]string, error)
	// page reads about n elements from a cursor on. The first and last cursors are zero.
	page func(ctx context.Context, c redis.Cmdable, key string, cursor uint64, n int64) ([]string, uint64, error)
}

// A shape is how contents are laid out in JSON.
type shape uint8

const (
	single shape = iota // text
	values              // [text, ...]
	pairs               // [[text, text], ...]
	scored              // [[text, score], ...]
)

// width returns the number of words in an element.
func (s shape) width() int {
	if s == pairs || s == scored {
		return 2
	}
	return 1
}

var kinds = []*kind{
	{"list", "elements", values, "llen", "rpush", wholeList, listPage},
	{"zset", "items", scored, "zcard", "zadd", wholeSortedSet, sortedSetPage},
	{"string", "value", single, "strlen", "set", wholeString, nil},
	{"hash", "fields", pairs, "hlen", "hset", wholeHash, hashPage},
	{"set", "members", values, "scard", "sadd", wholeSet, setPage},
}

// kindNamed returns nil for a type that this project lacks.
func kindNamed(name string) *kind {
	return kindWhere(func(k *kind) bool { return k.name == name })
}

func kindWhere(holds func(*kind) bool) *kind {
	if i := slices.IndexFunc(kinds, holds); i >= 0 {
		return kinds[i]
	}
	return nil
}

func wholeList(ctx context.Context, c redis.Cmdable, key string) func() ([]string, error) {
	return c.LRange(ctx, key, 0, -1).Result
}

func wholeSet(ctx context.Context, c redis.Cmdable, key string) func() ([]string, error) {
	return c.SMembers(ctx, key).Result
}

func wholeSortedSet(ctx context.Context, c redis.Cmdable, key string) func() ([]string, error) {
	cmd := c.ZRangeWithScores(ctx, key, 0, -1)
	return func() ([]string, error) { return scoredWords(cmd.Val()), cmd.Err() }
}

func wholeString(ctx context.Context, c redis.Cmdable, key string) func() ([]string, error) {
	cmd := c.Get(ctx, key)
	return func() ([]string, error) { return []string{cmd.Val()}, cmd.Err() }
}

func wholeHash(ctx context.Context, c redis.Cmdable, key string) func() ([]string, error) {
	cmd := c.HGetAll(ctx, key)
	return func() (words []string, err error) {
		for _, name := range slices.Sorted(maps.Keys(cmd.Val())) {
			words = append(words, name, cmd.Val()[name])
		}
		return words, cmd.Err()
	}
}

func listPage(ctx context.Context, c redis.Cmdable, key string, cursor uint64, n int64) ([]string, uint64, error) {
	words, err := c.LRange(ctx, key, int64(cursor), int64(cursor)+n-1).Result()
	return words, nextIndex(cursor, n, len(words)), err
}

func sortedSetPage(ctx context.Context, c redis.Cmdable, key string, cursor uint64, n int64) ([]string, uint64, error) {
	items, err := c.ZRangeWithScores(ctx, key, int64(cursor), int64(cursor)+n-1).Result()
	return scoredWords(items), nextIndex(cursor, n, len(items)), err
}

func hashPage(ctx context.Context, c redis.Cmdable, key string, cursor uint64, n int64) ([]string, uint64, error) {
	return c.HScan(ctx, key, cursor, "", n).Result()
}

func setPage(ctx context.Context, c redis.Cmdable, key string, cursor uint64, n int64) ([]string, uint64, error) {
	return c.SScan(ctx, key, cursor, "", n).Result()
}

func nextIndex(index uint64, wanted int64, got int) uint64 {
	if int64(got) < wanted {
		return 0
	}
	return index + uint64(got)
}

func scoredWords(items []redis.Z) []string {
	words := make([]string, 0, 2*len(items))
	var buf []byte
	for _, item := range items {
		member, _ := item.Member.(string)
		buf = number.AppendFloat(buf[:0], item.Score)
		words = append(words, string(buf), member)
	}
	return words
}
