package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/fastrq/fastrq-embedded/internal/transfer"
	"github.com/fastrq/fastrq-embedded/persist"
)

type exportCommand struct {
	databases
	File  string `arg:"" optional:"" help:"Where to write, if not to standard output."`
	Match string `default:"*" placeholder:"PATTERN" help:"Export only the keys that match, as in 'mail:*'."`
}

func (c *exportCommand) Run(ctx context.Context, std streams) error {
	export := &transfer.Export{DB: c.named(), Pattern: c.Match}
	if !isStandard(c.File) || !isTerminal(std.out) {
		defer showProgress(std.err, keysMoved(&export.Progress))()
	}
	err := c.useClients(func(from transfer.Databases) error {
		export.From = from
		return writeTo(ctx, c.File, forJSON(std.out), func(out io.Writer) error { return export.Run(ctx, out) })
	}, persist.MustExist())
	switch {
	case err != nil:
		return err
	case export.Foreign.Count > 0:
		return fmt.Errorf("exported all but the keys whose types %s lacks: %v", program, export.Foreign)
	case export.FieldDeadlines && c.Match == "*":
		return errors.New("exported all but the deadlines on the fields of hashes, which " + program + " lacks")
	}
	return nil
}

func keysMoved(p *transfer.Progress) func() string {
	return func() string { return fmt.Sprintf("%d keys, %d elements", p.Keys.Load(), p.Elements.Load()) }
}
