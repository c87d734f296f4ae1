package persist

import (
	"cmp"
	"os"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// stagingRoot starts the paths that are in memory. No real one has a NUL.
const stagingRoot = "\x00staging"

// staging is a file system with a directory in memory, where Pebble can write the
// manifest for a backup, and link its tables, without touching the disk.
type staging struct {
	vfs.FS
	memory *vfs.MemFS
}

// A stagedFile that is a link has no data.
type stagedFile struct {
	name string
	data []byte
}

// capture returns what write puts in a new directory. There is one at a time.
func (s staging) capture(write func(dir string) error) (files []stagedFile, err error) {
	dir := directory{s.memory, s.PathJoin(stagingRoot, pebbleName)}
	if err := cmp.Or(s.memory.RemoveAll(stagingRoot), s.memory.MkdirAll(stagingRoot, 0o700), write(dir.path)); err != nil {
		return nil, err
	}
	dir.path = memoryPath(dir.path)
	names, err := s.memory.List(dir.path)
	for _, name := range names {
		data, failed := dir.read(name)
		files, err = append(files, stagedFile{name, data}), cmp.Or(err, failed)
	}
	return files, err
}

func staged(name string) bool { return strings.HasPrefix(name, stagingRoot) }

// memoryPath gives name the separators of vfs.MemFS, which Windows does not use.
func memoryPath(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func (s staging) route(name string) (vfs.FS, string) {
	if staged(name) {
		return s.memory, memoryPath(name)
	}
	return s.FS, name
}

func (s staging) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	fs, name := s.route(name)
	return fs.Create(name, category)
}

func (s staging) Link(from, to string) error {
	if staged(to) {
		return directory{s.memory, memoryPath(s.PathDir(to))}.write(s.PathBase(to), nil)
	}
	return s.FS.Link(from, to)
}

func (s staging) OpenDir(name string) (vfs.File, error) {
	fs, name := s.route(name)
	return fs.OpenDir(name)
}

func (s staging) MkdirAll(name string, perm os.FileMode) error {
	fs, name := s.route(name)
	return fs.MkdirAll(name, perm)
}

func (s staging) List(name string) ([]string, error) {
	fs, name := s.route(name)
	return fs.List(name)
}

func (s staging) Stat(name string) (vfs.FileInfo, error) {
	fs, name := s.route(name)
	return fs.Stat(name)
}
