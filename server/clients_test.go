package server_test

import (
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
)

func TestGoRedis(t *testing.T) {
	s, ctx := serve(t), t.Context()
	for _, options := range []*redis.Options{{Addr: s.addr}, {Dialer: s.Dial}} {
		client := redis.NewClient(options)
		defer client.Close()
		expect.Value(t, int64(2))(client.RPush(ctx, "q", "a", "b").Result())
		expect.Slice(t, "q", "a")(client.BLPop(ctx, time.Second, "q").Result())
		expect.Is(t, client.Watch(ctx, func(tx *redis.Tx) error {
			_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Del(ctx, "q").Err() })
			return err
		}, "q"), nil)
		expect.Is(t, client.LPop(ctx, "q").Err(), redis.Nil)
		expect.Equal(t, client.Command(ctx).Val()["blpop"].LastKeyPos, -2)
		expect.OK(t)(client.ClientInfo(ctx).Result())

		subscription := client.Subscribe(ctx, "c")
		expect.OK(t)(subscription.Receive(ctx))
		expect.OK(t)(client.Publish(ctx, "c", "hello").Result())
		expect.Equal(t, (<-subscription.Channel()).Payload, "hello")
		expect.Is(t, subscription.Close(), nil)
	}
}

// tool runs one of Redis's programs against the server, and checks what it prints.
func (s served) tool(input string, want []string, program string, args ...string) {
	s.t.Helper()
	_, port, _ := net.SplitHostPort(s.addr)
	cmd := exec.CommandContext(s.t.Context(), redistest.Program(s.t, program), append([]string{"-p", port}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	for _, text := range want {
		if err != nil || !strings.Contains(string(output), text) || strings.Contains(string(output), "WARNING") {
			s.t.Fatalf("%s %s: %v: want %q in:\n%s", program, args, err, text, output)
		}
	}
}

func TestRedisTools(t *testing.T) {
	s := serve(t)
	var pipeline strings.Builder
	for i := range 5000 {
		pipeline.WriteString(redistest.Encode("RPUSH", fmt.Sprint("q", i%300), strconv.Itoa(i)))
	}
	s.tool(pipeline.String(), []string{"errors: 0, replies: 5000"}, "redis-cli", "--pipe")
	s.tool("", []string{"q299\n"}, "redis-cli", "--scan", "--pattern", "q29*")
	s.tool("", []string{"300 lists with 5000 items"}, "redis-cli", "--bigkeys")
	s.tool("", []string{"Sampled 300 keys"}, "redis-cli", "--memkeys")
	s.tool("help fq.rpush\nLLEN q0\n", []string{"OVERFLOW n", "17"}, "redis-cli")
	s.tool("", []string{"PING_INLINE", "ZPOPMIN", "LRANGE_100", "MSET"}, "redis-benchmark", "-q", "-n", "200",
		"-t", "ping,set,get,incr,lpush,rpop,sadd,hset,spop,zadd,zpopmin,lrange_100,mset")
}
