package server

import (
	"net"
	"runtime"
	"sync"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/socket"
)

// maxPollers is about as many as one writer can keep busy.
const maxPollers = 8

// pollers are the goroutines that serve plain sockets, many each. There is one for
// every two processors: the rest are for the disk, the collector and the program.
type pollers struct {
	all     []*socket.Poller[*conn]
	next    int
	running sync.WaitGroup
}

// adopt gives c a polled socket in place of nc, if it can. It needs the server's lock.
func (ps *pollers) adopt(c *conn, nc net.Conn) bool {
	if !socket.Pollable(nc) {
		return false
	}
	if len(ps.all) < min(runtime.GOMAXPROCS(0)/2, maxPollers) {
		if p, err := socket.NewPoller[*conn](); err == nil {
			ps.all = append(ps.all, p)
			ps.running.Go(func() { poll(c.server.db, p) })
		}
	}
	if len(ps.all) == 0 {
		return false
	}
	ps.next = (ps.next + 1) % len(ps.all)
	p := ps.all[ps.next]
	s := p.Adopt(nc)
	if s != nil {
		c.socket, c.joinPoller = s, func() error { return p.Add(s, c) }
	}
	return s != nil
}

// close needs the server's lock, and every connection to have ended.
func (ps *pollers) close() {
	for _, p := range ps.all {
		p.Close()
	}
	ps.all = nil
	ps.running.Wait()
}

// poll does what conn.serve does, but each step for all the connections that are
// ready, so that they share one turn and one sync.
func poll(db *engine.DB, p *socket.Poller[*conn]) {
	var ready []*conn
	turn := func(t *engine.Turn) {
		for _, c := range ready {
			c.turn(t)
		}
	}
	// keep drops from ready the connections that do not go on after step.
	keep := func(step func(*conn) bool) {
		kept := ready[:0]
		for _, c := range ready {
			if step(c) {
				kept = append(kept, c)
			} else {
				p.Remove(c.socket.(*socket.Polled[*conn]))
				go c.finish()
			}
		}
		clear(ready[len(kept):])
		ready = kept
	}
	for {
		var open bool
		if ready, open = p.Wait(ready); !open {
			return
		}
		keep((*conn).read)
		err := db.Turn(turn)
		keep(func(c *conn) bool {
			if c.more {
				c.Wake()
			}
			return c.reply(err)
		})
	}
}
