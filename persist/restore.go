package persist

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Restore makes a store in dir, which must be missing or empty, from an archive that
// [engine.DB.Backup] wrote. It verifies the checksum, syncs the store, and checks that it
// opens. If it fails, it leaves no part of the archive behind.
func Restore(dir string, archive io.Reader) error {
	if err := restore(directory{vfs.Default, dir}, tar.NewReader(archive)); err != nil {
		return fmt.Errorf("restore %q: %w", dir, err)
	}
	return nil
}

func restore(dir directory, archive *tar.Reader) (err error) {
	if err := dir.checkVacant(); err != nil {
		return err
	}
	if err := dir.fs.MkdirAll(dir.path, 0o700); err != nil {
		return err
	}
	lock, err := lockFile(dir.join(lockName))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := dir.checkVacant(); err != nil {
		return err
	}

	made, err := extract(dir, archive)
	if err == nil {
		err = checkOpens(dir.path)
	}
	if err != nil {
		for _, name := range slices.Backward(made) {
			_ = dir.fs.RemoveAll(dir.join(name)) // the first error is the one that explains
		}
	}
	return err
}

func (d directory) checkVacant() error {
	isStore, err := d.inspect()
	if _, unfinished := d.fs.Stat(d.join(newMarkerName)); isStore || unfinished == nil {
		return fmt.Errorf("it has a store: %w", fs.ErrExist)
	}
	return err
}

// extract returns the names that it has made at the top of dir, even if it fails.
func extract(dir directory, archive *tar.Reader) (made []string, err error) {
	tables := directory{dir.fs, dir.join(pebbleName)}
	made = append(made, pebbleName)
	if err := dir.fs.MkdirAll(tables.path, 0o700); err != nil {
		return made, err
	}
	for sum := newArchiveSum(); ; {
		header, err := archive.Next()
		if err != nil {
			return made, fmt.Errorf("%w: the archive is cut short, or is not a backup (%w)", ErrNotStore, err)
		}
		folder, name := path.Split(header.Name)
		switch file := header.Typeflag == tar.TypeReg && filepath.IsLocal(name) && filepath.Base(name) == name; {
		case header.Name == pebbleName+"/":
		case file && folder == pebbleName+"/":
			err = tables.copy(name, sum.adding(header.Name, archive))
		case file && header.Name == markerName: // it comes last, and makes a store of the rest
			if want, ok := header.PAXRecords[sumRecord]; ok && want != sum.String() {
				return made, fmt.Errorf("%w: the archive fails its checksum", ErrDamaged)
			}
			if err := cmp.Or(tables.sync(), tables.syncAncestors()); err != nil {
				return made, err
			}
			return append(made, name), cmp.Or(dir.copy(name, archive), dir.sync())
		case file && folder == "" && strings.HasPrefix(name, journalPrefix):
			made, err = append(made, name), dir.copy(name, sum.adding(header.Name, archive))
		default:
			err = fmt.Errorf("%w: a backup has no %.64q", ErrNotStore, header.Name)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("%w: the archive is cut short", ErrNotStore)
		}
		if err != nil {
			return made, err
		}
	}
}

func (d directory) copy(name string, from io.Reader) error {
	f, err := d.create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, from)
	return cmp.Or(err, f.Sync(), f.Close())
}

// checkOpens is for a caller that has the lock.
func checkOpens(dir string) error {
	db, err := open(dir, []Option{MustExist(), func(o *options) error {
		o.lock = func(string) (io.Closer, error) { return io.NopCloser(nil), nil }
		return nil
	}})
	if err != nil {
		return err
	}
	return db.Close()
}
