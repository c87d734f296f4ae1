package bench

import "strings"

// variant is a workload for commands that the main ones leave out. It runs under one
// load, in memory at depth 16, and is named after its last command.
func variant(holds collection, size int, steps ...step) workload {
	name, _, _ := strings.Cut(steps[len(steps)-1].command, " ")
	return cycle("command/"+strings.ToLower(name), holds, Load{Durability: Memory, Depth: 16, Size: size}, steps...)
}

// The sizes of variants: those that read a whole collection have a small one.
const (
	plenty = 10_000
	few    = 100
)

var (
	// lexSet has one score, as the commands on ranges of values require.
	lexSet = collection{fill: []step{send("ZADD $key 0 $old", exactly(1))}, length: "ZCARD"}

	addOwn  = send("ZADD $own $i $new", exactly(1))
	addHigh = send("ZADD $key +inf $new", exactly(1))
)

var variantWorkloads = []workload{
	variant(list, plenty, send("LPUSH $key $value", positive), send("RPOP $key", text)),
	variant(list, plenty, lpop, send("LPUSHX $key $value", positive)),
	variant(list, plenty, lpop, send("RPUSHX $key $value", positive)),
	variant(list, plenty, rpush, send("LMPOP 1 $key LEFT", arrayOf(2))),
	variant(list, plenty, rpush, send("BLMPOP 10 1 $key LEFT", arrayOf(2))),
	variant(list, plenty, rpush, send("BRPOP $key 10", arrayOf(2))),
	variant(list, plenty, send("RPOPLPUSH $key $key", text)),
	variant(list, plenty, send("BRPOPLPUSH $key $key 10", text)),
	variant(list, plenty, send("BLMOVE $key $key LEFT RIGHT 10", text)),

	variant(sortedSet, plenty, addHigh, send("ZPOPMAX $key", arrayOf(2))),
	variant(sortedSet, plenty, addHigh, send("BZPOPMAX $key 10", arrayOf(3))),
	variant(sortedSet, plenty, zadd, bzpopmin),
	variant(sortedSet, plenty, zadd, send("ZMPOP 1 $key MIN", arrayOf(2))),
	variant(sortedSet, plenty, zadd, send("BZMPOP 10 1 $key MIN", arrayOf(2))),
	variant(sortedSet, plenty, zadd, send("ZREMRANGEBYRANK $key 0 0", exactly(1))),
	variant(collection{}, plenty, addOwn, send("ZREMRANGEBYSCORE $own $i $i", exactly(1))),
	variant(collection{}, plenty, addOwn, send("ZREMRANGEBYLEX $own - +", exactly(1))),
	variant(sortedSet, plenty, send("ZCARD $key", positive)),
	variant(sortedSet, plenty, send("ZMSCORE $key $old $old $old", arrayOf(3))),
	variant(sortedSet, plenty, send("ZREVRANK $key $old", integer)),
	variant(sortedSet, plenty, send("ZRANDMEMBER $key 10", some)),
	variant(sortedSet, plenty, send("ZSCAN $key 0", arrayOf(2))),
	variant(sortedSet, plenty, send("ZREVRANGE $key $from $to", some)),
	variant(sortedSet, plenty, send("ZRANGEBYSCORE $key $from $to", some)),
	variant(sortedSet, plenty, send("ZREVRANGEBYSCORE $key $to $from", some)),
	variant(sortedSet, plenty, send("ZRANGESTORE $own $key $from $to", positive)),
	variant(lexSet, plenty, send("ZLEXCOUNT $key [a (m", positive)),
	variant(lexSet, plenty, send("ZRANGEBYLEX $key [a + LIMIT 0 10", some)),
	variant(lexSet, plenty, send("ZREVRANGEBYLEX $key (m - LIMIT 0 10", some)),
	variant(twoSortedSets, few, send("ZINTER 2 $key $other", some)),
	variant(twoSortedSets, few, send("ZINTERCARD 2 $key $other", positive)),
	variant(twoSortedSets, few, send("ZUNIONSTORE $own 2 $key $other", positive)),
	variant(twoSortedSets, few, send("ZDIFF 2 $key $other", arrayOf(0))),
	variant(twoSortedSets, few, send("ZDIFFSTORE $own 2 $key $other", exactly(0))),

	variant(strs, 1, send("MGET $key $key $key", arrayOf(3))),
	variant(strs, 1, send("MSET $key $value $own $value", status)),
	variant(strs, 1, send("SET $own $value", status), send("APPEND $own $value", positive)),
	variant(hash, plenty, send("HMGET $key $old $old $old", arrayOf(3))),
	variant(collection{}, 1, send("HINCRBY $key count 1", positive)),
	variant(set, few, send("SMEMBERS $key", some)),
	variant(list, 1, send("TYPE $key", status)),
	variant(collection{}, 1, send("ECHO $value", text)),
}
