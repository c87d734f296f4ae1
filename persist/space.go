package persist

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fastrq/fastrq-embedded/engine"
)

const (
	ballastName = "ballast"
	minBallast  = 1 << 20

	// These count in checkpoints, which are smaller on a small disk.
	checkpointsPerDisk = 64
	reserveCheckpoints = 8
	ballastCheckpoints = 4
)

// space is a file system that sees to it that consumers can drain a full disk, for
// which they have to write to it. It keeps a reserve that the store does not grow
// into. As another program may take that, it also holds a ballast file, which it
// gives up when a write finds no room.
type space struct {
	vfs.FS
	dir        directory // on FS
	checkpoint int64     // bytes

	mu      sync.Mutex
	ballast atomic.Int64 // bytes
}

func newSpace(dir directory) *space {
	s := &space{FS: dir.fs, dir: dir, checkpoint: engine.DefaultCheckpointBytes}
	if usage, err := s.GetDiskUsage(dir.path); err == nil && usage.TotalBytes > 0 {
		s.checkpoint = int64(min(max(usage.TotalBytes/checkpointsPerDisk, padding), engine.DefaultCheckpointBytes))
	}
	return s
}

// free returns the bytes that are free, or plenty if the file system will not say.
func (s *space) free() int64 {
	const plenty = math.MaxInt64 / 2
	usage, err := s.GetDiskUsage(s.dir.path)
	if err != nil || usage.TotalBytes == 0 {
		return plenty
	}
	return int64(min(usage.AvailBytes, plenty))
}

func (s *space) room() int64 { return s.free() - reserveCheckpoints*s.checkpoint }

// fitBallast sizes the ballast for a store of the given size, if there is room. The
// store works without one, so errors are of no consequence.
func (s *space) fitBallast(stored int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	have, want := s.ballast.Load(), min(minBallast+2*stored, ballastCheckpoints*s.checkpoint)
	if have >= want && have <= 4*want {
		return
	}
	if want = min(2*want, ballastCheckpoints*s.checkpoint); s.room() < want-have && want > have {
		return
	}
	// It grows in place, as another program could take any room that it let go of.
	if have == 0 || want < have {
		s.removeBallast()
	}
	if file, err := s.FS.OpenReadWrite(s.dir.join(ballastName), vfs.WriteCategoryUnspecified); err == nil {
		if file.Preallocate(0, want) == nil {
			s.ballast.Store(want)
		}
		_ = file.Close()
	}
}

func (s *space) removeBallast() {
	_ = s.Remove(s.dir.join(ballastName)) // it may be gone already
	s.ballast.Store(0)
}

// retry does a write that is safe to repeat, and repeats it without the ballast if
// the disk is full.
func (s *space) retry(write func() error) error {
	if err := write(); !errors.Is(err, syscall.ENOSPC) {
		return err
	}
	s.mu.Lock()
	s.removeBallast()
	s.mu.Unlock()
	return write()
}

func (s *space) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return s.open(func() (vfs.File, error) { return s.FS.Create(name, category) })
}

func (s *space) OpenReadWrite(name string, category vfs.DiskWriteCategory, opts ...vfs.OpenOption) (vfs.File, error) {
	return s.open(func() (vfs.File, error) { return s.FS.OpenReadWrite(name, category, opts...) })
}

func (s *space) open(open func() (vfs.File, error)) (file vfs.File, err error) {
	if err := s.retry(func() error { file, err = open(); return err }); err != nil {
		return nil, err
	}
	return retryingFile{file, s}, nil
}

type retryingFile struct {
	vfs.File
	space *space
}

func (f retryingFile) Write(p []byte) (written int, err error) {
	err = f.space.retry(func() error {
		n, err := f.File.Write(p[written:])
		written += n
		return err
	})
	return written, err
}

func (f retryingFile) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.space.retry(func() error { n, err = f.File.WriteAt(p, offset); return err })
	return n, err
}
