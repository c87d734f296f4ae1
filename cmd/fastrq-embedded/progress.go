package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const progressEvery = 250 * time.Millisecond

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// showProgress keeps one line of a terminal up to date, until stop is called.
func showProgress(out io.Writer, status func() string) (stop func()) {
	if !isTerminal(out) {
		return func() {}
	}
	return keepShowing(out, status)
}

// keepShowing shows nothing for work that is over at once.
func keepShowing(out io.Writer, status func() string) (stop func()) {
	done, began := make(chan struct{}), time.Now()
	show := func(ending string) {
		fmt.Fprintf(out, "\r%s in %v\x1b[K%s", status(), time.Since(began).Round(100*time.Millisecond), ending)
	}
	var showing sync.WaitGroup
	showing.Go(func() {
		for shown := false; ; shown = true {
			select {
			case <-time.After(progressEvery):
				show("")
			case <-done:
				if shown {
					show("\n")
				}
				return
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}
