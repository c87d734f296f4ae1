package remote_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
)

// The slots of these tags are on the first, second and third primary.
var tags = []string{"b", "c", "a"}

func TestCluster(t *testing.T) {
	t.Parallel()
	ctx, nodes := t.Context(), startCluster(t, 0, "--cluster-databases", "2")
	db := open(t, "redis://"+nodes[0].Addr+"?addr="+nodes[1].Addr)

	t.Run("keys apart", func(t *testing.T) {
		apart := expect.Error(t, remote.ErrCrossSlot)
		from, to := queue.New(db, "from"), queue.New(db, "to")
		apart(from.Move(ctx, to))
		apart(from.MoveWait(ctx, queue.New(db, "to", queue.Cap(1))))
		_, _, err := queue.PopAny(ctx, from, to)
		apart(nil, err)
		expect.Error(t, queue.ErrInvalid)(remote.Open(ctx, "redis://"+nodes[0].Addr+"/1"))
	})

	t.Run("nothing is sent twice", func(t *testing.T) {
		var c cutter
		sendsOnce(t, &c, wrap(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Addr}, Dialer: c.dial, MaxRetries: 9})))
	})

	t.Run("a slot moves", func(t *testing.T) {
		source, target, slot := nodes[0], nodes[1], nodes[0].ClusterKeySlot(ctx, tags[0]).Val()
		jobs, q := queue.NewJobs(db, tags[0]), queue.New(db, tags[0])
		expect.OK(t)(jobs.PutAll(ctx, queue.JobSpec{Body: "ready"}, queue.JobSpec{Delay: time.Hour}))
		waiting := expect.Go(func() (string, error) { return q.PopWait(ctx) })
		untilBlocked(t, source.Client, 1)

		expect.OK(t)(target.Do(ctx, "cluster", "setslot", slot, "importing", source.id).Result())
		expect.OK(t)(source.Do(ctx, "cluster", "setslot", slot, "migrating", target.id).Result())
		host, port, _ := net.SplitHostPort(target.Addr)
		for _, key := range source.ClusterGetKeysInSlot(ctx, int(slot), 99).Val() {
			expect.OK(t)(source.Migrate(ctx, host, port, key, 0, time.Minute).Result())
			expect.Error(t, queue.ErrUnavailable)(jobs.TryReserve(ctx)) // rather than run on half of the keys
		}
		for _, n := range []node{target, source, nodes[2]} {
			expect.OK(t)(n.Do(ctx, "cluster", "setslot", slot, "node", target.id).Result())
		}
		job, err := jobs.TryReserve(ctx)
		expect.Value(t, "ready")(job.Body, err)
		expect.OK(t)(q.Push(ctx, "a"))
		expect.Value(t, "a")(waiting.Result())
	})
}

func TestWorkersOutlastAClusterFailover(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t, 1, "--cluster-node-timeout", "1500", "--cluster-replica-validity-factor", "0")
	outlast(t, open(t, "redis://"+nodes[0].Addr), nodes[0].Server, nodes[3].Client)
}

func TestWorkersOutlastASentinelFailover(t *testing.T) {
	t.Parallel()
	primary := redistest.Start(t, "redis-server", "--repl-diskless-sync-delay", "0")
	host, port, _ := net.SplitHostPort(primary.Addr)
	replica := dial(t, redistest.Start(t, "redis-server", "--replicaof", host, port).Addr)
	eventually(t, "the replica is in step", func() bool { return inStep(t.Context(), replica) })
	config := filepath.Join(t.TempDir(), "sentinel.conf")
	expect.Is(t, os.WriteFile(config, fmt.Appendf(nil,
		"sentinel monitor m %s %s 1\nsentinel down-after-milliseconds m 1500\nsentinel failover-timeout m 5000\n", host, port), 0o600), nil)
	sentinel := redistest.Start(t, "redis-server", config, "--sentinel")
	eventually(t, "Sentinel knows the replica", func() bool {
		return strings.Contains(dial(t, sentinel.Addr).Info(t.Context()).Val(), "slaves=1")
	})
	expect.Error(t, queue.ErrInvalid)(remote.Open(t.Context(), "redis://"+sentinel.Addr))
	outlast(t, open(t, "redis://"+sentinel.Addr+"?master_name=m"), primary, replica)
}

// outlast kills the primary of the first tag under load. Every job that the replica
// had must then be done, and so must those put after it has taken over.
func outlast(t *testing.T, db *remote.DB, primary *redistest.Server, replica *redis.Client) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var done sync.Map
	isDone := func(body string) bool { _, ok := done.Load(body); return ok }
	jobs := func(tag string) *queue.Jobs { return queue.NewJobs(db, tag, queue.Lease(time.Second)) }
	put := func(tag, body string, options ...queue.PutOption) bool {
		_, err := jobs(tag).Put(ctx, body, options...)
		if err != nil && ctx.Err() == nil && !errors.Is(err, queue.ErrUnavailable) && !errors.Is(err, queue.ErrOutcomeUnknown) {
			t.Error(err)
		}
		return err == nil
	}
	for _, tag := range tags {
		running.Go(func() {
			if err := jobs(tag).Work(ctx, 4, func(_ context.Context, job queue.Job) error {
				done.Store(job.Body, true)
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
				put(tag, "load")
			}
		})
	}
	var owed []string
	for i := range 100 {
		owed = append(owed, fmt.Sprint("before ", i))
		eventually(t, "a put succeeds", func() bool { return put(tags[0], owed[i], queue.Delay(time.Duration(i)*10*time.Millisecond)) })
	}
	marker := "{" + tags[0] + "}marker"
	expect.OK(t)(db.Do(ctx, "set", marker, 1))
	eventually(t, "the replica has the jobs", func() bool { return len(replica.Keys(ctx, marker).Val()) == 1 })

	primary.Kill()
	for _, tag := range tags {
		owed = append(owed, "after "+tag)
		eventually(t, "a put succeeds", func() bool { return put(tag, "after "+tag) })
	}
	for _, body := range owed {
		eventually(t, body+" is done", func() bool { return isDone(body) })
	}
}
