package dict

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

func TestAgainstMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var d Dict
	model := map[string]string{}
	for step := range 20_000 {
		name, value := strconv.Itoa(rng.IntN(300)), strconv.Itoa(step)
		switch i, draining := d.Find(name), step/2500%2 == 1; {
		case draining && i >= 0:
			before := d.Clone()
			d.Insert(i, d.Remove(i))
			expect.Equal(t, d.Fields(), before.Fields())
			expect.Equal(t, d.Remove(i), Field{name, model[name]})
			delete(model, name)
		case draining:
		case i >= 0:
			d.Set(i, value)
			model[name] = value
		default:
			d.Insert(d.Len(), Field{name, value})
			model[name] = value
		}
		size := 0
		for name, want := range model {
			if got, _ := d.Get(name); got != want {
				t.Fatalf("step %d: %s is %q, not %q", step, name, got, want)
			}
			size += len(name) + len(want)
		}
		expect.Equal(t, []int{d.Len(), d.Size()}, []int{len(model), size})
		expect.Equal(t, slices.Contains(d.Fields(), Field{}), false)
	}
}
