package monitor_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/monitor"
)

func Example() {
	db := engine.New()
	defer db.Close()
	m := monitor.New(db, monitor.Config{})
	defer m.Close()

	mux := http.NewServeMux()
	mux.Handle("/queues/", m)
	site := httptest.NewServer(mux)
	defer site.Close()

	for _, path := range []string{"/queues/", "/queues/metrics", "/queues/healthz"} {
		reply, err := http.Get(site.URL + path)
		if err != nil {
			log.Panic(err)
		}
		reply.Body.Close()
		fmt.Println(path, reply.Status)
	}
	// Output:
	// /queues/ 200 OK
	// /queues/metrics 200 OK
	// /queues/healthz 200 OK
}
