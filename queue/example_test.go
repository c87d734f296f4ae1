package queue_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

func Example() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	mail := queue.New(db, "mail")
	if _, err := mail.Push(ctx, "ann", "bob", "cy"); err != nil {
		log.Panic(err)
	}
	fmt.Println(mail.Pop(ctx))
	fmt.Println(mail.PopN(ctx, 10))
	_, err := mail.Pop(ctx)
	fmt.Println(err)
	// Output:
	// ann <nil>
	// [bob cy] <nil>
	// queue is empty
}

func ExampleCap() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	seats := queue.New(db, "seats", queue.Cap(2))
	_, err := seats.Push(ctx, "ann", "bob", "cy")
	fmt.Println(errors.Is(err, queue.ErrNoRoom))
	fmt.Println(seats.Len(ctx))
	// Output:
	// true
	// 0 <nil>
}

func ExampleOverflow() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	recent := queue.New(db, "recent", queue.Overflow(2))
	pushed, err := recent.Push(ctx, "mon", "tue", "wed")
	fmt.Println(pushed.Len, pushed.Evicted, err)
	// Output: 2 [mon] <nil>
}

func ExampleNewDeque() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	line := queue.NewDeque(db, "line")
	if _, err := line.PushBack(ctx, "ann", "bob"); err != nil {
		log.Panic(err)
	}
	if _, err := line.PushFront(ctx, "vip"); err != nil {
		log.Panic(err)
	}
	fmt.Println(line.Range(ctx, 0, -1))
	// Output: [vip ann bob] <nil>
}

func ExampleNewStack() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	undo := queue.NewStack(db, "undo")
	if _, err := undo.Push(ctx, "type", "paste"); err != nil {
		log.Panic(err)
	}
	fmt.Println(undo.Pop(ctx))
	// Output: paste <nil>
}

func ExampleNewPriority() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	alerts := queue.NewPriority(db, "alerts")
	if _, err := alerts.Push(ctx, queue.Item{Value: "slow", Score: 5}, queue.Item{Value: "down", Score: 1}); err != nil {
		log.Panic(err)
	}
	fmt.Println(alerts.Pop(ctx))
	// Output: {down 1} <nil>
}

func ExampleQueue_PushIf() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	crawl := queue.New(db, "crawl")
	for _, page := range []string{"/", "/about", "/"} {
		pushed, err := crawl.PushIf(ctx, queue.Absent, page)
		fmt.Println(page, pushed.Accepted, err)
	}
	// Output:
	// / true <nil>
	// /about true <nil>
	// / false <nil>
}

// A Cap with the waiting forms holds a producer to its consumer's pace.
func ExampleQueue_PushWait() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	jobs := queue.New(db, "jobs", queue.Cap(1))
	go func() {
		for _, job := range []string{"a", "b", "c"} {
			if _, err := jobs.PushWait(ctx, job); err != nil {
				log.Panic(err)
			}
		}
	}()
	for range 3 {
		fmt.Println(jobs.PopWait(ctx))
	}
	// Output:
	// a <nil>
	// b <nil>
	// c <nil>
}

// A job stays on a working list until it is done, so a crash cannot lose it.
func ExampleQueue_MoveWait() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	jobs, working := queue.New(db, "jobs"), queue.New(db, "jobs:working")
	if _, err := jobs.Push(ctx, "resize"); err != nil {
		log.Panic(err)
	}
	job, err := jobs.MoveWait(ctx, working)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("doing", job.Value)
	fmt.Println(working.Remove(ctx, job.Value, 1))
	// Output:
	// doing resize
	// 1 <nil>
}

func ExamplePopAny() {
	ctx, db := context.Background(), engine.New()
	defer db.Close()

	urgent, routine := queue.New(db, "urgent"), queue.New(db, "routine")
	if _, err := routine.Push(ctx, "sweep"); err != nil {
		log.Panic(err)
	}
	from, job, err := queue.PopAny(ctx, urgent, routine)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(job, "from", from.Key())
	// Output: sweep from routine
}
