package persist

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"
)

const (
	formatVersion = 1

	// The marker says that a directory is a store. It is written first, under
	// another name, and takes its own once the store is complete.
	markerName    = "FASTRQ"
	newMarkerName = "FASTRQ.new"
	markerFormat  = "fastrq-embedded store, format %d\n"

	lockName   = "FASTRQ.lock"
	pebbleName = "pebble"
)

func marker() []byte { return fmt.Appendf(nil, markerFormat, formatVersion) }

// A directory is where a store lives.
type directory struct {
	fs   vfs.FS
	path string
}

func (d directory) join(name string) string { return d.fs.PathJoin(d.path, name) }

func (d directory) create(name string) (vfs.File, error) {
	return d.fs.Create(d.join(name), vfs.WriteCategoryUnspecified)
}

// sync makes the creation, renaming and removal of the directory's files durable.
func (d directory) sync() error {
	f, err := d.fs.OpenDir(d.path)
	if err != nil {
		return err
	}
	return cmp.Or(f.Sync(), f.Close())
}

func (d directory) read(name string) ([]byte, error) {
	f, err := d.fs.Open(d.join(name))
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, cmp.Or(err, f.Close())
}

func (d directory) write(name string, data []byte) error {
	f, err := d.create(name)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return cmp.Or(err, f.Sync(), f.Close(), d.sync())
}

func (d directory) parent() directory { return directory{d.fs, d.fs.PathDir(d.fs.PathJoin(d.path))} }

// syncAncestors makes the path to the directory durable. Any part of it may be new,
// and made by someone who did not sync it, such as an Open that failed. A part that
// cannot be synced at all is another user's, or on a file system that is read-only.
func (d directory) syncAncestors() error {
	cannot := []error{fs.ErrPermission, errors.ErrUnsupported, syscall.EINVAL, syscall.EROFS}
	for ; d.parent().path != d.path; d = d.parent() {
		err := d.parent().sync()
		if err != nil && !slices.ContainsFunc(cannot, func(target error) bool { return errors.Is(err, target) }) {
			return err
		}
	}
	return nil
}

// inspect reports whether the directory is a store that this version can open.
// It returns false and no error if one may be created there.
func (d directory) inspect() (isStore bool, err error) {
	names, err := d.fs.List(d.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case slices.Contains(names, markerName):
		return true, d.checkMarker()
	case slices.Contains(names, newMarkerName):
		return false, nil
	}
	for _, name := range names {
		// File systems and file managers put the last two in empty directories.
		if name != lockName && name != "lost+found" && name != ".DS_Store" {
			return false, fmt.Errorf("%w: it has %q, and no %s file", ErrNotStore, name, markerName)
		}
	}
	return false, nil
}

func (d directory) checkMarker() error {
	text, err := d.read(markerName)
	if err != nil {
		return err
	}
	var version int
	if _, err := fmt.Sscanf(string(text), markerFormat, &version); err != nil || version < 1 {
		return fmt.Errorf("%w: its %s file reads %.64q", ErrNotStore, markerName, text)
	}
	if version > formatVersion {
		return fmt.Errorf("%w: it is %d, and this version reads up to %d", ErrNewerFormat, version, formatVersion)
	}
	return nil
}

// lockFile takes a flock. Pebble's own lock is not enough: it lets the same
// process in twice through a symlink, and is lost if anything in the process
// opens and closes its file.
func lockFile(path string) (io.Closer, error) {
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrLocked
	}
	return lock, nil
}
