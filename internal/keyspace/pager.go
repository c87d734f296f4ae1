package keyspace

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"sync"

	"github.com/fastrq/fastrq-embedded/list"
)

const (
	// pagesAhead is how far ahead of a reader pages are fetched.
	pagesAhead = 8
	// maxReaders bounds the goroutines that fetch them. Further hints are dropped.
	maxReaders = 4
	// maxRecent keeps the shortcut to the last page from holding on to a large value.
	maxRecent = 128 << 10
)

// A pager is the list.Pager of every list in a durable keyspace. Pages never
// change and their numbers are never reused, so it need not know which list has
// which, and clones, renames and rollbacks are nothing to it.
type pager struct {
	source  Source
	cache   *cache
	readers chan struct{} // has one element for each goroutine reading ahead

	gate   sync.RWMutex // held by each read, so that Close can wait for them
	closed bool

	// These belong to the writer.
	recent *list.Page
	saving *Checkpoint // the one being captured
	err    error       // of the first read that failed
}

func newPager(source Source, budget int) *pager {
	return &pager{source: source, cache: newCache(budget), readers: make(chan struct{}, maxReaders)}
}

// A page is stored under the number of its last element, so that a seek for any
// of them finds it. In the place of a chunk's index it has how many come before.
func pageKey(page *list.Page) []byte {
	from, to := page.Numbers()
	return partKey(to-1, uint32(to-1-from))
}

// seek lends visit the stored page that has an element, or the first chunk of the
// part with that ID.
func seek(source Source, number uint64, visit func(held span, data []byte) error) error {
	var held span
	err := source.Seek(partKey(number, 0), partPrefixOf(number+list.MaxPageLen), func(key, data []byte) error {
		if len(key) == partKeySize {
			last := binary.BigEndian.Uint64(key[1:])
			held = span{last - uint64(binary.BigEndian.Uint32(key[9:])), last + 1}
		}
		if !held.has(number) {
			return nil
		}
		return visit(held, data)
	})
	if err == nil && !held.has(number) {
		return fmt.Errorf("%w: the page with list element %d is missing", ErrMalformed, number)
	}
	return err
}

// borrow lends use a page from storage. It is safe for concurrent use.
func (p *pager) borrow(number uint64, use func(*list.Page)) error {
	p.gate.RLock()
	defer p.gate.RUnlock()
	if p.closed {
		return fs.ErrClosed
	}
	return seek(p.source, number, func(held span, data []byte) error {
		page, err := list.ParsePage(held.from, held.to, data)
		if err != nil {
			return fmt.Errorf("%w: the page with list element %d: %w", ErrMalformed, number, err)
		}
		use(page)
		return nil
	})
}

// read is borrow for a caller that keeps the page.
func (p *pager) read(number uint64) (page *list.Page, err error) {
	if err := p.borrow(number, func(lent *list.Page) { page = lent.Clone() }); err != nil {
		return nil, err
	}
	return page, nil
}

func (p *pager) Number(count int) uint64 { return p.saving.newIDs(count) }

func (p *pager) Add(page *list.Page) {
	p.cache.pin(page)
	p.saving.parts = append(p.saving.parts, part{page: page})
}

func (p *pager) Page(number uint64) *list.Page {
	if p.recent != nil && numbers(p.recent).has(number) {
		return p.recent
	}
	page := p.cache.use(number)
	if page == nil && p.err == nil {
		if page, p.err = p.read(number); p.err == nil {
			p.cache.add(page, false)
		}
	}
	if page == nil {
		return list.BlankPage(number)
	}
	if len(page.Data()) <= maxRecent {
		p.recent = page
	}
	return page
}

func (p *pager) ReadAhead(runs []list.Run, toward list.End) {
	select {
	case p.readers <- struct{}{}:
		go func() {
			p.fetch(runs, toward)
			<-p.readers
		}()
	default:
	}
}

// fetch brings the first pages of runs into the cache. It gives up at an error:
// the page may have become garbage since, and if not, the writer will find out.
func (p *pager) fetch(runs []list.Run, toward list.End) {
	left := 1 + pagesAhead // the first is the one that the reader is on
	for _, run := range runs {
		for rest := spanOf(run); rest.from < rest.to; left-- {
			number := rest.outermost(1 - toward)
			page := p.cache.peek(number)
			if left == 0 || page == nil && !p.cache.roomAhead() {
				return
			}
			if page == nil {
				var err error
				if page, err = p.read(number); err != nil {
					return
				}
				p.cache.add(page, true)
			}
			rest = rest.beyond(numbers(page), toward)
		}
	}
}

// Err returns the error of the first page that could not be read. From then on,
// nothing that the keyspace says or records may be believed.
func (ks *Keyspace) Err() error {
	if ks.pager == nil {
		return nil
	}
	return ks.pager.err
}

// Close ends all reading of pages, so that the Source can be closed.
func (ks *Keyspace) Close() {
	if p := ks.pager; p != nil {
		p.gate.Lock()
		defer p.gate.Unlock()
		p.closed = true
	}
}
