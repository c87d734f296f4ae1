package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/server"
)

// syncInterval is that of Redis's appendfsync everysec, its only one.
const syncInterval = time.Second

// A target is a running server. The embedded engine is given one too, without a
// socket, so that all are filled and inspected by the same code.
type target struct {
	*redis.Client
	db     *engine.DB // if it is embedded
	shared bool       // it is somebody's, and outlives the run
	stop   func() error
}

// A starter returns a target that keeps any files in dir.
type starter func(ctx context.Context, l Load, dir string) (*target, error)

func connect(options redis.Options, l Load) *redis.Client {
	options.Protocol, options.MaxRetries, options.PoolSize = 2, -1, l.Clients
	options.ReadTimeout, options.WriteTimeout, options.PoolTimeout = patience, patience, patience
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClient(&options)
}

func startEmbedded(_ context.Context, l Load, dir string) (_ *target, err error) {
	var db *engine.DB
	switch l.Durability {
	case Memory:
		db = engine.New()
	case Always:
		db, err = persist.Open(dir)
	case Interval:
		db, err = persist.Open(dir, persist.SyncEvery(syncInterval))
	}
	if err != nil {
		return nil, err
	}
	srv := server.New(db, server.Config{})
	stop := func() error { return errors.Join(srv.Close(), db.Close()) }
	return &target{Client: connect(redis.Options{Dialer: srv.Dial}, l), db: db, stop: stop}, nil
}

func useShared(options *redis.Options) starter {
	return func(_ context.Context, l Load, _ string) (*target, error) {
		return &target{Client: connect(*options, l), shared: true, stop: func() error { return nil }}, nil
	}
}

// dial opens a wire with the credentials and database of the go-redis client.
func (t *target) dial(ctx context.Context, buffer int) (*wire, error) {
	o := t.Options()
	conn, err := o.Dialer(ctx, o.Network, o.Addr)
	if err != nil {
		return nil, err
	}
	w := newWire(conn, buffer)
	if o.Password != "" {
		err = w.call(status, "AUTH", cmp.Or(o.Username, "default"), o.Password)
	}
	if err == nil && o.DB != 0 {
		err = w.call(status, "SELECT", strconv.Itoa(o.DB))
	}
	if err != nil {
		_ = w.Close()
		return nil, err
	}
	return w, nil
}

// info is the fields of a server's INFO.
type info map[string]string

func (t *target) info(ctx context.Context) (info, error) {
	reply, err := t.Info(ctx).Result()
	fields := info{}
	for line := range strings.Lines(reply) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	return fields, err
}

// number returns the sum of some fields. One that is missing counts as zero.
func (i info) number(names ...string) (sum float64) {
	for _, name := range names {
		n, _ := strconv.ParseFloat(i[name], 64)
		sum += n
	}
	return sum
}

// cpu includes that of the processes that Redis forks to rewrite its log.
func (i info) cpu() time.Duration {
	return time.Duration(1e9 * i.number("used_cpu_sys", "used_cpu_user", "used_cpu_sys_children", "used_cpu_user_children"))
}

func (i info) product() string {
	name := cmp.Or(i["server_name"], "redis")
	return strings.TrimSpace(name + " " + i[name+"_version"])
}

// settle waits for the work that a server has put off, such as a checkpoint, a log
// rewrite or a garbage collection, so that it is counted in that server's CPU time
// and does not slow the next one's round.
func (t *target) settle(ctx context.Context) (info, error) {
	const pause, longest = 10 * time.Millisecond, 20 * time.Second
	before, err := t.info(ctx)
	for start := time.Now(); err == nil && !t.shared && time.Since(start) < longest; {
		time.Sleep(pause)
		busy := before.cpu()
		before, err = t.info(ctx)
		if before.cpu()-busy < pause/4 && before.number("aof_rewrite_in_progress", "lazyfree_pending_objects") == 0 {
			break
		}
	}
	return before, err
}

// durability returns a server's, and the settings that say so. It is empty if the
// server keeps a log but will not tell how.
func (t *target) durability(ctx context.Context, i info) (_ Durability, settings string) {
	if i["aof_enabled"] == "0" {
		return Memory, "appendonly no"
	}
	config, _ := t.ConfigGet(ctx, "appendfsync").Result() // hosted servers refuse
	switch sync := config["appendfsync"]; sync {
	case "":
		return "", "appendfsync unknown"
	case "always":
		return Always, "appendfsync always"
	default:
		return Interval, "appendfsync " + sync
	}
}

// resident returns the bytes of memory that the server's process occupies.
func (i info) resident() (float64, error) {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%.0f/statm", i.number("process_id")))
	if err != nil {
		return 0, err
	}
	var virtual, pages int
	_, err = fmt.Sscan(string(statm), &virtual, &pages)
	return float64(pages * os.Getpagesize()), err
}
