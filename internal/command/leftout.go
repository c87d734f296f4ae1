package command

import (
	"slices"
	"strings"
)

// LeftOut lists Redis's commands that a queue engine does without, so that a
// client is told why one is unknown.
var LeftOut = []struct{ What, Names string }{
	{"streams", "XACK XACKDEL XADD XAUTOCLAIM XCFGSET XCLAIM XDEL XDELEX XGROUP XINFO XLEN XNACK XPENDING XRANGE XREAD XREADGROUP XREVRANGE XSETID XTRIM"},
	{"geospatial indexes", "GEOADD GEODIST GEOHASH GEOPOS GEORADIUS GEORADIUS_RO GEORADIUSBYMEMBER GEORADIUSBYMEMBER_RO GEOSEARCH GEOSEARCHSTORE"},
	{"HyperLogLog", "PFADD PFCOUNT PFMERGE"},
	{"bitmaps beyond BITFIELD", "BITCOUNT BITOP BITPOS GETBIT SETBIT"},
	{"arrays", "ARCOUNT ARDEL ARDELRANGE ARGET ARGETRANGE ARGREP ARINFO ARINSERT ARLASTITEMS ARLEN ARMGET ARMSET ARNEXT AROP ARRING ARSCAN ARSEEK ARSET"},
	{"vector sets", "VADD VCARD VDIM VEMB VGETATTR VINFO VISMEMBER VLINKS VRANDMEMBER VRANGE VREM VSETATTR VSIM"},
	{"deadlines on the fields of a hash", "HEXPIRE HEXPIREAT HEXPIRETIME HGETEX HPERSIST HPEXPIRE HPEXPIREAT HPEXPIRETIME HPTTL HSETEX HTTL"},
	{"these commands on strings", "INCREX LCS MSETEX"},
	{"these commands on keys", "MOVE OBJECT SORT SORT_RO SWAPDB"},
	{"RDB or append-only files", "BGREWRITEAOF BGSAVE DUMP LASTSAVE MIGRATE RESTORE SAVE"},
	{"replication", "FAILOVER PSYNC REPLCONF REPLICAOF ROLE SENTINEL SLAVEOF SYNC WAIT WAITAOF"},
	{"cluster mode", "ASKING CLUSTER READONLY READWRITE SPUBLISH SSUBSCRIBE SUNSUBSCRIBE"},
	{"functions or modules", "FCALL FCALL_RO FUNCTION MODULE"},
	{"these commands for administration", "ACL DEBUG HOTKEYS LATENCY LOLWUT MONITOR SHUTDOWN SLOWLOG"},
}

func leftOutAs(name string) string {
	name = strings.ToUpper(name)
	for _, group := range LeftOut {
		if slices.Contains(strings.Fields(group.Names), name) {
			return group.What
		}
	}
	return ""
}
