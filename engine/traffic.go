package engine

import "github.com/fastrq/fastrq-embedded/internal/keyspace"

// MaxFlows is the most keys that Flows follows at a time.
const MaxFlows = keyspace.MaxMeters

// Traffic counts the elements that were added to lists and sorted sets, and taken
// from them. Changes that were rolled back count, and the deletion of a key does not.
type Traffic struct{ In, Out uint64 }

// A Flow is a list or sorted set that has had traffic lately. It may be empty now.
type Flow struct {
	DB   int
	Key  string
	Kind Kind
	Len  int
	// Traffic counts from when the key last came to be followed.
	Traffic
}

// Flows returns the keys of all databases that have had traffic in the last five
// minutes. Counting starts with the first call, and is meant for a monitor that
// calls again and again: each call makes room for busy keys by dropping idle ones.
func (tx *Tx) Flows() ([]Flow, error) {
	if err := tx.check(); err != nil {
		return nil, err
	}
	meters := tx.keys.Meters()
	flows := make([]Flow, len(meters))
	for i, m := range meters {
		flows[i] = Flow{DB: m.Entry.DB(), Key: m.Entry.Name(), Kind: Kind(m.Kind), Traffic: Traffic(m.Traffic)}
		if m.Entry.Kind() == m.Kind {
			flows[i].Len = m.Entry.Len()
		}
	}
	return flows, nil
}
