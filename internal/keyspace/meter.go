package keyspace

import "slices"

const (
	// MaxMeters is the most keys whose traffic is counted at a time.
	MaxMeters = 1000
	// An idle key loses its meter after meterLife, or after crowdedMeterLife if
	// others are going without. Both are in milliseconds.
	meterLife, crowdedMeterLife = 300_000, 5_000
)

// Traffic counts the elements that were added to lists and sorted sets, and taken
// from them. A rollback does not lower it.
type Traffic struct{ In, Out uint64 }

// A Meter has the traffic of one key. It keeps the key's entry, so that a queue
// that is empty most of the time can still be watched.
type Meter struct {
	Traffic
	Entry *Entry
	Kind  Kind // which a vacant entry has forgotten

	seen   Traffic
	seenAt int64
}

type metering struct {
	traffic   Traffic
	meters    []*Meter
	meterRoom int // zero until somebody reads the meters
}

// count notes traffic on e, which must not be vacant.
func (m *metering) count(e *Entry, in, out int) {
	m.traffic.In += uint64(in)
	m.traffic.Out += uint64(out)
	if e.meter != nil || m.meterRoom > 0 {
		m.countKey(e, in, out)
	}
}

func (m *metering) countKey(e *Entry, in, out int) {
	if e.meter == nil {
		e.meter = &Meter{Entry: e}
		m.meters = append(m.meters, e.meter)
		m.meterRoom--
	}
	e.meter.In += uint64(in)
	e.meter.Out += uint64(out)
	e.meter.Kind = e.kind
}

// Traffic returns the total since the keyspace was made or loaded.
func (m *metering) Traffic() Traffic { return m.traffic }

// Meters returns the meters of the keys that have had traffic lately, and makes
// room for others. There are none before its first call.
func (ks *Keyspace) Meters() []*Meter {
	now, life := ks.Now(), int64(meterLife)
	if ks.meterRoom == 0 {
		life = crowdedMeterLife
	}
	ks.meters = slices.DeleteFunc(ks.meters, func(m *Meter) bool {
		if m.Traffic != m.seen {
			m.seen, m.seenAt = m.Traffic, now
		}
		if now-m.seenAt < life {
			return false
		}
		m.Entry.meter = nil
		ks.noteVacant(m.Entry)
		return true
	})
	ks.meterRoom = MaxMeters - len(ks.meters)
	return ks.meters
}
