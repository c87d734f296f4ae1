// Package bench times this project beside Redis and Valkey, on the same work at the
// same durability. It is the command "fastrq-embedded bench".
//
// A workload is a short cycle of commands, and the data that it runs on. A [Case]
// is a workload under one [Load]. [Select] chooses cases, and [Run] measures them:
// for each it starts a server of every kind, fills them alike, and gives each a
// round in turn. The [Report] can be written as a table, a chart or JSON.
//
// The file docs/bench.md has the method in full.
package bench
