package keyspace

import "fmt"

// An opcode starts an effect. The numbers are part of the stored format, which
// docs/storage.md describes.
type opcode uint8

const (
	opSelect opcode = iota + 1
	opDelete
	opDeadline
	opRename
	opCopy
	opPushFront
	opPushBack
	opDropFront
	opDropBack
	opInsert
	opSet
	opRemove
	opPut
	opRemoveValue
	opRemoveRanks
	opSetString
	opWriteString
	opPutField
	opPutMember
	opRemoveField
	opcodeCount
)

// A replayer reads the operands of an effect on e and, if they make sense,
// calls the primitive that recorded it.
type replayer func(ks *Keyspace, e *Entry, d *decoder)

var replayers = [opcodeCount]replayer{
	opDelete:      replayDelete,
	opDeadline:    replayDeadline,
	opRename:      replayTransfer((*Keyspace).Rename),
	opCopy:        replayTransfer((*Keyspace).Copy),
	opPushFront:   replayPush(0),
	opPushBack:    replayPush(1),
	opDropFront:   replayDrop(0),
	opDropBack:    replayDrop(1),
	opInsert:      replayInsert,
	opSet:         replaySet,
	opRemove:      replayRemove,
	opPut:         replayPut,
	opRemoveValue: replayRemoveValue,
	opRemoveRanks: replayRemoveRanks,
	opSetString:   replaySetString,
	opWriteString: replayWriteString,
	opPutField:    replayPutField(Hash),
	opPutMember:   replayPutField(Set),
	opRemoveField: replayRemoveField,
}

// A journal collects the effects that storage has yet to see.
type journal struct {
	recording bool
	effects   []byte
	selected  *Entry // the key that effects apply to, until the next opSelect
	done      uint32 // has a bit for each opcode since Settle
}

// Wrote reports whether anything has changed since Settle, other than by expiring.
func (j *journal) Wrote() bool { return j.done != 0 }

// Took reports whether an element has been removed since Settle.
func (j *journal) Took() bool {
	const removals = 1<<opDropFront | 1<<opDropBack | 1<<opRemove | 1<<opRemoveValue | 1<<opRemoveRanks | 1<<opRemoveField
	return j.done&removals != 0
}

// record notes a change to e and starts its effect. If it returns true, the
// caller must append the operands.
func (ks *Keyspace) record(e *Entry, op opcode) bool {
	ks.touch(e)
	ks.done |= 1 << op
	if !ks.recording {
		return false
	}
	if ks.selected != e {
		ks.selected = e
		ks.effects = appendKey(append(ks.effects, byte(opSelect)), e)
	}
	ks.effects = append(ks.effects, byte(op))
	return true
}

// Unsaved returns the size of the effects that TakeEffects has yet to take.
func (ks *Keyspace) Unsaved() int { return len(ks.effects) }

// TakeEffects returns the effects so far, as one journal record, and collects
// the next ones in buf.
func (ks *Keyspace) TakeEffects(buf []byte) []byte {
	record := ks.effects
	ks.effects, ks.selected = buf[:0], nil
	return record
}

// Replay applies a record from TakeEffects, after Load.
func (ks *Keyspace) Replay(record []byte) error {
	d := decoder{data: record}
	var e *Entry
	for d.more() {
		if opcode(d.data[0]) == opSelect {
			d.byte()
			e = ks.decodeKey(&d)
		} else if d.require(e != nil) {
			ks.apply(e, &d)
		}
	}
	ks.TakeEffects(ks.effects)
	ks.traffic = Traffic{} // that was an earlier run's
	ks.Settle()
	if ks.Err() == nil && d.failed {
		return fmt.Errorf("%w: a journal record does not fit the data", ErrMalformed)
	}
	return ks.Err()
}

// apply replays the next effect in d on e.
func (ks *Keyspace) apply(e *Entry, d *decoder) {
	if op := opcode(d.byte()); d.require(op < opcodeCount && replayers[op] != nil) {
		replayers[op](ks, e, d)
	}
}

func appendKey(buf []byte, e *Entry) []byte { return appendString(append(buf, e.db), e.name) }

func (ks *Keyspace) decodeKey(d *decoder) *Entry {
	db, name := d.byte(), d.string()
	if !d.require(db < Databases) {
		return nil
	}
	return ks.entry(int(db), name)
}
