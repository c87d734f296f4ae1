package engine_test

import (
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/internal/conformance"
	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/persist"
	"github.com/fastrq/fastrq-embedded/queue"
)

func TestConformanceInMemory(t *testing.T) {
	conformance.Run(t, conformance.Subject{
		Open:    func(t *testing.T) queue.Backend { return inMemory(t) },
		Waiting: waiting,
	})
}

func TestConformanceOnDisk(t *testing.T) {
	for name, options := range map[string][]persist.Option{
		"default":   nil,
		"SyncEvery": {persist.SyncEvery(time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var dir string
			conformance.Run(t, conformance.Subject{
				Open: func(t *testing.T) queue.Backend {
					dir = t.TempDir()
					return onDisk(t, dir, options...)
				},
				Reopen: func(t *testing.T, b queue.Backend) queue.Backend {
					expect.Is(t, b.(*engine.DB).Close(), nil)
					return onDisk(t, dir, options...)
				},
				Waiting: waiting,
			})
		})
	}
}

// A clean close leaves no journal, so only a crash has the reopened engine replay one.
func TestConformanceAcrossCrashes(t *testing.T) {
	var storage *fakeStorage
	conformance.Run(t, conformance.Subject{
		Open: func(t *testing.T) queue.Backend {
			storage = newFakeStorage()
			return storage.open(t, engine.Config{})
		},
		Reopen: func(t *testing.T, _ queue.Backend) queue.Backend {
			storage = storage.clone()
			return storage.open(t, engine.Config{})
		},
		Waiting: waiting,
	})
}

func waiting(t *testing.T, b queue.Backend) int { return stats(t, b.(*engine.DB)).Waiters }
