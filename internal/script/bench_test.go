package script

import (
	"strconv"
	"strings"
	"testing"
)

// Each is given a list of 10,000 elements, an empty key, and a JSON document of 200 objects.
var benchmarks = []struct{ name, source string }{
	{"capped push", `local n = redis.call('llen', KEYS[2]); if n + #ARGV > tonumber('1000000000') then return 'full' end
		for _, key in ipairs(KEYS) do if key ~= 'long' then n = redis.call('rpush', key, 'element') end end; return n`},
	{"lindex", `local i, v = 0; while i < 200 and v ~= 'none' do v = redis.call('lindex', KEYS[1], i); i = i + 1 end`},
	{"reserve", `local job = cjson.decode([[{"uuid":"0b5e4d0c-7f0e","name":"App\\Jobs\\Mail","job":"Handler@call","tries":null,"fail":false,` +
		`"backoff":null,"timeout":null,"until":null,"data":{"name":"App\\Jobs\\Mail","command":"O:4:\"Mail\":1:{s:4:\"user\";i:42;}"},"id":"Qm9v","attempts":0}]])
		job.attempts = job.attempts + 1; return {redis.call('zadd', KEYS[2] .. ':reserved', 1, cjson.encode(job))}`},
	{"calls out", `for _, id in ipairs(redis.call('lrange', KEYS[1], 0, 99)) do
		if not redis.call('hget', KEYS[2] .. id, 'group') then redis.call('hset', KEYS[2] .. id, 'state', 'pending', 'since', 1) end end`},
	{"search", `local t = redis.call('lrange', KEYS[1], 0, -1); for i = 1, #t do if t[i] == 'none' then return i end end`},
	{"set", `local seen = {}; for i, v in ipairs(redis.call('lrange', KEYS[1], 0, -1)) do seen[v] = i end`},
	{"decode", `cjson.decode(ARGV[1])`},
	{"encode", `local t = cjson.decode(ARGV[1]); for i = 1, 10 do cjson.encode(t) end`},
	{"append", `local s = ''; for i = 1, 1000 do s = s .. 'abcdefgh' end`},
	{"format", `local t = {}; for i = 1, 2000 do table.insert(t, ('%s-%05d'):format(KEYS[1]:sub(2, 4):upper(), i)) end`},
	{"patterns", `for word in ARGV[1]:gmatch('%a+') do end; ARGV[1]:gsub('%s+', '_')`},
	{"arithmetic", `local n = 0; for i = 1, 50000 do if i % 3 == 0 then n = n + i * 2 else n = n - 1 end end`},
	{"recursion", `local function f(n) if n < 2 then return n end; return f(n - 1) + f(n - 2) end; f(20)`},
	{"sort", `local t = {}; for i = 1, 2000 do t[i] = {p = i * 7919 % 1009} end; table.sort(t, function(a, b) return a.p < b.p end)`},
}

func BenchmarkScripts(b *testing.B) {
	send := ours(b, false, TimeLimit)
	for i := range 10000 {
		send("RPUSH", "long", "member-"+strconv.Itoa(i))
	}
	document := "[" + strings.Repeat(`{"id": 17, "name": "a user", "tags": ["a", "b"], "score": 25.5, "ok": true}, `, 199) + "{}]"
	for _, script := range benchmarks {
		send("SCRIPT", "LOAD", script.source)
		digest := digestOf(script.source)
		words := []string{"EVALSHA", string(digest[:]), "2", "long", "empty", document}
		b.Run(script.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if reply := send(words...); reply[0] == '-' {
					b.Fatal(reply)
				}
			}
		})
	}
}
