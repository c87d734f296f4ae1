package list

// A ring is a circular buffer of segments whose capacity is a power of two.
type ring struct {
	slots []segment
	head  int
	len   int
}

func (r *ring) at(i int) *segment { return &r.slots[(r.head+i)&(len(r.slots)-1)] }

// indexOf returns the index of the segment at end.
func (r *ring) indexOf(end End) int {
	if end == Front {
		return 0
	}
	return r.len - 1
}

// insert puts s before the i'th segment, shifting the shorter side.
func (r *ring) insert(i int, s segment) {
	if r.len == len(r.slots) {
		r.resize(max(1, 2*r.len))
	}
	if i < r.len-i {
		r.head--
		for j := range i {
			*r.at(j) = *r.at(j + 1)
		}
	} else {
		for j := r.len; j > i; j-- {
			*r.at(j) = *r.at(j - 1)
		}
	}
	*r.at(i) = s
	r.len++
}

// remove takes out n segments from the i'th on, shifting the shorter side.
func (r *ring) remove(i, n int) {
	vacated := r.len - n
	if i < r.len-i-n {
		for j := i - 1; j >= 0; j-- {
			*r.at(j + n) = *r.at(j)
		}
		r.head += n
		vacated = -n
	} else {
		for j := i + n; j < r.len; j++ {
			*r.at(j - n) = *r.at(j)
		}
	}
	for j := range n {
		*r.at(vacated + j) = segment{}
	}
	r.len -= n

	capacity := len(r.slots)
	for capacity > 4 && r.len <= capacity/4 {
		capacity /= 2
	}
	if capacity < len(r.slots) {
		r.resize(capacity)
	}
}

func (r *ring) resize(capacity int) {
	slots := make([]segment, capacity)
	for i := range r.len {
		slots[i] = *r.at(i)
	}
	r.slots, r.head = slots, 0
}
