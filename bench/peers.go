package bench

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"

	"github.com/redis/go-redis/v9"
)

// FindPeers returns the paths of redis-server and valkey-server, where they are on PATH.
func FindPeers() (programs []string) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if program, err := exec.LookPath(name); err == nil {
			programs = append(programs, program)
		}
	}
	return programs
}

// Shared is a peer that somebody else runs. A benchmark changes none of its
// settings, uses only keys under a random prefix, and deletes them.
type Shared struct {
	// Durability is what the server has, and so the only one at which it can be
	// compared. It is empty if the server will not say.
	Durability Durability

	options *redis.Options
	about   string
}

// Inspect asks the server at a redis://, rediss:// or unix:// URL what it is.
func Inspect(ctx context.Context, address string) (*Shared, error) {
	options, err := redis.ParseURL(address)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot %s the URL", quoting.Op) // the rest could show a password
	} else if err != nil {
		return nil, err
	}
	t := &target{Client: connect(*options, Load{})}
	defer t.Close()
	// go-redis would log a failure to connect, besides returning it.
	w, err := t.dial(ctx, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.Addr, err)
	}
	defer w.Close()
	i, err := t.info(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.Addr, err)
	}
	durability, settings := t.durability(ctx, i)
	return &Shared{durability, options, fmt.Sprintf("%s at %s (%s)", i.product(), options.Addr, settings)}, nil
}

// String returns the server's product, address and settings, without credentials.
func (s *Shared) String() string { return s.about }
