package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/visible"
	"github.com/fastrq/fastrq-embedded/persist"
)

type lsCommand struct {
	location
	DB   int  `placeholder:"N" help:"List this database, as chosen by SELECT, not database 0."`
	JSON bool `help:"Print a JSON array, not a table."`
}

func (c *lsCommand) Run(ctx context.Context, std streams) error {
	var keys []engine.KeyInfo
	err := c.use(func(db *engine.DB) error {
		return db.Update(ctx, func(tx *engine.Tx) (err error) {
			if err := tx.Select(c.DB); err != nil {
				return err
			}
			keys, _, err = tx.Scan(0, math.MaxInt)
			return err
		})
	}, persist.MustExist())
	if err != nil {
		return err
	}
	// The directory is free again by now, however slowly the output is read.
	slices.SortFunc(keys, func(a, b engine.KeyInfo) int { return cmp.Compare(a.Name, b.Name) })
	if c.JSON {
		return writeJSON(std.out, keys)
	}
	return writeTable(std.out, keys, time.Now())
}

// writeTable puts the key last, where neither its length nor its script can
// upset the columns.
func writeTable(out io.Writer, keys []engine.KeyInfo, now time.Time) error {
	buffered := bufio.NewWriter(out)
	table := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TYPE\tLENGTH\tTTL\tKEY")
	for _, key := range keys {
		ttl := "-"
		if !key.Deadline.IsZero() {
			ttl = max(key.Deadline.Sub(now), 0).Round(time.Second).String()
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", key.Kind, key.Len, ttl, visible.String(key.Name))
	}
	return cmp.Or(table.Flush(), buffered.Flush())
}

type keyJSON struct {
	Key       string `json:"key"`
	KeyBase64 []byte `json:"key_base64,omitempty"` // if JSON cannot hold the key exactly
	Type      string `json:"type"`
	Length    int    `json:"length"`
	Deadline  int64  `json:"deadline_ms,omitempty"`
}

func writeJSON(out io.Writer, keys []engine.KeyInfo) error {
	rows := make([]keyJSON, len(keys))
	for i, key := range keys {
		rows[i] = keyJSON{Key: key.Name, Type: key.Kind.String(), Length: key.Len}
		if !utf8.ValidString(key.Name) {
			rows[i].KeyBase64 = []byte(key.Name)
		}
		if !key.Deadline.IsZero() {
			rows[i].Deadline = key.Deadline.UnixMilli()
		}
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(rows)
}
