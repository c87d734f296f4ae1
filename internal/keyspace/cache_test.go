package keyspace

import (
	"runtime"
	"testing"
	"weak"

	"github.com/fastrq/fastrq-embedded/list"
)

func TestEvictedPageKeepsNoOtherInMemory(t *testing.T) {
	c := newCache(1 << 10)
	c.add(list.BlankPage(1), false)
	stale := c.find(1)
	var pages []weak.Pointer[list.Page]
	for number := range uint64(1000) {
		page := list.BlankPage(2 + number)
		c.add(page, false)
		pages = append(pages, weak.Make(page))
	}
	runtime.GC()
	alive := 0
	for _, page := range pages {
		if page.Value() != nil {
			alive++
		}
	}
	if alive > 2*c.byLast.Len() {
		t.Errorf("%d pages are in memory, and %d in the cache", alive, c.byLast.Len())
	}
	runtime.KeepAlive(stale)
}
