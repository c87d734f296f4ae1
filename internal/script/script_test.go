package script

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

func want(t *testing.T, got, prefix string) {
	t.Helper()
	if !strings.HasPrefix(got, prefix) {
		t.Errorf("got %.200q, want %q", got, prefix)
	}
}

func TestStoppedScriptIsUndone(t *testing.T) {
	const writes = `redis.call('lpop', 'list'); redis.call('rpush', 'list', 'c'); redis.call('zadd', 'new', 1, 'a'); `
	const memory = "-ERR script stopped: it needed more than 256 MiB of memory, and its writes were undone."
	for _, c := range []struct {
		limit       time.Duration
		rest, reply string
	}{
		{50 * time.Millisecond, `while true do end`, "-ERR script stopped: it ran for more than 50ms, and its writes were undone."},
		{time.Minute, `local s = 'x'; while true do s = s .. s end`, memory},
		{time.Minute, `local s = ('x'):rep(1e6); while true do redis.pcall('lpush', 'new', s) end`, memory},
		{time.Minute, `for i = 1, 40 do redis.call('setrange', i, 1e7, 'x') end`, memory},
		{time.Minute, `redis.call('set', 's', ('x'):rep(1e7)); for i = 1, 40 do redis.call('setrange', 's', 0, i) end`, memory},
		{time.Minute, `redis.call('zadd', 'new', 1, ('x'):rep(1e7)); for i = 1, 40 do redis.call('copy', 'new', i) end`, memory},
		{time.Minute, `local t = ('x'):rep(1e6); for i = 1, 60 do t = {t, t} end; return t`, memory},
	} {
		send := ours(t, false, c.limit)
		send("RPUSH", "list", "a", "b")
		want(t, send("EVAL", writes+c.rest, "0"), c.reply)
		want(t, send("EVAL", "return {redis.call('exists', 'new'), unpack(redis.call('lrange', 'list', 0, -1))}", "0"),
			"*3\r\n:0\r\n$1\r\na\r\n$1\r\nb\r\n")
	}
}

func TestCyclicReplyEnds(t *testing.T) {
	got := ours(t, false, TimeLimit)("EVAL", "local t = {}; t[1] = t; return t", "0")
	want(t, got, strings.Repeat("*1\r\n", maxReplyDepth)+"-ERR reached lua stack limit\r\n")
}

func TestSourceAsSaved(t *testing.T) {
	send := ours(t, false, TimeLimit)
	want(t, send("EVAL_RO", "\uFEFF#!lua flags=no-writes\r\n\r\nreturn 1\r\n", "0"), ":1\r\n")
	want(t, send("SCRIPT", "LOAD", "#!lua\r\nreturn +"), "-ERR Error compiling script (new function): user_script:2: ")
}

func TestCacheIsBounded(t *testing.T) {
	var r runner
	c := &r.cache
	add := func(n int, loaded bool) string {
		s, err := r.bySource("return " + strconv.Itoa(n) + ",{" + strings.Repeat("function() end,", 1000) + "}")
		if err != nil || c.size > CacheSize {
			t.Fatalf("%d bytes, %v", c.size, err)
		}
		if loaded {
			c.favor(s)
		}
		return s.digest
	}
	loaded, used, unused := add(-1, true), add(-2, false), add(-3, false)
	fits := 3 * CacheSize / c.size
	for n := range fits {
		if add(n, false); c.find(used) == nil {
			t.Fatal("a script in use was evicted")
		}
	}
	if c.find(unused) != nil || c.byDigest[loaded] == nil {
		t.Error("the unused script from EVAL should go, and the loaded one stay")
	}
	for n := range fits + 1 {
		add(n, true)
	}
	if c.find(loaded) != nil {
		t.Error("loaded scripts should make room for each other")
	}
}

func FuzzEval(f *testing.F) {
	f.Add("#!lua flags=no-writes,allow-oom\nreturn {redis.pcall('lpop', KEYS[1]), {map = {1}}, {double = 1}}")
	f.Add("redis.setresp(3); return {redis.call('zadd', KEYS[1], 1, ARGV[1]), {verbatim_string = {format = '', string = ''}}}")
	send := ours(f, true, 50*time.Millisecond)
	f.Fuzz(func(t *testing.T, source string) {
		if reply := send("EVAL", source, "1", "key", "arg"); !strings.HasSuffix(reply, "\r\n") || strings.HasPrefix(reply, "-ERR script stopped: internal") {
			t.Errorf("got %q", reply)
		}
	})
}
