package main

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/fastrq/fastrq-embedded/queue"
)

func parseScore(text string) (float64, error) {
	score, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(score) {
		return 0, fmt.Errorf("want a score such as 2, -0.5 or inf, not %.64q", text)
	}
	return score, nil
}

// decodeScore fills a *float64. Kong's own mapper takes -1 for a flag.
func decodeScore(ctx *kong.DecodeContext, target reflect.Value) error {
	score, err := parseScore(ctx.Scan.Pop().String())
	target.Set(reflect.ValueOf(&score))
	return err
}

// parseScored reads what appendScored writes: a score, a tab or a space, and a value.
func parseScored(text string) (queue.Item, error) {
	i := strings.IndexAny(text, "\t ")
	if i < 0 {
		return queue.Item{}, fmt.Errorf("want a score, a tab or space, and a value, not %.64q", text)
	}
	score, err := parseScore(text[:i])
	return queue.Item{Value: text[i+1:], Score: score}, err
}

func (p printer) appendScored(buf []byte, item queue.Item) []byte {
	notation := byte('f') // keeps timestamps readable
	if size := math.Abs(item.Score); size >= 1e21 || size != 0 && size < 1e-6 {
		notation = 'e'
	}
	buf = strconv.AppendFloat(buf, item.Score, notation, -1, 64)
	return p.appendValue(append(buf, '\t'), item.Value)
}

func (p printer) appendUnscored(buf []byte, item queue.Item) []byte {
	return p.appendValue(buf, item.Value)
}
