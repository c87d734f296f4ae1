package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/transfer"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/remote"
	"github.com/fastrq/fastrq-embedded/server"
)

// replyPatience is the default for a URL's read_timeout. That of go-redis is too short
// for the largest values.
const replyPatience = "30s"

// databases is a location for the commands that work on any of its databases.
type databases struct {
	location
	DB *uint16 `placeholder:"N" help:"Use only this database, as chosen by SELECT or by the end of a URL."`
}

// named returns the database that was asked for, or transfer.Unnamed.
func (d *databases) named() int {
	if d.DB != nil {
		return int(*d.DB)
	}
	return urlDatabase(d.URL)
}

// useClients passes work a way to reach each database. A directory is served within the
// process, so that it needs no code of its own.
func (d *databases) useClients(work func(transfer.Databases) error, options ...persist.Option) error {
	defer collectRarely()()
	if d.URL != "" {
		return withClients(work, d.dial)
	}
	return d.open(func(db *engine.DB) error {
		srv := server.New(db, server.Config{})
		defer srv.Close()
		return withClients(work, func(_ context.Context, number int) (*remote.DB, error) {
			if number >= engine.Databases {
				return nil, fmt.Errorf("there is no database %d: the last is %d", number, engine.Databases-1)
			}
			return remote.New(redis.NewClient(&redis.Options{
				Dialer: srv.Dial, DB: number, ReadTimeout: -1, WriteTimeout: -1,
				MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
			}))
		})
	}, options...)
}

// withClients opens each database once, when work first asks for it.
func withClients(work func(transfer.Databases) error, open transfer.Databases) error {
	opened := map[int]*remote.DB{}
	defer func() {
		for _, db := range opened {
			_ = db.Client().Close() // every reply is in
		}
	}()
	return work(func(ctx context.Context, number int) (*remote.DB, error) {
		if db := opened[number]; db != nil {
			return db, nil
		}
		db, err := open(ctx, number)
		if err == nil {
			opened[number] = db
		}
		return db, err
	})
}

// urlDatabase returns the database that a URL names, or transfer.Unnamed.
func urlDatabase(text string) int {
	if u, err := url.Parse(text); err == nil {
		if number, err := strconv.ParseUint(cmp.Or(u.Query().Get("db"), strings.Trim(u.Path, "/")), 10, 31); err == nil {
			return int(number)
		}
	}
	return transfer.Unnamed
}

// clientURL adapts a URL to a database. It leaves mistakes for remote.Open to explain.
func clientURL(text string, number int) string {
	u, err := url.Parse(text)
	if err != nil {
		return text
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return text
	}
	query.Set("read_timeout", cmp.Or(query.Get("read_timeout"), replyPatience))
	switch {
	case max(number, 0) == max(urlDatabase(text), 0):
	case u.Scheme == "unix", query.Has("db"):
		query.Set("db", strconv.Itoa(number))
	case strings.Trim(u.Path, "/0123456789") == "":
		u.Path = "/" + strconv.Itoa(number)
	}
	u.RawQuery = query.Encode()
	return u.String()
}
