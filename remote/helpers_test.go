package remote_test

import (
	"context"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/remote"
	"github.com/fastrq/fastrq-embedded/server"
)

func TestMain(m *testing.M) {
	logging.Disable()
	os.Exit(m.Run())
}

func listen(tb testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Is(tb, err, nil)
	return listener
}

// serve runs this project's server on an engine, and returns its address.
func serve(tb testing.TB, db *engine.DB, config server.Config, listener net.Listener) string {
	srv := server.New(db, config)
	go srv.Serve(listener) //nolint:errcheck // it ends with the test
	tb.Cleanup(func() {
		srv.Close()
		db.Close()
	})
	return listener.Addr().String()
}

func startOurs(tb testing.TB) string  { return serve(tb, engine.New(), server.Config{}, listen(tb)) }
func startRedis(tb testing.TB) string { return redistest.Start(tb, "redis-server").Addr }

// onEach runs a test on this project's server and on Redis.
func onEach(t *testing.T, test func(t *testing.T, addr string)) {
	t.Parallel()
	t.Run("ours", func(t *testing.T) {
		t.Parallel()
		test(t, startOurs(t))
	})
	t.Run("Redis", func(t *testing.T) {
		t.Parallel()
		test(t, startRedis(t))
	})
}

func open(tb testing.TB, url string) *remote.DB {
	tb.Helper()
	db, err := remote.Open(tb.Context(), url)
	expect.Is(tb, err, nil)
	tb.Cleanup(func() { db.Close() })
	return db
}

func dial(tb testing.TB, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr})
	tb.Cleanup(func() { client.Close() })
	return client
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatal("gave up waiting until ", what)
		}
	}
}

// untilBlocked returns once the server has that many clients in blocking commands.
func untilBlocked(t *testing.T, client *redis.Client, n int) {
	t.Helper()
	eventually(t, "clients block", func() bool {
		return strings.Contains(client.Info(t.Context(), "clients").Val(), "blocked_clients:"+strconv.Itoa(n)+"\r")
	})
}

func inStep(ctx context.Context, replica *redis.Client) bool {
	return strings.Contains(replica.Info(ctx, "replication").Val(), "master_link_status:up")
}

type node struct {
	*redistest.Server
	*redis.Client
	id string
}

// startCluster returns the nodes of a Valkey cluster: three primaries, and then a
// replica of each of the first few.
func startCluster(tb testing.TB, replicas int, args ...string) []node {
	const primaries, slots = 3, 16384
	ctx, nodes := context.Background(), make([]node, primaries+replicas)
	for i := range nodes {
		bus := redistest.FreePort(tb)
		s := redistest.Start(tb, "valkey-server", append([]string{
			"--cluster-enabled", "yes", "--cluster-port", bus, "--repl-diskless-sync-delay", "0",
		}, args...)...)
		client := dial(tb, s.Addr)
		nodes[i] = node{s, client, client.ClusterMyID(ctx).Val()}
		if i < primaries {
			expect.OK(tb)(client.ClusterAddSlotsRange(ctx, i*slots/primaries, (i+1)*slots/primaries-1).Result())
		}
		expect.OK(tb)(client.Do(ctx, "cluster", "set-config-epoch", i+1).Result())
		host, port, _ := net.SplitHostPort(s.Addr)
		for _, other := range nodes[:i] {
			expect.OK(tb)(other.Do(ctx, "cluster", "meet", host, port, bus).Result())
		}
	}
	for i, replica := range nodes[primaries:] {
		eventually(tb, "a replica knows its primary", func() bool { return replica.ClusterReplicate(ctx, nodes[i].id).Err() == nil })
		eventually(tb, "a replica is in step", func() bool { return inStep(ctx, replica.Client) })
	}
	for _, n := range nodes {
		eventually(tb, "the cluster is up", func() bool {
			return strings.Contains(n.ClusterInfo(ctx).Val(), "cluster_state:ok") &&
				strings.Count(n.ClusterNodes(ctx).Val(), "slave") == replicas
		})
	}
	return nodes
}
