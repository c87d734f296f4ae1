package remote

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/queue"
)

// A DB is a [queue.Backend] on a server or a cluster. It is safe for concurrent use.
type DB struct {
	client  redis.UniversalClient
	cluster *redis.ClusterClient // client, if it is one
	owned   bool                 // Close closes client
	id      string               // tells this DB's idle workers from those of others

	// scripted is set once the server is known to lack the FQ and JOB commands.
	scripted atomic.Bool

	convoys  sync.Map // by a node's address
	lines    lines
	blockers blockers
	// patience is the longest that one command blocks, after which a wait looks again.
	// That finds a dead server, and ends a wait where CLIENT UNBLOCK is forbidden.
	patience time.Duration

	open     context.Context // ends when Close begins
	end      context.CancelFunc
	inFlight sync.RWMutex // each command holds it for reading, so that Close loses no reply
}

var _ queue.Backend = (*DB)(nil)

// New returns a DB on a *redis.Client or a *redis.ClusterClient, whatever its
// settings for retries. Closing the DB leaves the client open.
//
// Calls that wait have connections of their own, made with the client's options
// but without its hooks, so that they cannot use up its pool.
func New(client redis.UniversalClient) (*DB, error) {
	single, _ := client.(*redis.Client)
	cluster, _ := client.(*redis.ClusterClient)
	if single == nil && cluster == nil {
		return nil, fmt.Errorf("%w: the client must be a *redis.Client or a *redis.ClusterClient that is not nil, not %T", queue.ErrInvalid, client)
	}
	db := &DB{client: client, cluster: cluster, id: rand.Text(), patience: time.Second}
	db.open, db.end = context.WithCancel(context.Background())
	db.scripted.Store(cluster != nil)
	return db, nil
}

// Client returns the client that db works through. Unlike [DB.Do], it may send a
// command again after a broken connection.
func (db *DB) Client() redis.UniversalClient { return db.client }

// Close fails the calls that are waiting with queue.ErrClosed, and lets those that
// have been sent finish. Closing again does nothing.
func (db *DB) Close() error {
	db.end()
	db.inFlight.Lock()
	defer db.inFlight.Unlock()
	db.blockers.close()
	if !db.owned {
		return nil
	}
	db.owned = false
	return db.client.Close()
}

// check returns an error if db is closed or ctx has ended.
func (db *DB) check(ctx context.Context) error {
	if db.open.Err() != nil {
		return queue.ErrClosed
	}
	return ctx.Err()
}

// enter admits a command. Unless it fails, the caller must call leave.
func (db *DB) enter(ctx context.Context) error {
	db.inFlight.RLock()
	err := db.check(ctx)
	if err != nil {
		db.leave()
	}
	return err
}

func (db *DB) leave() { db.inFlight.RUnlock() }
