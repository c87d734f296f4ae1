package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/fastrq/fastrq-embedded/queue"
)

// Open connects to the server at a URL, and returns an error unless it answers.
//
//	redis://user:password@host:6379/2             database 2; rediss:// for TLS
//	unix:///run/redis.sock
//	redis://node1:6379?addr=node2:6379            a cluster; any one node will do
//	redis://sentinel1:26379?master_name=mymaster  through Sentinel
//
// The other parameters are those of [redis.ParseURL], [redis.ParseClusterURL] and
// [redis.ParseFailoverURL].
func Open(ctx context.Context, url string) (*DB, error) {
	newClient, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	db, mode, err := connect(ctx, newClient())
	if err != nil || db.cluster != nil || mode != "cluster" && mode != "sentinel" {
		return db, err
	}
	db.Close()
	if mode == "sentinel" {
		return nil, badURL(errors.New("that is a Sentinel, so add ?master_name=NAME"))
	}
	if newClient, err = parseClusterURL(url); err != nil {
		return nil, err
	}
	db, _, err = connect(ctx, newClient())
	return db, err
}

// connect returns a DB that owns client, and the mode that its server runs in.
func connect(ctx context.Context, client redis.UniversalClient) (*DB, any, error) {
	db, err := New(client)
	if err != nil {
		return nil, nil, err
	}
	db.owned = true
	hello, err := db.read(ctx, "hello")
	if err != nil {
		db.Close()
		return nil, nil, err
	}
	return db, fieldsOf(hello)["mode"], nil
}

// parseURL returns a constructor for the client that a URL asks for.
func parseURL(text string) (func() redis.UniversalClient, error) {
	u, err := url.Parse(text)
	// The parsers' own errors would quote a password that has run into another part.
	if err != nil || u.Opaque != "" || u.Fragment != "" || u.Scheme != "unix" && strings.Contains(u.Path, "@") || hasStrayAt(u.Query()) {
		return nil, badURL(errors.New("it must be like redis://user:password@host:6379/0, with a password's punctuation percent-encoded"))
	}
	switch query := u.Query(); {
	case query.Has("master_name"):
		options, err := redis.ParseFailoverURL(text)
		if err == nil && (options.MasterName == "" || options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly) {
			err = errors.New("a Sentinel must be asked for a primary, by its name")
		}
		return func() redis.UniversalClient { return redis.NewFailoverClient(options) }, badURL(err)
	case query.Has("addr"):
		return parseClusterURL(text)
	}
	options, err := redis.ParseURL(text)
	return func() redis.UniversalClient { return redis.NewClient(options) }, badURL(err)
}

func hasStrayAt(query url.Values) bool {
	for name := range query {
		if strings.Contains(name, "@") {
			return true
		}
	}
	return false
}

func parseClusterURL(text string) (func() redis.UniversalClient, error) {
	options, err := redis.ParseClusterURL(text)
	// go-redis would ignore the number, and use another database than was asked for.
	if u, _ := url.Parse(text); err == nil && cmp.Or(strings.Trim(u.Path, "/"), "0") != "0" {
		err = errors.New("only database 0 of a cluster can be used")
	}
	return func() redis.UniversalClient { return redis.NewClusterClient(options) }, badURL(err)
}

func badURL(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: URL: %s", queue.ErrInvalid, strings.TrimPrefix(err.Error(), "redis: "))
}
