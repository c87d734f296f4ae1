package bench_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/fastrq/fastrq-embedded/bench"
)

// This times the embedded engine alone. With Peers set to [bench.FindPeers], each
// result has a ratio too.
func Example() {
	cases, err := bench.Select(bench.Selection{
		Patterns:     []string{"list/push-pop"},
		Paths:        []bench.Path{bench.Embedded},
		Durabilities: []bench.Durability{bench.Memory},
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := bench.Run(context.Background(), bench.Config{Dir: os.TempDir(), Rounds: 1, Duration: 10 * time.Millisecond}, cases)
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Results { // or report.WriteTable(os.Stdout)
		fmt.Println(result.Case, "ran:", result.Sides[0].Figures[bench.Rate] > 0)
	}
	// Output:
	// list/push-pop: embedded, memory, 50 clients, depth 1, 10k × 64 B ran: true
	// list/push-pop: embedded, memory, 50 clients, depth 16, 10k × 64 B ran: true
}
