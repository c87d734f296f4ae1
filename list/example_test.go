package list_test

import (
	"fmt"

	"github.com/fastrq/fastrq-embedded/list"
)

func Example() {
	var l list.List
	l.Push(list.Back, "b")
	l.Push(list.Back, "c")
	l.Push(list.Front, "a")

	fmt.Println("popped", l.Pop(list.Back))
	for i, value := range l.Walk(0, list.Back) {
		fmt.Println(i, string(value))
	}
	// Output:
	// popped c
	// 0 a
	// 1 b
}
