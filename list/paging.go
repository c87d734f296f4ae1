package list

import "unsafe"

const (
	// MaxInline is the most bytes that PageOut leaves in memory at each end. It
	// keeps short lists whole, and a slow trickle from making tiny pages.
	MaxInline = 1 << 10
	// maxRun keeps the size and count of a paged segment within an int32.
	maxRun = 1 << 30
	// runsAhead is how many runs a pager is told of in advance.
	runsAhead = 8
)

// A Pager keeps the pages of any number of lists, most of them on disk.
type Pager interface {
	// Number reserves count consecutive numbers, above zero, and returns the first.
	Number(count int) uint64
	// Add takes a page whose numbers came from Number.
	Add(*Page)
	// Page returns the page that has the element with the given number. If it
	// cannot, it returns a BlankPage, and must see to it that nothing read from its
	// lists is believed from then on.
	Page(number uint64) *Page
	// ReadAhead hints that runs will soon be read in order, each toward an end.
	ReadAhead(runs []Run, toward End)
}

// A Run is Count adjacent elements of a list. Either they are in pages, numbered
// from First, or First is zero and they are encoded in Data, which never changes.
type Run struct {
	First uint64
	Count int
	Size  int // in bytes; an estimate once paged elements have been removed
	Data  []byte
}

// pagedSegment returns a segment that stands for a run in pages, however many.
func pagedSegment(first uint64, count, size int) segment {
	return segment{id: first, hi: int32(size), count: int32(count), shared: true, paged: true}
}

// piece returns the elements in [from, to) of a paged segment, with their share
// of its size.
func (s *segment) piece(from, to int) segment {
	size := int64(s.hi) * int64(to-from) / int64(s.count)
	return pagedSegment(s.id+uint64(from), to-from, int(size))
}

func (s *segment) run() Run {
	if s.paged {
		return Run{First: s.id, Count: int(s.count), Size: s.size()}
	}
	return Run{Count: int(s.count), Size: s.size(), Data: s.data()}
}

// Paged returns how much of Size is in pages.
func (l *List) Paged() int { return l.paged }

// Overhead returns the bytes that the list takes beside its elements.
func (l *List) Overhead() int {
	return int(unsafe.Sizeof(*l)) + len(l.segments.slots)*int(unsafe.Sizeof(segment{}))
}

// PageOut hands the elements to pager, which must be the same each time, except
// for up to MaxInline bytes at each end. It returns the whole list as runs: about
// one for each call that had new elements to hand over, however many they were.
func (l *List) PageOut(pager Pager) []Run {
	l.dropEmpty()
	old := l.segments
	*l = List{pager: pager}
	for i := range old.len {
		s := *old.at(i)
		if !s.paged {
			if len(s.buf) > 2*s.size() {
				s = packed(int(s.count), s.data())
			}
			if s.size() > MaxInline || i > 0 && i < old.len-1 {
				page := &Page{first: pager.Number(int(s.count)), count: int(s.count), data: s.data()}
				pager.Add(page)
				s = pagedSegment(page.first, page.count, s.size())
			}
		}
		l.append(s)
	}
	return l.Runs()
}

// Runs returns the whole list as runs, without copying or reading its elements.
func (l *List) Runs() []Run {
	l.dropEmpty()
	runs := make([]Run, l.segments.len)
	for i := range runs {
		l.segments.at(i).shared = true
		runs[i] = l.segments.at(i).run()
	}
	return runs
}

// Append adds a run from PageOut at the back, and keeps its Data. It reads no page.
func (l *List) Append(r Run, pager Pager) error {
	s := pagedSegment(r.First, r.Count, r.Size)
	if r.First == 0 {
		s = segment{buf: r.Data, hi: int32(r.Size), count: int32(r.Count), shared: true}
	}
	if r.Count < 1 || r.Count > r.Size/2 || r.Size != s.size() ||
		r.First == 0 && (r.Size != len(r.Data) || r.Count > MaxPageLen || !wellFormed(r.Data, r.Count)) {
		return ErrMalformed
	}
	l.dropEmpty()
	l.pager = pager
	l.append(s)
	return nil
}

// append adds s at the back, unless it is empty.
func (l *List) append(s segment) {
	if s.count == 0 {
		return
	}
	l.tally(&s, +1)
	if back := l.edge(Back); back != nil && back.paged && s.paged &&
		back.id+uint64(back.count) == s.id && s.size() <= maxRun-back.size() {
		back.count, back.hi = back.count+s.count, back.hi+s.hi
		return
	}
	l.segments.insert(l.segments.len, s)
}

// tally adds s to the list's totals, or takes it off if sign is -1.
func (l *List) tally(s *segment, sign int) {
	l.len += sign * int(s.count)
	l.size += sign * s.size()
	if s.paged {
		l.paged += sign * s.size()
	}
}

// enter returns the page that has the within'th element of a paged segment, for
// a reader that is going toward an end.
func (l *List) enter(index, within int, toward End) (page *Page, number uint64) {
	s := l.segments.at(index)
	number = s.id + uint64(within)
	if page = l.pager.Page(number); page.entered {
		return page, number
	}
	page.entered = true

	rest, step := s.piece(within, int(s.count)), +1
	if toward == Front {
		rest, step = s.piece(0, within+1), -1
	}
	runs := []Run{rest.run()}
	for i := 1; i < runsAhead && uint(index+i*step) < uint(l.segments.len); i++ {
		if next := l.segments.at(index + i*step); next.paged {
			runs = append(runs, next.run())
		}
	}
	l.pager.ReadAhead(runs, toward)
	return page, number
}

// peekPaged is Peek for when the segment at end is paged.
func (l *List) peekPaged(end End) []byte {
	page, number := l.enter(l.segments.indexOf(end), int(end)*int(l.edge(end).count-1), 1-end)
	return page.element(number)
}

// overlap returns the numbers that page and the paged segment s have in common.
func (s *segment) overlap(page *Page) (from, to uint64) {
	from, to = page.Numbers()
	return max(from, s.id), min(to, s.id+uint64(s.count))
}

// pageIn is locate for an edit. If the element is paged, it first makes the page a
// segment again, so that edits cannot shred a run into more pieces than it has pages.
func (l *List) pageIn(i int) (index, within int) {
	index, within = l.locate(i)
	s := *l.segments.at(index)
	if !s.paged {
		return index, within
	}
	page := l.pager.Page(s.id + uint64(within))
	from, to := s.overlap(page)
	data := page.slice(from, to)
	l.tally(&s, -1)
	l.segments.remove(index, 1)
	for _, piece := range [...]segment{
		s.piece(int(to-s.id), int(s.count)),
		{buf: data, hi: int32(len(data)), count: int32(to - from), shared: true},
		s.piece(0, int(from-s.id)),
	} {
		if piece.count > 0 {
			l.tally(&piece, +1)
			l.segments.insert(index, piece)
		}
	}
	return l.locate(i)
}

// sift is Remove for more elements than it would do to bring in a page for each.
// It cuts runs around them instead.
func (l *List) sift(indexes []int) {
	old, base := *l, 0
	*l = List{pager: old.pager}
	for i := range old.segments.len {
		s := old.segments.at(i)
		count := int(s.count)
		n := countBelow(indexes, base+count)
		switch {
		case n == 0:
			l.append(*s)
		case s.paged:
			from := 0
			for _, removed := range indexes[:n] {
				l.keep(s.piece(from, removed-base))
				from = removed - base + 1
			}
			l.keep(s.piece(from, count))
		default:
			old.removeWithin(s, base, indexes[:n])
			l.append(*s)
		}
		base, indexes = base+count, indexes[n:]
	}
	l.tidy(0, l.segments.len)
}

// keep appends a paged segment, or its elements if they are too few bytes to be
// worth a run.
func (l *List) keep(s segment) {
	const sliver = 256
	if s.size() > sliver {
		l.append(s)
		return
	}
	for i := range uint64(s.count) {
		l.Push(Back, string(l.pager.Page(s.id+i).element(s.id+i)))
	}
}
