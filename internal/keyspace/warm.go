package keyspace

import "github.com/fastrq/fastrq-embedded/list"

const (
	// WarmBatch is the most keys that Warm takes, which is about as many fetches from
	// memory as a processor keeps going at once.
	WarmBatch = 16
	// Fewer keys than manyKeys stay in the processor's cache by themselves.
	manyKeys = 2048
)

// Cold reports whether a database has enough keys for Warm to be of use.
func (ks *Keyspace) Cold(db int) bool { return len(ks.databases[db].live) >= manyKeys }

// Warm brings keys, and the start of their values, into the processor's cache. One
// key is a chain of cache misses, each waiting for the last. Following several chains
// a link at a time has their misses overlap.
func (ks *Keyspace) Warm(db int, names []string) {
	var found [WarmBatch]*Entry
	entries := found[:0]
	for i, name := range names {
		if i == 0 || name != names[i-1] {
			entries = append(entries, ks.databases[db].entries[name])
		}
	}
	sum := 0
	for _, e := range entries {
		if e.Exists() {
			sum += e.value.Len() + int(e.version)
		}
	}
	for _, e := range entries {
		sum += e.firstByte()
	}
	ks.warmth = sum
}

func (e *Entry) firstByte() int {
	switch e.Kind() {
	case List:
		if l := e.List(); l.Paged() == 0 {
			return len(l.Peek(list.Front))
		}
	case SortedSet:
		return len(e.SortedSet().At(0).Value)
	case String:
		if data := e.Bytes(); len(data) > 0 {
			return int(data[0])
		}
	case Hash, Set:
		return len(e.Dict().Fields()[0].Name)
	}
	return 0
}
