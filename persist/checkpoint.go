package persist

import (
	"cmp"
	"context"
	"strconv"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	tablePrefix = "checkpoint-"
	// A table goes to the disk this much at a time. All at once, it would hold up the
	// journal's syncs, and with them every call.
	tableBytesPerSync = 256 << 10
)

// A checkpoint writes sorted tables, which Pebble then ingests all at once. That
// writes each byte once, with no limit on size, where a batch would write it to
// a log first and is limited to 4 GiB.
type checkpoint struct {
	store        *store
	firstJournal uint64 // the first that it does not cover
	covers       int64  // bytes of journal
	deletes      bool   // any range

	paths     []string
	table     *sstable.Writer // open for the last of paths, or nil
	size      int64           // of table
	deletedTo []byte          // where the last range that table deletes ends
	err       error
}

// open makes sure that there is a table to write to, unless there was an error.
func (c *checkpoint) open() bool {
	if c.table == nil && c.err == nil {
		name := tablePrefix + strconv.Itoa(len(c.paths))
		file, err := c.store.dir.create(name)
		if c.err = err; err == nil {
			file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: tableBytesPerSync})
			options := c.store.options.MakeWriterOptions(0, c.store.pebble.TableFormat())
			c.table, c.size = sstable.NewWriter(objstorageprovider.NewFileWritable(file), options), 0
			c.paths = append(c.paths, c.store.dir.join(name))
		}
	}
	return c.err == nil
}

func (c *checkpoint) Set(key, value []byte) {
	if c.open() {
		c.err = c.table.Set(key, value)
		// A table is the unit in which Pebble gives back disk space.
		if c.size += int64(len(key) + len(value)); c.size >= 2*c.store.space.checkpoint {
			c.Split()
		}
	}
}

func (c *checkpoint) Delete(key []byte) {
	if c.open() {
		c.err = c.table.Delete(key)
	}
}

func (c *checkpoint) DeleteRange(from, to []byte) {
	// To apply a table of deletions, Pebble rewrites all that lies between them.
	if c.deletedTo != nil {
		if between, err := c.store.pebble.EstimateDiskUsage(c.deletedTo, from); err != nil || int64(between) > c.store.space.checkpoint {
			c.Split()
		}
	}
	if c.open() {
		c.deletes = true
		c.err, c.deletedTo = c.table.DeleteRange(from, to), append(c.deletedTo[:0], to...)
	}
}

func (c *checkpoint) Split() {
	if c.table != nil {
		c.err, c.table, c.deletedTo = cmp.Or(c.err, c.table.Close()), nil, nil
	}
}

func (c *checkpoint) Commit() error {
	if c.Split(); c.err != nil {
		return c.err
	}
	err := c.store.pebble.Ingest(context.Background(), c.paths)
	if err = cmp.Or(c.store.guard.err(), diagnose(err)); err != nil {
		return err
	}
	defer c.store.upkeep.request()
	c.store.journalBytes.Add(-c.covers)
	if err := c.store.removeObsolete(c.firstJournal); err != nil {
		return err
	}
	// Moves go on in the reserve, and must not fill it faster than it is freed.
	// Writers wait for a checkpoint that is slow.
	if space := c.store.space; c.deletes && space.room() < -2*space.checkpoint {
		_ = c.store.compact(context.Background()) // the checkpoint stands even so
	}
	return nil
}
