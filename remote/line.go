package remote

import (
	"container/list"
	"sync"
)

// lines has the calls that wait, in one line for each thing that they wait for.
type lines struct {
	mu     sync.Mutex
	byName map[any]*list.List // of chan struct{}
}

// join adds a call to a line. turn is closed once the call is first. It must leave
// whether or not that has come.
func (ls *lines) join(name any) (turn <-chan struct{}, leave func()) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	line, first := ls.byName[name], make(chan struct{})
	if line == nil {
		if line = list.New(); ls.byName == nil {
			ls.byName = map[any]*list.List{}
		}
		ls.byName[name] = line
		close(first)
	}
	place := line.PushBack(first)
	return first, func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		wasFirst := place == line.Front()
		if line.Remove(place); line.Len() == 0 {
			delete(ls.byName, name)
		} else if wasFirst {
			close(line.Front().Value.(chan struct{}))
		}
	}
}
