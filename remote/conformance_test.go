package remote_test

import (
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/conformance"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
	"github.com/fastrq/fastrq-embedded/queue"
	"github.com/fastrq/fastrq-embedded/remote"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, query string
		start       func(testing.TB) string
		apart       error
	}{
		{name: "ours", start: startOurs},
		{name: "ours in RESP2", start: startOurs, query: "?protocol=2"},
		{name: "Redis", start: startRedis},
		{name: "Valkey in RESP2", query: "?protocol=2", start: func(tb testing.TB) string { return redistest.Start(tb, "valkey-server").Addr }},
		{name: "Valkey cluster", apart: remote.ErrCrossSlot, start: func(tb testing.TB) string { return startCluster(tb, 0)[0].Addr }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			url := "redis://" + c.start(t) + c.query
			conformance.Run(t, conformance.Subject{
				Open: func(t *testing.T) queue.Backend {
					db := open(t, url)
					db.SetPatience(time.Minute)
					expect.Is(t, db.Scan(t.Context(), "*", func(keys []string) error {
						for _, key := range keys {
							expect.OK(t)(db.Keys().Delete(t.Context(), key))
						}
						return nil
					}), nil)
					return db
				},
				Waiting:  func(_ *testing.T, b queue.Backend) int { return b.(*remote.DB).Waiting() },
				ErrApart: c.apart,
			})
		})
	}
}
