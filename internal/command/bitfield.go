package command

import (
	"math/big"
	"slices"
	"strings"

	"github.com/fastrq/fastrq-embedded/internal/number"
	"github.com/fastrq/fastrq-embedded/queue"
)

// BITFIELD is here for Sidekiq, which keeps its histograms with it.

type bitAction uint8

const (
	bitGet bitAction = iota
	bitSet
	bitAdd
)

type overflow uint8

const (
	wrap overflow = iota
	clamp
	refuse
)

// A bitOp reads or writes an integer of some bits in a string.
type bitOp struct {
	action        bitAction
	overflow      overflow
	signed        bool
	width, offset int // in bits
	operand       int64
}

func (c *Call) bitOps() (ops []bitOp) {
	var op bitOp
	for c.More() {
		switch {
		case c.Option("get", 2):
			op.action = bitGet
		case c.Option("set", 3):
			op.action = bitSet
		case c.Option("incrby", 3):
			op.action = bitAdd
		case c.Option("overflow", 1):
			i := slices.Index([]string{"wrap", "sat", "fail"}, strings.ToLower(c.Next()))
			c.Require(i >= 0, Error("ERR Invalid OVERFLOW type specified"))
			op.overflow = overflow(i)
			continue
		default:
			c.Fail(ErrSyntax)
		}
		if op.locate(c); op.action != bitGet {
			op.operand = c.Int64()
		}
		ops = append(ops, op)
	}
	return ops
}

// locate reads the type and the offset.
func (op *bitOp) locate(c *Call) {
	word := strings.ToLower(c.Next())
	op.signed = strings.HasPrefix(word, "i")
	width, _ := number.ParseInt(word[min(1, len(word)):])
	c.Require(width >= 1 && (op.signed && width <= 64 || strings.HasPrefix(word, "u") && width <= 63),
		Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."))
	word, inWidths := strings.CutPrefix(c.Next(), "#")
	offset, ok := number.ParseInt(word)
	if inWidths {
		offset = min(offset, 8*queue.MaxValueSize) * width
	}
	c.Require(ok && offset >= 0 && offset <= 8*queue.MaxValueSize-width, Error("ERR bit offset is not an integer or out of range"))
	op.width, op.offset = int(width), int(offset)
}

func bitfield(c *Call) error {
	key, ops := c.Next(), c.bitOps()
	writes := slices.ContainsFunc(ops, func(op bitOp) bool { return op.action != bitGet })
	c.Require(!writes || c.Command.Flags&Write != 0, Error("ERR BITFIELD_RO only supports the GET subcommand"))
	if c.Err != nil {
		return c.Err
	}
	if _, err := c.Tx.StrLen(key); err != nil {
		return err
	}
	return array(c, ops, func(op bitOp) error { return op.apply(c, key) })
}

func (op *bitOp) apply(c *Call, key string) error {
	first, last := op.offset/8, (op.offset+op.width-1)/8
	stored, err := c.Tx.GetRange(key, first, last)
	if err != nil {
		return err
	}
	data := make([]byte, last-first+1)
	copy(data, stored)

	old := op.decode(data)
	if op.action == bitGet {
		return c.integer64(old, nil)
	}
	result, ok := op.result(old)
	switch {
	case !ok:
		c.Out.Null()
	case op.action == bitSet:
		c.Out.Int64(old)
	default:
		c.Out.Int64(result)
	}
	if ok {
		op.encode(data, result)
	}
	_, err = c.Tx.SetRange(key, first, string(data))
	return err
}

// result returns what to store in place of old, unless it overflows and must not.
func (op *bitOp) result(old int64) (n int64, ok bool) {
	exact := big.NewInt(op.operand)
	switch {
	case op.action == bitAdd:
		exact.Add(exact, big.NewInt(old))
		n = old
	case !op.signed:
		exact.SetUint64(uint64(op.operand))
	}
	low, high := int64(0), int64(1)<<op.width-1
	if op.signed {
		low = -1 << (op.width - 1)
		high = ^low
	}
	switch below := exact.Cmp(big.NewInt(low)) < 0; {
	case op.overflow == wrap || !below && exact.Cmp(big.NewInt(high)) <= 0:
		return op.extend(uint64(n + op.operand)), true
	case below:
		return low, op.overflow == clamp
	}
	return high, op.overflow == clamp
}

// extend returns the integer that the low bits of n hold.
func (op *bitOp) extend(n uint64) int64 {
	unused := 64 - op.width
	if op.signed {
		return int64(n<<unused) >> unused
	}
	return int64(n << unused >> unused)
}

func (op *bitOp) decode(data []byte) int64 {
	var n uint64
	for i := range op.width {
		at := op.offset%8 + i
		n = n<<1 | uint64(data[at/8]>>(7-at%8)&1)
	}
	return op.extend(n)
}

func (op *bitOp) encode(data []byte, n int64) {
	for i := range op.width {
		at, bit := op.offset%8+i, byte(n>>(op.width-1-i)&1)
		data[at/8] = data[at/8]&^(0x80>>(at%8)) | bit<<(7-at%8)
	}
}
