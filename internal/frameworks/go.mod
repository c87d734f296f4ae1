module github.com/fastrq/fastrq-embedded/internal/frameworks

go 1.26.0

replace github.com/fastrq/fastrq-embedded => ../..

require (
	github.com/fastrq/fastrq-embedded v0.0.0
	github.com/redis/rueidis v1.0.80
)

require golang.org/x/sys v0.51.0 // indirect
