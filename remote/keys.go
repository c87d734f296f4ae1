package remote

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/layout"
	"github.com/fastrq/fastrq-embedded/queue"
)

// Keys is part of [queue.Backend].
func (db *DB) Keys() queue.KeyStore { return keyStore{db} }

type keyStore struct{ db *DB }

func (s keyStore) Delete(ctx context.Context, key string) (bool, error) {
	return boolean(s.db.write(ctx, "unlink", key))
}

func (s keyStore) Expire(ctx context.Context, key string, ttl time.Duration) (bool, error) {
	return boolean(s.db.write(ctx, "pexpire", key, layout.Millis(ttl)))
}

func (s keyStore) ExpireAt(ctx context.Context, key string, deadline time.Time) (bool, error) {
	return boolean(s.db.write(ctx, "pexpireat", key, layout.UnixMilli(deadline)))
}

func (s keyStore) Persist(ctx context.Context, key string) (bool, error) {
	return boolean(s.db.write(ctx, "persist", key))
}

func (s keyStore) TTL(ctx context.Context, key string) (time.Duration, error) {
	var r reader
	reply, err := s.db.read(ctx, "pttl", key)
	r.err = err
	millis := as[int64](&r, reply)
	if millis < 0 {
		return time.Duration(millis), nil // queue.NoExpiry or queue.NoKey
	}
	return result(&r, duration(millis))
}

func duration(millis int64) time.Duration {
	return time.Duration(min(millis, int64(math.MaxInt64/time.Millisecond))) * time.Millisecond
}

// Scan calls visit, one call at a time, with batches of the keys that match a glob
// pattern, from every primary of a cluster. As with SCAN, a key may come twice. An
// error from visit ends the scan and is returned.
func (db *DB) Scan(ctx context.Context, pattern string, visit func(keys []string) error) error {
	nodes, err := db.primaries(ctx)
	for _, node := range nodes {
		for cursor, more := "0", true; more && err == nil; more = cursor != "0" {
			cmd := redis.NewCmd(ctx, "scan", cursor, "match", pattern, "count", 1000)
			err = db.send(ctx, node, cmd, queue.ErrUnavailable)
			r := readerOf(cmd.Val(), err)
			cursor = r.string()
			var keys []string
			if keys, err = all(r, (*reader).string); len(keys) > 0 {
				err = visit(keys)
			}
		}
	}
	return err
}

func (db *DB) primaries(ctx context.Context) (nodes []redis.UniversalClient, err error) {
	if db.cluster == nil {
		return []redis.UniversalClient{db.client}, nil
	}
	if err := db.enter(ctx); err != nil {
		return nil, err
	}
	defer db.leave()
	var mu sync.Mutex
	err = db.cluster.ForEachMaster(ctx, func(_ context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		nodes = append(nodes, node)
		return nil
	})
	return nodes, db.explain(ctx, err, queue.ErrUnavailable)
}
