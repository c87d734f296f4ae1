package model

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

// This file has the operations of the handles, most of which a Tx has too.

func pushOp(h Handle, cond queue.Cond, items []queue.Item) Op {
	return Op{
		name: "PushIf", args: []any{h, cond, items},
		model: func(m *Model) Outcome { return outcome(m.push(h, cond, items)) },
		handle: func(ctx context.Context, b queue.Backend) Outcome {
			if cond == queue.Always {
				return outcome(h.Open(b).Push(ctx, items...))
			}
			return outcome(h.Open(b).PushIf(ctx, cond, items...))
		},
		tx: func(tx *engine.Tx) Outcome {
			if h.Type == Priority {
				return outcome(tx.ZPush(h.target(), cond, items...))
			}
			return outcome(pushedItems(tx.Push(h.target(), cond, Values(items)...)))
		},
	}
}

func pushWaitOp(h Handle, items []queue.Item) Op {
	return Op{
		name: "PushWait", args: []any{h, items}, waits: true,
		model: func(m *Model) Outcome {
			if h.Limit.Policy == queue.Refuse && len(items) > h.Limit.Len {
				return Outcome{Err: queue.ErrNoRoom}
			}
			return outcome(m.push(h, queue.Always, items))
		},
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).PushWait(ctx, items...)) },
	}
}

func popOp(h Handle) Op {
	return Op{
		name: "Pop", args: []any{h},
		model:  func(m *Model) Outcome { return outcome(m.pop(h)) },
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).Pop(ctx)) },
		tx: func(tx *engine.Tx) Outcome {
			if h.Type == Priority {
				return outcome(tx.ZPop(h.source()))
			}
			return outcome(oneItem(tx.Pop(h.source())))
		},
	}
}

func popWaitOp(h Handle) Op {
	return Op{
		name: "PopWait", args: []any{h}, waits: true, model: popOp(h).model,
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).PopWait(ctx)) },
	}
}

func popAnyOp(handles ...Handle) Op {
	return Op{
		name: "PopAny", args: []any{handles}, waits: true,
		model: func(m *Model) Outcome {
			for _, h := range handles {
				if item, err := m.pop(h); !errors.Is(err, queue.ErrEmpty) {
					return outcome2(h.Key, item, err)
				}
			}
			return Outcome{Err: queue.ErrEmpty}
		},
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome2(PopAny(ctx, b, handles...)) },
	}
}

func popNOp(h Handle, n int) Op {
	op := txPopNOp(h.source(), h.kind(), n)
	op.handle = func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).PopN(ctx, n)) }
	return op
}

func peekOp(h Handle) Op {
	return Op{
		name: "Peek", args: []any{h},
		model:  func(m *Model) Outcome { return outcome(m.Clone().pop(h)) },
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).Peek(ctx)) },
	}
}

func moveOp(from, to Handle, wait bool) Op {
	op := Op{
		name: "MoveWait", args: []any{from, to}, waits: wait,
		model:  func(m *Model) Outcome { return outcome(m.move(from, to)) },
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(from.Move(ctx, b, to, wait)) },
	}
	if !wait {
		op.name, op.tx = "Move", func(tx *engine.Tx) Outcome {
			if from.Type == Priority {
				return outcome(tx.ZMove(from.source(), to.target()))
			}
			return outcome(movedItem(tx.Move(from.source(), to.target())))
		}
	}
	return op
}

// reading returns the model's side of an Op that looks at the items of a key.
func reading[T any](key string, kind engine.Kind, look func([]queue.Item) T) func(*Model) Outcome {
	return func(m *Model) Outcome {
		items, err := m.get(key, kind)
		return outcome(look(items), err)
	}
}

func lenOp(h Handle) Op {
	return Op{
		name: "Len", args: []any{h},
		model:  reading(h.Key, h.kind(), func(items []queue.Item) int { return len(items) }),
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).Len(ctx)) },
	}
}

func indexOfOp(h Handle, values []string) Op {
	return Op{
		name: "IndexOf", args: []any{h, values},
		model: reading(h.Key, h.kind(), func(items []queue.Item) []int {
			return each(values, func(value string) int { return indexOf(items, value) })
		}),
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).IndexOf(ctx, values...)) },
	}
}

func rangeOp(h Handle, start, stop int) Op {
	return Op{
		name: "Range", args: []any{h, start, stop},
		model:  reading(h.Key, h.kind(), func(items []queue.Item) []queue.Item { return between(items, start, stop) }),
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).Range(ctx, start, stop)) },
		tx:     func(tx *engine.Tx) Outcome { return outcome(txRange(tx, h.Key, h.kind(), start, stop)) },
	}
}

func txRange(tx *engine.Tx, key string, kind engine.Kind, start, stop int) ([]queue.Item, error) {
	if kind == engine.SortedSet {
		return tx.ZRange(key, engine.Ranks(start, stop))
	}
	return manyItems(tx.LRange(key, start, stop))
}

func rangeByScoreOp(h Handle, low, high float64) Op {
	return Op{
		name: "RangeByScore", args: []any{h, low, high},
		model: reading(h.Key, engine.SortedSet, func(items []queue.Item) []queue.Item { return scored(items, low, high) }),
		handle: func(ctx context.Context, b queue.Backend) Outcome {
			return outcome(h.priority(b).RangeByScore(ctx, low, high))
		},
	}
}

func scored(items []queue.Item, low, high float64) []queue.Item {
	return slices.DeleteFunc(items, func(item queue.Item) bool { return item.Score < low || item.Score > high })
}

func trimOp(h Handle, start, stop int) Op {
	return Op{
		name: "Trim", args: []any{h, start, stop},
		model: func(m *Model) Outcome {
			items, err := m.get(h.Key, h.kind())
			if err == nil {
				m.set(h.Key, h.kind(), between(items, start, stop))
			}
			return Outcome{Err: err}
		},
		handle: func(ctx context.Context, b queue.Backend) Outcome {
			return Outcome{Err: h.Open(b).Trim(ctx, start, stop)}
		},
		tx: func(tx *engine.Tx) Outcome {
			if h.Type == Priority {
				return Outcome{Err: tx.ZTrim(h.Key, start, stop)}
			}
			return Outcome{Err: tx.LTrim(h.Key, start, stop)}
		},
	}
}

func among(values ...string) func(queue.Item) bool {
	return func(item queue.Item) bool { return slices.Contains(values, item.Value) }
}

func listRemoveOp(h Handle, value string, count int) Op {
	return Op{
		name: "Remove", args: []any{h, value, count},
		model: func(m *Model) Outcome { return outcome(m.remove(h.Key, engine.List, count, among(value))) },
		handle: func(ctx context.Context, b queue.Backend) Outcome {
			return outcome(h.list(b).Remove(ctx, value, count))
		},
		tx: func(tx *engine.Tx) Outcome { return outcome(tx.LRem(h.Key, value, count)) },
	}
}

func sortedRemoveOp(h Handle, values []string) Op {
	return Op{
		name: "Remove", args: []any{h, values},
		model: func(m *Model) Outcome { return outcome(m.remove(h.Key, engine.SortedSet, 0, among(values...))) },
		handle: func(ctx context.Context, b queue.Backend) Outcome {
			return outcome(h.priority(b).Remove(ctx, values...))
		},
		tx: func(tx *engine.Tx) Outcome { return outcome(tx.ZRem(h.Key, values...)) },
	}
}

func deleteOp(h Handle) Op {
	return Op{
		name: "Delete", args: []any{h},
		model:  func(m *Model) Outcome { return outcome(m.delete(h.Key), nil) },
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).Delete(ctx)) },
		tx: func(tx *engine.Tx) Outcome {
			deleted, err := tx.Del(h.Key)
			return outcome(deleted == 1, err)
		},
	}
}

func expireOp(h Handle, ttl time.Duration) Op {
	return Op{
		name: "Expire", args: []any{h, ttl},
		model:  func(m *Model) Outcome { return outcome(m.setDeadline(h.Key, m.now()+ttl.Milliseconds()), nil) },
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).Expire(ctx, ttl)) },
		tx:     func(tx *engine.Tx) Outcome { return outcome(tx.Expire(h.Key, ttl)) },
	}
}

func expireAtOp(h Handle, deadline time.Time) Op {
	return Op{
		name: "ExpireAt", args: []any{h, deadline},
		model:  func(m *Model) Outcome { return outcome(m.setDeadline(h.Key, deadline.UnixMilli()), nil) },
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).ExpireAt(ctx, deadline)) },
		tx:     func(tx *engine.Tx) Outcome { return outcome(tx.ExpireAt(h.Key, deadline)) },
	}
}

func persistOp(h Handle) Op {
	return Op{
		name: "Persist", args: []any{h},
		model:  func(m *Model) Outcome { return outcome(m.keys[h.Key].deadline != 0 && m.setDeadline(h.Key, 0), nil) },
		handle: func(ctx context.Context, b queue.Backend) Outcome { return outcome(h.Open(b).Persist(ctx)) },
		tx:     func(tx *engine.Tx) Outcome { return outcome(tx.Persist(h.Key)) },
	}
}

// ttlOp, unless exact, tells only whether there is a deadline.
func ttlOp(h Handle, exact bool) Op {
	tell := func(ttl time.Duration, err error) Outcome {
		if !exact {
			ttl = min(ttl, 0)
		}
		return outcome(ttl, err)
	}
	return Op{
		name: "TTL", args: []any{h},
		model:  func(m *Model) Outcome { return tell(m.ttl(h.Key), nil) },
		handle: func(ctx context.Context, b queue.Backend) Outcome { return tell(h.Open(b).TTL(ctx)) },
		tx:     func(tx *engine.Tx) Outcome { return tell(tx.TTL(h.Key)) },
	}
}
