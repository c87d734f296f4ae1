package keyspace

import (
	"sync"

	"github.com/tidwall/btree"

	"github.com/fastrq/fastrq-embedded/list"
)

// A cache holds pages: those that storage has yet to get, which are pinned, and
// as many others as fit its budget. It is safe for concurrent use.
type cache struct {
	mu     sync.Mutex
	byLast btree.Map[uint64, *cached] // by the number of the last element
	lru    cached                     // the head of a ring; next is the most recently used
	budget int

	size   int // of the pages in the ring
	ahead  int // of those that were read ahead and are still unused
	pinned int // of the pages outside the ring
}

type cached struct {
	*list.Page
	prev, next *cached // nil while pinned
	ahead      bool
}

func (c *cached) size() int {
	const overhead = 160
	return cap(c.Data()) + overhead
}

func newCache(budget int) *cache {
	c := &cache{budget: budget}
	c.lru.prev, c.lru.next = &c.lru, &c.lru
	return c
}

// bytes returns the memory that the pages take.
func (c *cache) bytes() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size + c.pinned
}

// roomAhead keeps the pages read ahead for many lists from pushing one another out
// before any is used.
func (c *cache) roomAhead() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ahead < c.budget/2
}

// peek returns the page that has an element, or nil.
func (c *cache) peek(number uint64) *list.Page {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found := c.find(number); found != nil {
		return found.Page
	}
	return nil
}

// use is peek, and makes the page the last to be evicted.
func (c *cache) use(number uint64) *list.Page {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.find(number)
	if found == nil {
		return nil
	}
	if found.next != nil {
		c.unlink(found)
		c.link(found, &c.lru)
	}
	return found.Page
}

// add takes a page that was read from storage, if it is not there already.
func (c *cache) add(page *list.Page, ahead bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := numbers(page).to - 1; c.find(last) == nil {
		added := &cached{Page: page, ahead: ahead}
		c.byLast.Set(last, added)
		c.link(added, &c.lru)
		c.trim()
	}
}

// pin takes a new page, and keeps it until unpin.
func (c *cache) pin(page *list.Page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	added := &cached{Page: page}
	c.byLast.Set(numbers(page).to-1, added)
	c.pinned += added.size()
}

// unpin lets a page be evicted, before any other: a growing backlog should not
// push out what its consumers are about to read.
func (c *cache) unpin(page *list.Page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.find(numbers(page).from)
	c.pinned -= found.size()
	c.link(found, c.lru.prev)
	c.trim()
}

// forget evicts the pages, none of them pinned, whose last elements are in s.
func (c *cache) forget(s span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for found := c.seek(s.from); found != nil && numbers(found.Page).to <= s.to; found = c.seek(s.from) {
		c.evict(found)
	}
}

// seek returns the first page whose last element is number or later, or nil.
func (c *cache) seek(number uint64) (found *cached) {
	c.byLast.Ascend(number, func(_ uint64, page *cached) bool {
		found = page
		return false
	})
	return found
}

func (c *cache) find(number uint64) *cached {
	if found := c.seek(number); found != nil && numbers(found.Page).has(number) {
		return found
	}
	return nil
}

func (c *cache) trim() {
	for c.size > c.budget {
		c.evict(c.lru.prev)
	}
}

func (c *cache) evict(page *cached) {
	c.unlink(page)
	c.byLast.Delete(numbers(page.Page).to - 1)
}

func (c *cache) link(page, after *cached) {
	page.prev, page.next = after, after.next
	page.prev.next, page.next.prev = page, page
	if c.size += page.size(); page.ahead {
		c.ahead += page.size()
	}
}

func (c *cache) unlink(page *cached) {
	page.prev.next, page.next.prev = page.next, page.prev
	// The tree can keep a stale pointer to page, and links would lead from it to every
	// page that is evicted later.
	page.prev, page.next = nil, nil
	if c.size -= page.size(); page.ahead {
		c.ahead -= page.size()
		page.ahead = false
	}
}
