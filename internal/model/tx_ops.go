package model

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// This file has transactions, and the operations that only a Tx has.

// An ending is how a transaction's function returns.
type ending string

const (
	commits ending = "commits"
	fails   ending = "fails"
	panics  ending = "panics"
)

// ErrAborted is what a transaction that does not commit returns, or panics with.
var ErrAborted = errors.New("aborted on purpose")

// updateOp goes on after a step that fails, which must have changed nothing.
func updateOp(steps []Op, end ending) Op {
	return Op{
		name: "Update", args: []any{steps, end},
		model: func(m *Model) Outcome {
			if end != commits {
				m = m.Clone()
			}
			o := Outcome{Value: each(steps, func(step Op) Outcome { return step.Apply(m) })}
			if end != commits {
				o.Err = ErrAborted
			}
			return o
		},
		handle: func(ctx context.Context, b queue.Backend) (o Outcome) {
			defer func() {
				if r := recover(); r == any(ErrAborted) {
					o.Err = ErrAborted
				} else if r != nil {
					panic(r)
				}
			}()
			o.Err = b.(*engine.DB).Update(ctx, func(tx *engine.Tx) error {
				o.Value = each(steps, func(step Op) Outcome { return step.tx(tx) })
				if end == panics {
					panic(ErrAborted)
				}
				if end == fails {
					return ErrAborted
				}
				return nil
			})
			return o
		},
	}
}

// editing returns the model's side of an Op that may change the items of a key.
func editing(key string, kind engine.Kind, edit func([]queue.Item) ([]queue.Item, Outcome)) func(*Model) Outcome {
	return func(m *Model) Outcome {
		items, err := m.get(key, kind)
		if err != nil {
			return Outcome{Err: err}
		}
		items, o := edit(items)
		m.set(key, kind, items)
		return o
	}
}

func txPopNOp(from queue.Source, kind engine.Kind, n int) Op {
	return Op{
		name: "PopN", args: []any{kind, from, n},
		model: func(m *Model) Outcome { return outcome(m.popN(from, kind, n)) },
		tx: func(tx *engine.Tx) Outcome {
			if kind == engine.SortedSet {
				return outcome(tx.ZPopN(from, n))
			}
			return outcome(manyItems(tx.PopN(from, n)))
		},
	}
}

func insertOp(key string, side queue.End, pivot, value string) Op {
	return Op{
		name: "LInsert", args: []any{key, side, pivot, value},
		model: editing(key, engine.List, func(items []queue.Item) ([]queue.Item, Outcome) {
			i := indexOf(items, pivot)
			if i < 0 {
				return items, outcome(-min(len(items), 1), nil)
			}
			return slices.Insert(items, i+int(side), queue.Item{Value: value}), outcome(len(items)+1, nil)
		}),
		tx: func(tx *engine.Tx) Outcome { return outcome(tx.LInsert(key, side, pivot, value)) },
	}
}

// swapOp is LIndex and then LSet.
func swapOp(key string, i int, value string) Op {
	return Op{
		name: "LIndex and LSet", args: []any{key, i, value},
		model: editing(key, engine.List, func(items []queue.Item) ([]queue.Item, Outcome) {
			switch {
			case len(items) == 0:
				return items, Outcome{Err: engine.ErrNoKey}
			case i < -len(items) || i >= len(items):
				return items, Outcome{Err: engine.ErrOutOfRange}
			}
			item := &items[(i+len(items))%len(items)]
			old := item.Value
			item.Value = value
			return items, outcome(old, nil)
		}),
		tx: func(tx *engine.Tx) Outcome {
			old, _ := tx.LIndex(key, i) // LSet fails just when this does
			return outcome(old, tx.LSet(key, i, value))
		},
	}
}

func posOp(key, value string, how engine.Search) Op {
	return Op{
		name: "LPos", args: []any{key, value, how},
		model: reading(key, engine.List, func(items []queue.Item) (found []int) {
			for seen := range items {
				i := seen
				if how.From == queue.Back {
					i = len(items) - 1 - seen
				}
				if items[i].Value == value && (how.MaxLen == 0 || seen < how.MaxLen) {
					found = append(found, i)
				}
			}
			if found = found[min(how.Skip, len(found)):]; how.Count > 0 {
				found = found[:min(how.Count, len(found))]
			}
			return found
		}),
		tx: func(tx *engine.Tx) Outcome { return outcome(tx.LPos(key, value, how)) },
	}
}

func renameOp(from, to string) Op {
	return Op{
		name: "Rename", args: []any{from, to},
		model: func(m *Model) Outcome {
			v := m.keys[from]
			if !m.delete(from) {
				return Outcome{Err: engine.ErrNoKey}
			}
			m.keys[to] = v
			return Outcome{}
		},
		tx: func(tx *engine.Tx) Outcome { return Outcome{Err: tx.Rename(from, to)} },
	}
}

func copyOp(from, to string, replace bool) Op {
	return Op{
		name: "Copy", args: []any{from, to, replace},
		model: func(m *Model) Outcome {
			v, ok := m.keys[from]
			if !ok {
				return Outcome{Err: engine.ErrNoKey}
			}
			if _, taken := m.keys[to]; from == to || taken && !replace {
				return outcome(false, nil)
			}
			m.keys[to] = v
			return outcome(true, nil)
		},
		tx: func(tx *engine.Tx) Outcome { return outcome(tx.Copy(from, to, replace)) },
	}
}

// refuses reports whether when keeps next from replacing old.
func refuses(when engine.When, old, next float64) bool {
	return when&engine.IfMissing != 0 || when&engine.IfGreater != 0 && next <= old || when&engine.IfLess != 0 && next >= old
}

func addIfOp(key string, when engine.When, offered []queue.Item) Op {
	return Op{
		name: "ZAddIf", args: []any{key, when, offered},
		model: editing(key, engine.SortedSet, func(items []queue.Item) ([]queue.Item, Outcome) {
			added, updated := 0, 0
			for _, item := range offered {
				switch i := indexOf(items, item.Value); {
				case i < 0 && when&engine.IfPresent == 0:
					added++
				case i >= 0 && items[i].Score != item.Score && !refuses(when, items[i].Score, item.Score):
					updated++
				default:
					continue
				}
				items = insert(items, engine.SortedSet, 0, item)
			}
			return items, outcome2(added, updated, nil)
		}),
		tx: func(tx *engine.Tx) Outcome { return outcome2(tx.ZAddIf(key, when, offered...)) },
	}
}

func incrOp(key string, by queue.Item) Op {
	return Op{
		name: "ZIncrBy", args: []any{key, by},
		model: editing(key, engine.SortedSet, func(items []queue.Item) ([]queue.Item, Outcome) {
			sum := by
			if i := indexOf(items, by.Value); i >= 0 {
				sum.Score += items[i].Score
			}
			if math.IsNaN(sum.Score) {
				return items, Outcome{Err: queue.ErrNaN}
			}
			return insert(items, engine.SortedSet, 0, sum), outcome(sum.Score, nil)
		}),
		tx: func(tx *engine.Tx) Outcome { return outcome(tx.ZIncrBy(key, by.Value, by.Score)) },
	}
}

// spanOp is ZRange and then, if remove is set, ZRemRange, or else ZCount. pick
// returns the items that span should.
func spanOp(key string, span engine.Span, pick func([]queue.Item) []queue.Item, remove bool) Op {
	return Op{
		name: "ZRange and ZRemRange or ZCount", args: []any{key, span, remove},
		model: editing(key, engine.SortedSet, func(items []queue.Item) ([]queue.Item, Outcome) {
			picked := pick(slices.Clone(items))
			if remove && len(picked) > 0 {
				a, b := slices.Index(items, picked[0]), slices.Index(items, picked[len(picked)-1])
				items = slices.Delete(items, min(a, b), max(a, b)+1)
			}
			return items, outcome2(outcome(picked, nil), len(picked), nil)
		}),
		tx: func(tx *engine.Tx) Outcome {
			picked, count := outcome(tx.ZRange(key, span)), tx.ZCount
			if remove {
				count = tx.ZRemRange
			}
			n, err := count(key, span)
			return outcome2(picked, n, err)
		},
	}
}
