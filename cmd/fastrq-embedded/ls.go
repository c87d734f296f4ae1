package main

import (
	"context"
	"fmt"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/transfer"
	"github.com/fastrq/fastrq-embedded/internal/visible"
	"github.com/fastrq/fastrq-embedded/persist"
)

type lsCommand struct {
	databases
	report
	Pattern string `arg:"" optional:"" default:"*" help:"List only the keys that match, as in 'mail:*'."`
}

func (c *lsCommand) Run(ctx context.Context, std streams) error {
	var keys []transfer.Key
	err := c.useClients(func(open transfer.Databases) error {
		db, err := open(ctx, max(c.named(), 0))
		if err == nil {
			keys, err = transfer.List(ctx, db, c.Pattern)
		}
		return err
	}, persist.MustExist())
	if err != nil {
		return err
	}
	// The directory is free again by now, however slowly the output is read.
	rows := make([]keyRow, len(keys))
	for i, key := range keys {
		rows[i] = keyRow{key.Name, ifBinary(key.Name), key.Type, key.Len, key.Deadline}
	}
	return writeRows(c.report, std.out, "TYPE\tLENGTH\tTTL\tKEY", rows)
}

type keyRow struct {
	Key       string `json:"key"`
	KeyBase64 []byte `json:"key_base64,omitempty"`
	Type      string `json:"type"`
	Length    int    `json:"length"`
	Deadline  int64  `json:"deadline_ms,omitempty"`
}

func (r keyRow) cells() string {
	ttl := "-"
	if r.Deadline != 0 {
		ttl = max(time.Until(time.UnixMilli(r.Deadline)), 0).Round(time.Second).String()
	}
	return fmt.Sprintf("%s\t%d\t%s\t%s", visible.String(r.Type), r.Length, ttl, visible.String(r.Key))
}
