package frameworks

import (
	"testing"
	"time"

	"github.com/redis/rueidis"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
)

func TestNode(t *testing.T) {
	t.Parallel()
	dir := testdata(t, "node")
	need(t, "npm ci to be run in "+dir, "npm", "ls", "--prefix", dir)
	for _, client := range []string{"ioredis", "node-redis"} {
		t.Run(client, func(t *testing.T) { newStage(t).run("node", dir+"/"+client+".mjs") })
	}
}

func TestRueidis(t *testing.T) {
	t.Parallel()
	s, ctx := newStage(t), t.Context()
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{s.addr()}})
	expect.Is(t, err, nil)
	defer client.Close()

	expect.Value(t, int64(2))(client.Do(ctx, client.B().Rpush().Key("q").Element("a", "b").Build()).AsInt64())
	expect.Slice(t, "q", "a")(client.Do(ctx, client.B().Blpop().Key("q").Timeout(1).Build()).AsStrSlice())
	pop := rueidis.NewLuaScript(`return redis.call("LPOP", KEYS[1])`)
	expect.Value(t, "b")(pop.Exec(ctx, client, []string{"q"}, nil).ToString())

	// The cache would keep each value for an hour, so only the server can end it.
	// No value is the empty string, which stands for nil.
	awaitCached := func(want string) {
		t.Helper()
		s.await(s.server, "the cache has "+want, func() bool {
			reply := client.DoCache(ctx, client.B().Get().Key("k").Cache(), time.Hour)
			got, _ := reply.ToString()
			return reply.IsCacheHit() && got == want
		})
	}
	other := redistest.Dial(t, s.addr())
	awaitCached("")
	for _, step := range []struct {
		change []string
		want   string
	}{
		{[]string{"SET", "k", "1"}, "1"},
		{[]string{"INCR", "k"}, "2"},
		{[]string{"DEL", "k"}, ""},
		{[]string{"EVAL", `redis.call("SET", KEYS[1], "3")`, "1", "k"}, "3"},
		{[]string{"PEXPIRE", "k", "50"}, ""},
		{[]string{"SET", "k", "4"}, "4"},
		{[]string{"FLUSHALL"}, ""},
	} {
		other.Do(step.change...)
		awaitCached(step.want)
	}

	s.crash()
	other = redistest.Dial(t, s.addr())
	for _, value := range []string{"5", "6"} {
		other.Do("SET", "k", value)
		awaitCached(value)
	}
}
