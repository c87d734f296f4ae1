package script

import (
	"container/list"
	"crypto/sha1"
	"encoding/hex"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/command"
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

// add returns the script for source, which it compiles if it is new.
func (c *cache) add(source string, loaded bool) (s *script, err error) {
	digest := digestOf(source)
	if s = c.byDigest[string(digest[:])]; s == nil {
		if s, err = compile(source); err != nil {
			return nil, err
		}
		s.digest = string(digest[:])
		c.insert(s)
	}
	if loaded {
		s.queue.Remove(s.place)
		s.queue, s.place = &c.loaded, c.loaded.PushBack(s)
	}
	s.queue.MoveToBack(s.place)
	return s, nil
}

func (c *cache) insert(s *script) {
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

func compile(source string) (*script, error) {
	access, body, err := cutShebang(strings.TrimPrefix(source, "\uFEFF"))
	if err != nil {
		return nil, err
	}
	program, err := lua.Compile(body)
	if err != nil {
		return nil, command.Errorf("ERR Error compiling script (new function): %v", err)
	}
	return &script{program: program, access: access}, nil
}

// access is what a script's first line says of its writes.
type access uint8

const (
	undeclared access = iota
	declaresWrites
	declaresNoWrites
)

// cutShebang reads a first line such as "#!lua flags=no-writes". It leaves the
// line break, so that lines keep their numbers.
func cutShebang(source string) (a access, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return undeclared, source, nil
	}
	end := strings.IndexByte(source, '\n')
	if end < 0 || end > lua.MaxSourceSize {
		return 0, "", command.Error("ERR Invalid script shebang")
	}
	words := strings.Fields(source[:end])
	if words[0] != "#!lua" {
		return 0, "", command.Errorf("ERR Unexpected engine in script shebang: %.128s", words[0])
	}
	a = declaresWrites
	for _, option := range words[1:] {
		flags, ok := strings.CutPrefix(option, "flags=")
		if !ok {
			return 0, "", command.Errorf("ERR Unknown lua shebang option: %.128s", option)
		}
		for flag := range strings.SplitSeq(flags, ",") {
			switch flag {
			case "no-writes":
				a = declaresNoWrites
			case "", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys": // about states that this server is never in
			default:
				return 0, "", command.Errorf("ERR Unexpected flag in script shebang: %.128s", flag)
			}
		}
	}
	return a, source[end:], nil
}
