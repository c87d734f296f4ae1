package transfer

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const clusterSlots = 1 << 14

// stages names the keys that others are built in.
type stages struct {
	name string
	tags []string // a hash tag for each slot of a cluster
}

// nameFor returns a name that can be renamed to key. In a cluster, it must have the same slot.
func (s *stages) nameFor(client redis.UniversalClient, key string) string {
	if s.name == "" {
		s.name = "fastrq-import:" + rand.Text()
	}
	if _, ok := client.(*redis.ClusterClient); !ok {
		return s.name
	}
	if s.tags == nil {
		s.tags = make([]string, clusterSlots)
		for n, found := 0, 0; found < clusterSlots; n++ {
			if tag := strconv.Itoa(n); s.tags[slot(tag)] == "" {
				s.tags[slot(tag)], found = tag, found+1
			}
		}
	}
	return s.name + ":{" + s.tags[slot(key)] + "}"
}

// slot is CLUSTER KEYSLOT: the CRC-16/XMODEM of a key's hash tag, or else of the key.
func slot(key string) uint16 {
	_, rest, _ := strings.Cut(key, "{")
	if tag, _, closed := strings.Cut(rest, "}"); closed && tag != "" {
		key = tag
	}
	var crc uint16
	for i := range len(key) {
		crc ^= uint16(key[i]) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return crc % clusterSlots
}
