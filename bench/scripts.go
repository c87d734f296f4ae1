package bench

import (
	"strings"

	"github.com/redis/go-redis/v9"
)

// script is a step that calls a Lua script on $key.
func script(source, arguments string, want reply) step {
	return step{command: "EVALSHA " + redis.NewScript(source).Hash() + " 1 $key " + arguments, want: want, script: source}
}

// scriptable reports whether a script may call the step's command.
func (s step) scriptable() bool { return s.command != "" && s.command != "MULTI" && s.script == "" }

// scripted returns the steps with each command called from a script.
func scripted(steps []step) (calls []step) {
	for _, s := range steps {
		name, arguments, _ := strings.Cut(s.command, " ")
		calls = append(calls, script("return redis.call('"+name+"', unpack(ARGV))", arguments, s.want))
	}
	return calls
}

// These do the least that Redis can for fastrq's operations: they take one element,
// and search with LPOS, not in Lua.
var (
	cappedScript = script(`
if redis.call('LLEN', KEYS[1]) >= tonumber(ARGV[1]) then
	return redis.error_reply('the queue is full')
end
return redis.call('RPUSH', KEYS[1], ARGV[2])`, "$size $value", positive)

	overflowScript = script(`
local length, cap = redis.call('RPUSH', KEYS[1], ARGV[2]), tonumber(ARGV[1])
if length <= cap then
	return {length, {}}
end
return {cap, redis.call('LPOP', KEYS[1], length - cap)}`, "$size $value", arrayOf(2))

	absentScript = script(`
if redis.call('LPOS', KEYS[1], ARGV[1]) then
	return 0
end
return redis.call('RPUSH', KEYS[1], ARGV[1])`, "$new", positive)

	indexScript = script(`return redis.call('LPOS', KEYS[1], ARGV[1]) or -1`, "$old", integer)

	cappedPriorityScript = script(`
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[1]) then
	return redis.error_reply('the queue is full')
end
return redis.call('ZADD', KEYS[1], ARGV[2], ARGV[3])`, "$size $score $new", exactly(1))
)

// These time the interpreter.
var (
	emptyScript = script(`return 1`, "", exactly(1))

	loopScript = script(`
local bytes = 0
for _, element in ipairs(redis.call('LRANGE', KEYS[1], 0, 99)) do
	bytes = bytes + #element
end
return bytes`, "", positive)

	jsonScript = script(`
local job = cjson.decode(cjson.encode({body = ARGV[1], attempts = 0}))
job.attempts = job.attempts + 1
redis.call('RPUSH', KEYS[1], cjson.encode(job))
return redis.call('LPOP', KEYS[1])`, "$value", text)
)
