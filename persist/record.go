package persist

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// A record follows a header of its magic (4 bytes), length (8), checksum (4), and
// a checksum of those and of where the header lies (4). The last means that a
// header inside a user's value cannot pass for a real one.
const headerSize = 20

var (
	magic      = []byte{0xfa, 'F', 'Q', 0x01}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func appendHeader(buf []byte, file uint64, offset int64, record []byte) []byte {
	start := len(buf)
	buf = binary.LittleEndian.AppendUint64(append(buf, magic...), uint64(len(record)))
	buf = binary.LittleEndian.AppendUint32(buf, crc32.Checksum(record, castagnoli))
	return binary.LittleEndian.AppendUint32(buf, headerChecksum(buf[start:], file, offset))
}

func headerChecksum(fields []byte, file uint64, offset int64) uint32 {
	place := uint32(file)*0x9e3779b1 + uint32(offset)
	return crc32.Update(place, castagnoli, fields)
}

// recordAt returns the record whose header is at offset in data, if it is whole.
func recordAt(file uint64, data []byte, offset int) (record []byte, ok bool) {
	header := data[offset:]
	if len(header) < headerSize || !bytes.HasPrefix(header, magic) ||
		binary.LittleEndian.Uint32(header[16:]) != headerChecksum(header[:16], file, int64(offset)) {
		return nil, false
	}
	length := binary.LittleEndian.Uint64(header[4:])
	if length > uint64(len(header)-headerSize) {
		return nil, false
	}
	record = header[headerSize:][:length]
	return record, binary.LittleEndian.Uint32(header[12:]) == crc32.Checksum(record, castagnoli)
}

// A recordsEnd is where the records of a journal file end.
type recordsEnd struct {
	last, end int // the offsets of the last record, and of what follows it
	sealed    bool
}

// readRecords visits the records in data, the contents of a journal file.
func readRecords(file uint64, data []byte, visit func(record []byte) error) (at recordsEnd, err error) {
	for !at.sealed {
		record, ok := recordAt(file, data, at.end)
		if !ok {
			return at, checkTail(file, data, at.end)
		}
		if at.sealed = len(record) == 0; !at.sealed {
			if err := visit(record); err != nil {
				return at, err
			}
		}
		at.last, at.end = at.end, at.end+headerSize+len(record)
	}
	return at, nil
}

// checkTail makes sure that no whole record follows the broken one at offset,
// which a crash could not have caused.
func checkTail(file uint64, data []byte, offset int) error {
	for offset < len(data) {
		skip := bytes.Index(data[offset+1:], magic)
		if skip < 0 {
			break
		}
		offset += 1 + skip
		if _, ok := recordAt(file, data, offset); ok {
			return fmt.Errorf("%w: a record fails its checksum, and the one at offset %d does not", ErrDamaged, offset)
		}
	}
	return nil
}
