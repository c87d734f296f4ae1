package script

import (
	"container/list"
	"crypto/sha1"
	"encoding/hex"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/lua"
)

// CacheSize is how many bytes of compiled scripts are kept.
const CacheSize = 64 << 20

const digestSize = 2 * sha1.Size

type script struct {
	digest  string
	program *lua.Program
	access  access

	queue *list.List // of the cache
	place *list.Element
}

// A cache holds scripts by digest. When it is full, those that came by EVAL go
// first, as their clients have the text at hand; and of either kind, the one
// that has been unused the longest.
type cache struct {
	byDigest          map[string]*script
	evaluated, loaded list.List
	size              int
}

func digestOf(text string) (digest [digestSize]byte) {
	sum := sha1.Sum([]byte(text))
	hex.Encode(digest[:], sum[:])
	return digest
}

func (c *cache) find(digest string) *script {
	s := c.byDigest[digest]
	if s == nil && len(digest) == digestSize {
		s = c.byDigest[strings.ToLower(digest)]
	}
	if s != nil {
		s.queue.MoveToBack(s.place)
	}
	return s
}

// favor marks s as having come by SCRIPT LOAD.
func (c *cache) favor(s *script) {
	s.queue.Remove(s.place)
	s.queue, s.place = &c.loaded, c.loaded.PushBack(s)
}

func (c *cache) add(s *script) {
	for c.size += s.program.Size(); c.size > CacheSize && len(c.byDigest) > 0; {
		queue := &c.evaluated
		if queue.Len() == 0 {
			queue = &c.loaded
		}
		oldest := queue.Remove(queue.Front()).(*script)
		delete(c.byDigest, oldest.digest)
		c.size -= oldest.program.Size()
	}
	if c.byDigest == nil {
		c.byDigest = map[string]*script{}
	}
	c.byDigest[s.digest], s.queue, s.place = s, &c.evaluated, c.evaluated.PushBack(s)
}
