package persist

import (
	"cmp"
	"context"
	"strconv"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
)

const (
	tablePrefix = "checkpoint-"
	// maxTableSize keeps the unit in which Pebble gives back disk space small.
	maxTableSize = 64 << 20
)

// A checkpoint writes sorted tables, which Pebble then ingests all at once. That
// writes each byte once, with no limit on size, where a batch would write it to
// a log first and is limited to 4 GiB.
type checkpoint struct {
	store        *store
	firstJournal uint64 // the first that it does not cover

	paths []string
	table *sstable.Writer // open for the last of paths, or nil
	size  int             // of table
	err   error
}

// open makes sure that there is a table to write to, unless there was an error.
func (c *checkpoint) open() bool {
	if c.table == nil && c.err == nil {
		name := tablePrefix + strconv.Itoa(len(c.paths))
		file, err := c.store.dir.create(name)
		if c.err = err; err == nil {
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
		if c.size += len(key) + len(value); c.size >= maxTableSize {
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
	if c.open() {
		c.err = c.table.DeleteRange(from, to)
	}
}

func (c *checkpoint) Split() {
	if c.table != nil {
		c.err, c.table = cmp.Or(c.err, c.table.Close()), nil
	}
}

func (c *checkpoint) Commit() error {
	if c.Split(); c.err != nil {
		return c.err
	}
	err := c.store.pebble.Ingest(context.Background(), c.paths)
	if err = cmp.Or(c.store.guard.err(), err); err != nil {
		return err
	}
	return c.store.removeObsolete(c.firstJournal)
}
