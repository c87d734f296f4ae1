package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// isStandard reports whether a file's name stands for standard input or output.
func isStandard(name string) bool { return name == "" || name == "-" }

// An interruptible is a Read or a Write that gives up as soon as ctx ends, even if the
// other end of a pipe has stalled. The call that it leaves behind has its own bytes.
type interruptible struct {
	ctx  context.Context
	call func([]byte) (int, error)
}

func (i interruptible) Write(p []byte) (int, error) { return i.do(slices.Clone(p)) }

func (i interruptible) Read(p []byte) (int, error) {
	own := make([]byte, len(p))
	n, err := i.do(own)
	return copy(p, own[:n]), err
}

func (i interruptible) do(own []byte) (int, error) {
	if i.ctx.Err() != nil {
		return 0, errInterrupted
	}
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = i.call(own)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-i.ctx.Done():
		return 0, errInterrupted
	}
}

// readFrom passes read the named file, or else stdin.
func readFrom(name string, stdin io.Reader, read func(io.Reader) error) error {
	if isStandard(name) {
		return read(stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}

// writeTo passes write the named file, or else stdout. The file is for this user alone,
// and takes the place of an older one only once it is whole and synced.
func writeTo(ctx context.Context, name string, stdout io.Writer, write func(io.Writer) error) error {
	if isStandard(name) {
		return write(interruptible{ctx, stdout.Write})
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() { // a pipe or a device
		file, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(write(interruptible{ctx, file.Write}), file.Close())
	}

	file, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), name); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(name)); err == nil {
		_ = dir.Sync() // not every system can
		dir.Close()
	}
	return nil
}
