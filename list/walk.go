package list

import "iter"

// A cursor gives out a list's encoded elements, a segment or a page at a time.
type cursor struct {
	list          *List
	index, within int // of the next element; within may be one step off its segment
}

func (l *List) cursorAt(i int) cursor {
	index, within := l.locate(i)
	return cursor{l, index, within}
}

// forward returns elements of which the cursor's is the first, and moves past them.
func (c *cursor) forward() []byte {
	s := c.list.segments.at(c.index)
	if c.within == int(s.count) {
		c.index, c.within = c.index+1, 0
		s = c.list.segments.at(c.index)
	}
	if !s.paged {
		start := s.offset(c.within)
		c.within = int(s.count)
		return s.data()[start:]
	}
	page, number := c.list.enter(c.index, c.within, Back)
	_, to := s.overlap(page)
	c.within = int(to - s.id)
	return page.slice(number, to)
}

// backward returns elements of which the cursor's is the last, and moves past them.
func (c *cursor) backward() []byte {
	if c.within < 0 {
		c.index--
		c.within = int(c.list.segments.at(c.index).count) - 1
	}
	s := c.list.segments.at(c.index)
	if !s.paged {
		end := s.offset(c.within + 1)
		c.within = -1
		return s.data()[:end]
	}
	page, number := c.list.enter(c.index, c.within, Front)
	from, _ := s.overlap(page)
	c.within = int(from-s.id) - 1
	return page.slice(from, number+1)
}

// Walk yields the i'th element and those after it in the direction of toward,
// with their indexes; nothing if i is out of range. The bytes are the list's
// own, and the list must not change during the walk.
func (l *List) Walk(i int, toward End) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		if i < 0 || i >= l.len {
			return
		}
		if toward == Back {
			l.walkForward(i, yield)
		} else {
			l.walkBackward(i, yield)
		}
	}
}

func (l *List) walkForward(i int, yield func(int, []byte) bool) {
	var data []byte
	for c := l.cursorAt(i); i < l.len; i++ {
		if len(data) == 0 {
			data = c.forward()
		}
		var value []byte
		if value, data = first(data); !yield(i, value) {
			return
		}
	}
}

func (l *List) walkBackward(i int, yield func(int, []byte) bool) {
	var data []byte
	for c := l.cursorAt(i); i >= 0; i-- {
		if len(data) == 0 {
			data = c.backward()
		}
		var value []byte
		if value, data = last(data); !yield(i, value) {
			return
		}
	}
}

// Find yields the indexes of the elements that equal value, among the limit
// elements nearest to from, nearest first. The list must not change meanwhile.
func (l *List) Find(value string, from End, limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		limit := min(limit, l.len)
		if from == Front {
			l.findForward(value, limit, yield)
			return
		}
		for i, element := range l.Walk(l.len-1, Front) {
			if i < l.len-limit || string(element) == value && !yield(i) {
				return
			}
		}
	}
}

func (l *List) findForward(value string, limit int, yield func(int) bool) {
	for c, i := (cursor{list: l}), 0; i < limit; {
		i = match(c.forward(), value, i, limit, yield)
	}
}

// match yields the indexes below limit of the elements in data that equal value,
// counting from i. It returns the next index, or limit if yield has had enough. This
// is the hot loop of every search, so it does without Walk's call for each element.
func match(data []byte, value string, i, limit int, yield func(int) bool) int {
	for ; len(data) > 0 && i < limit; i++ {
		if n := len(value); 0 < n && n < 0x80 {
			// Elements as long as value lie at a fixed stride, so the processor can look at
			// the next without waiting for the length of this one.
			at, tail := 0, value[n-1]
			for ; at+n+2 < len(data) && int(data[at]) == n && data[at+n] != tail; at += n + 2 {
				i++
			}
			if data = data[at:]; i >= limit {
				break
			}
		}
		var element []byte
		if element, data = first(data); equal(element, value) && !yield(i) {
			return limit
		}
	}
	return i
}

// equal looks at the last byte first: queued values tend to start alike.
func equal(element []byte, value string) bool {
	n := len(value)
	return len(element) == n && (n == 0 || element[n-1] == value[n-1] && string(element) == value)
}
