package zset_test

import (
	"fmt"

	"github.com/fastrq/fastrq-embedded/zset"
)

func Example() {
	var s zset.Set
	s.Put(zset.Item{Value: "cy", Score: 2})
	s.Put(zset.Item{Value: "bob", Score: 2})
	s.Put(zset.Item{Value: "ann", Score: 1})
	s.Put(zset.Item{Value: "ann", Score: 3}) // a new score, not a second item

	for item := range s.Ascend(0) {
		fmt.Println(item.Value, item.Score)
	}
	fmt.Println(s.Rank("cy"))
	// Output:
	// bob 2
	// cy 2
	// ann 3
	// 1 true
}
