package bench

import (
	"slices"
	"strings"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// Loads that several workloads share.
var (
	reading   = Load{Durability: Memory} // it never waits for the disk
	manyKeys  = Load{Keys: 10_000, Size: 1}
	readKeys  = Load{Durability: Memory, Keys: 10_000, Size: 1}
	combining = Load{Durability: Memory, Size: 100}
	growing   = Load{Size: 500_000}
	vast      = Load{Durability: Memory, Depth: 16, Size: 5_000_000, Value: 16}
	vastScan  = Load{Durability: Memory, Clients: 1, Depth: 1, Size: 5_000_000, Value: 16}
)

var (
	listCycle = []step{rpush, lpop}
	zsetCycle = []step{zadd, zpopmin}
)

var workloads = slices.Concat(listWorkloads, zsetWorkloads, otherTypeWorkloads, scriptWorkloads, variantWorkloads, scaleWorkloads, specialWorkloads)

// single is a workload of one step, in both forms.
func single(name string, holds collection, load Load, command string, want reply, tx func(*engine.Tx, *cursor) error) workload {
	return cycle(name, holds, load, both(command, want, tx))
}

func cycle(name string, holds collection, load Load, steps ...step) workload {
	return workload{name: name, holds: holds, load: load, steps: steps}
}

var listWorkloads = []workload{
	cycle("list/push-pop", list, Load{}, listCycle...),
	{name: "list/push", holds: list, load: growing, steps: []step{rpush}, change: +1},
	{name: "list/pop", holds: list, load: growing, steps: []step{lpop}, change: -1},
	cycle("list/batch", list, Load{}, send("RPUSH $key"+strings.Repeat(" $value", 10), positive), send("LPOP $key 10", arrayOf(10))),
	cycle("list/blpop", list, Load{}, rpush, blpop),
	cycle("list/push-trim", list, Load{}, send("LPUSH $key $value", positive), send("LTRIM $key 1 -1", status)),
	single("list/move", list, Load{}, "LMOVE $key $key LEFT RIGHT", text, func(tx *engine.Tx, c *cursor) error {
		return done(tx.Move(queue.Source{Key: c.key(), End: queue.Front}, queue.Target{Key: c.key(), End: queue.Back}))
	}),
	single("list/len", list, reading, "LLEN $key", positive, func(tx *engine.Tx, c *cursor) error { return counted(tx.LLen(c.key())) }),
	single("list/set", list, Load{}, "LSET $key $i $new", status, func(tx *engine.Tx, c *cursor) error { return tx.LSet(c.key(), c.i, c.new()) }),
	cycle("list/index", list, reading, lindex),
	cycle("list/range", list, reading, lrange),
	cycle("list/range-100", list, reading, send("LRANGE $key 0 99", some)),
	cycle("list/pos", list, reading, lpos),
	cycle("list/insert-rem", list, Load{}, linsert, lrem),
}

var zsetWorkloads = []workload{
	cycle("zset/push-pop", sortedSet, Load{}, zsetCycle...),
	{name: "zset/push", holds: sortedSet, load: growing, steps: []step{zadd}, change: +1},
	{name: "zset/pop", holds: sortedSet, load: growing, steps: []step{zpopmin}, change: -1},
	cycle("zset/add-rem", sortedSet, Load{},
		both("ZADD $key $i $new", exactly(1), func(tx *engine.Tx, c *cursor) error {
			return counted(tx.ZAdd(c.key(), queue.Item{Value: c.new(), Score: float64(c.i)}))
		}),
		both("ZREM $key $new", exactly(1), func(tx *engine.Tx, c *cursor) error { return counted(tx.ZRem(c.key(), c.new())) })),
	single("zset/incr", sortedSet, Load{}, "ZINCRBY $key 100 $old", text, func(tx *engine.Tx, c *cursor) error { return done(tx.ZIncrBy(c.key(), c.old(), 100)) }),
	single("zset/score", sortedSet, reading, "ZSCORE $key $old", text, func(tx *engine.Tx, c *cursor) error { return found(tx.ZScore(c.key(), c.old())) }),
	cycle("zset/rank", sortedSet, reading, zrank),
	cycle("zset/range", sortedSet, reading, zrange),
	single("zset/range-score", sortedSet, reading, "ZRANGE $key $from $to BYSCORE WITHSCORES", some, func(tx *engine.Tx, c *cursor) error {
		return listed(tx.ZRange(c.key(), engine.Scores(float64(c.from()), float64(c.to()))))
	}),
	single("zset/count", sortedSet, reading, "ZCOUNT $key 0 $i", positive, func(tx *engine.Tx, c *cursor) error {
		return counted(tx.ZCount(c.key(), engine.Scores(0, float64(c.i))))
	}),
	single("zset/union", twoSortedSets, combining, "ZUNION 2 $key $other", some, func(tx *engine.Tx, c *cursor) error {
		return listed(tx.ZCombine(engine.Combination{Op: engine.Union, Keys: []string{c.key(), c.word(holes["$other"])}}))
	}),
	cycle("zset/inter-store", twoSortedSets, Load{Size: 100}, send("ZINTERSTORE $own 2 $key $other", positive)),
}

var otherTypeWorkloads = []workload{
	single("string/set", strs, manyKeys, "SET $key $value", status, func(tx *engine.Tx, c *cursor) error { return tx.Set(c.key(), c.value) }),
	single("string/get", strs, readKeys, "GET $key", text, func(tx *engine.Tx, c *cursor) error { return found(tx.Get(c.key())) }),
	single("string/incr", collection{}, manyKeys, "INCR $key", positive, func(tx *engine.Tx, c *cursor) error { return done(tx.IncrBy(c.key(), 1)) }),
	cycle("string/set-ex", strs, manyKeys, send("SET $key $value EX 3600", status)),

	single("hash/set", hash, Load{}, "HSET $key $old $new", exactly(0), func(tx *engine.Tx, c *cursor) error {
		return done(tx.HSet(c.key(), engine.Field{Name: c.old(), Value: c.new()}))
	}),
	single("hash/get", hash, reading, "HGET $key $old", text, func(tx *engine.Tx, c *cursor) error { return found(tx.HGet(c.key(), c.old())) }),
	cycle("hash/set-del", hash, Load{}, send("HSET $key $new $value", exactly(1)), send("HDEL $key $new", exactly(1))),
	single("hash/get-all", hash, Load{Durability: Memory, Size: 10}, "HGETALL $key", some, func(tx *engine.Tx, c *cursor) error { return listed(tx.HGetAll(c.key())) }),

	cycle("set/add-rem", set, Load{},
		both("SADD $key $new", exactly(1), func(tx *engine.Tx, c *cursor) error { return counted(tx.SAdd(c.key(), c.new())) }),
		both("SREM $key $new", exactly(1), func(tx *engine.Tx, c *cursor) error { return counted(tx.SRem(c.key(), c.new())) })),
	cycle("set/add-pop", set, Load{}, send("SADD $key $new", exactly(1)), send("SPOP $key", text)),
	single("set/is-member", set, reading, "SISMEMBER $key $old", exactly(1), func(tx *engine.Tx, c *cursor) error { return held(tx.SIsMember(c.key(), c.old())) }),
	cycle("set/inter", twoSets, combining, send("SINTER $key $other", some)),
	cycle("set/union", twoSets, combining, send("SUNION $key $other", some)),

	single("keys/exists", list, readKeys, "EXISTS $key", exactly(1), func(tx *engine.Tx, c *cursor) error { return held(tx.Exists(c.key())) }),
	cycle("keys/expire-ttl", list, manyKeys,
		both("EXPIRE $key 3600", exactly(1), func(tx *engine.Tx, c *cursor) error { return held(tx.Expire(c.key(), time.Hour)) }),
		both("TTL $key", positive, func(tx *engine.Tx, c *cursor) error { return done(tx.TTL(c.key())) })),
	cycle("keys/rename-del", list, manyKeys, send("RPUSH $own $value", exactly(1)), send("RENAME $own $spare", status), send("DEL $spare", exactly(1))),
	cycle("keys/copy", list, Load{Size: 100}, send("COPY $key $own REPLACE", exactly(1))),

	cycle("multi/push-pop", list, Load{}, send("MULTI", status), send(rpush.command, status), send(lpop.command, status), send("EXEC", arrayOf(2))),
	cycle("multi/watch", list, Load{}, send("WATCH $own", status), send("MULTI", status), send("SET $own $value", status), send("EXEC", arrayOf(1))),

	{name: "pubsub/to-1", load: Load{Durability: Memory, Size: 1}, steps: []step{send("PUBLISH $key $value", exactly(1))}, subscribers: 1},
	{name: "pubsub/to-20", load: Load{Durability: Memory, Size: 1}, steps: []step{send("PUBLISH $key $value", exactly(20))}, subscribers: 20},
}

var scriptWorkloads = []workload{
	cycle("lua/empty", collection{}, Load{Durability: Memory, Size: 1}, emptyScript),
	{name: "lua/capped-push", holds: list, load: growing, steps: []step{cappedScript}, change: +1},
	cycle("lua/overflow-push", list, Load{}, overflowScript),
	cycle("lua/loop", list, reading, loopScript),
	cycle("lua/json", list, Load{}, jsonScript),

	{name: "fq/capped-push", holds: list, load: growing, steps: []step{cappedPush}, peer: []step{cappedScript}, change: +1},
	{name: "fq/overflow-push", holds: list, steps: []step{overflowPush}, peer: []step{overflowScript}},
	{name: "fq/push-if-absent", holds: list, steps: []step{absentPush, lpop}, peer: []step{absentScript, lpop}},
	{name: "fq/index-of", holds: list, load: reading, steps: []step{indexOf}, peer: []step{indexScript}},
	{
		name: "fq/capped-priority", holds: sortedSet, load: growing, change: +1,
		steps: []step{send("FQ.ZADD $key CAP $size ITEMS $score $new", arrayOf(3))}, peer: []step{cappedPriorityScript},
	},
}

var scaleWorkloads = []workload{
	cycle("value/list-16B", list, Load{Depth: 16, Value: 16}, listCycle...),
	cycle("value/list-1KB", list, Load{Depth: 16, Value: 1 << 10}, listCycle...),
	cycle("value/list-1MB", list, Load{Clients: 4, Depth: 1, Size: 10, Value: 1 << 20}, listCycle...),
	cycle("value/zset-16B", sortedSet, Load{Depth: 16, Value: 16}, zsetCycle...),
	cycle("value/zset-1KB", sortedSet, Load{Depth: 16, Value: 1 << 10}, zsetCycle...),
	cycle("value/string-1MB", strs, Load{Clients: 4, Depth: 1, Keys: 10, Size: 1, Value: 1 << 20}, send("SET $key $value", status), send("GET $key", text)),

	cycle("small/list", list, Load{Depth: 16, Size: 10}, listCycle...),
	cycle("small/zset", sortedSet, Load{Depth: 16, Size: 10}, zsetCycle...),
	cycle("small/list-100k-keys", list, Load{Depth: 16, Keys: 100_000, Size: 1}, listCycle...),
	cycle("small/zset-100k-keys", sortedSet, Load{Depth: 16, Keys: 100_000, Size: 1}, zsetCycle...),

	cycle("large/list", list, vast, listCycle...),
	cycle("large/list-index", list, vast, lindex),
	cycle("large/list-range", list, vast, lrange),
	cycle("large/list-pos", list, vastScan, lpos),
	cycle("large/list-insert-rem", list, vastScan, linsert, lrem),
	cycle("large/zset", sortedSet, vast, zsetCycle...),
	cycle("large/zset-rank", sortedSet, vast, zrank),
	cycle("large/zset-range", sortedSet, vast, zrange),

	cycle("clients/1", list, Load{Clients: 1}, listCycle...),
	cycle("clients/64", list, Load{Clients: 64}, listCycle...),
	cycle("clients/2000", list, Load{Clients: 2000}, listCycle...),
	cycle("clients/depth-128", list, Load{Depth: 128}, listCycle...),
}

var specialWorkloads = []workload{
	{name: "jobs/cycle", holds: jobsWaiting, load: Load{Clients: 64, Size: 10}, steps: jobCycle, peer: reliableQueue, serial: true},
	{name: "jobs/waiting", holds: jobsWaiting, load: Load{Clients: 64, Size: 1_000_000}, steps: jobCycle, peer: reliableQueue, serial: true},
	{name: "jobs/in-flight", holds: jobsInFlight, load: Load{Clients: 64, Size: 100_000}, steps: jobCycle, peer: reliableQueue, serial: true},

	{name: "latency/wake-list", load: Load{Size: 1}, steps: []step{rpush, blpop}, serial: true, method: &wakeDelay},
	{name: "latency/wake-zset", load: Load{Size: 1}, steps: []step{zadd, bzpopmin}, serial: true, method: &wakeDelay},
	cycle("latency/fixed-load", list, Load{Depth: 1, Size: 10_000_000, Rate: 20_000}, listCycle...),
	cycle("latency/fixed-zset", sortedSet, Load{Depth: 1, Size: 1_000_000, Value: 16, Rate: 20_000}, zsetCycle...),

	{name: "expiry/mass", holds: list, load: Load{Clients: 1, Keys: 500_000, Size: 1}, method: &massExpiry},

	{name: "open/list", holds: list, load: Load{Clients: 1, Size: 2_000_000}, method: &reopening},
	{name: "open/zset", holds: sortedSet, load: Load{Clients: 1, Size: 500_000, Value: 16}, method: &reopening},

	{name: "memory/list-element", holds: list, load: Load{Clients: 1, Size: 2_000_000}, method: &dataMemory},
	{name: "memory/zset-member", holds: sortedSet, load: Load{Clients: 1, Size: 1_000_000, Value: 16}, method: &dataMemory},
	{name: "memory/key", holds: list, load: Load{Clients: 1, Keys: 500_000, Size: 1}, method: &dataMemory},
	{name: "memory/connection", load: Load{Durability: Memory, Clients: 2000, Size: 1}, method: &idleClients},
}
