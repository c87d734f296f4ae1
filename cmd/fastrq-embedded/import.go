package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/fastrq/fastrq-embedded/internal/transfer"
	"github.com/fastrq/fastrq-embedded/queue"
)

var errKept = errors.New("imported all but the keys that exist")

// jsonLines leaves every byte to the parser, for which the CR of a CRLF is a space.
var jsonLines = framing{
	text: true, clean: func(line []byte) ([]byte, error) { return line, nil },
	max: transfer.MaxLine, errLong: fmt.Errorf("line is %w: the limit is %d bytes", queue.ErrTooLarge, transfer.MaxLine),
}

type importCommand struct {
	databases
	File string `arg:"" optional:"" help:"What to read, if not standard input."`

	Skip    bool `xor:"existing" help:"Leave keys that exist as they are, and do not fail for them."`
	Replace bool `xor:"existing" help:"Replace keys that exist."`
	Append  bool `xor:"existing" help:"Add to keys that exist."`
}

func (c *importCommand) Run(ctx context.Context, std streams) error {
	im := &transfer.Import{DB: c.named()}
	if c.Replace {
		im.Existing = transfer.Replace
	} else if c.Append {
		im.Existing = transfer.Append
	}
	if !isStandard(c.File) || !isTerminal(std.in) {
		defer showProgress(std.err, keysMoved(&im.Progress))()
	}
	err := readFrom(c.File, std.in, func(in io.Reader) error {
		return c.useClients(func(to transfer.Databases) error {
			im.To = to
			if _, err := to(ctx, max(im.DB, 0)); err != nil { // before any input is taken
				return err
			}
			return im.Close(ctx, readBatches(ctx, in, &jsonLines, func(batch []record) error {
				for _, r := range batch {
					if err := im.Add(ctx, r.number, r.text); err != nil {
						return err
					}
				}
				return nil
			}))
		})
	})
	if err == nil && im.Kept.Count > 0 && !c.Skip {
		return fmt.Errorf("%w: %v; see --skip, --replace and --append", errKept, im.Kept)
	}
	return err
}
