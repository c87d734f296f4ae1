package lua

import (
	"fmt"
	"strings"
	"unsafe"

	glua "github.com/yuin/gopher-lua"
)

// About how many bytes gopher-lua takes for things.
const (
	slotSize    = 32  // an element of an array, with the box of a string or number
	entrySize   = 160 // an entry of a hash
	tableSize   = 512
	closureSize = 64
	upvalueSize = 64
)

// A budget bounds the memory of a run. Whatever allocates is charged first.
// When the charges pass the limit, much of them may be garbage: what the script
// can still reach is measured, and only if that is too much is it stopped.
type budget struct {
	limit    int
	used     int // at the last measurement, plus the charges since
	pending  int // charged by Go functions still running, so perhaps not yet reachable
	pinned   int // held until the run ends, reachable or not
	measured bool
}

// large reports whether the run has allocated a fair part of its limit.
func (b *budget) large() bool { return b.measured || b.used > b.limit/16 }

// Charge accounts for n bytes that are about to be allocated. It stops the run
// if it is out of memory or time.
func (c Call) Charge(n int) {
	vm := c.vm
	vm.checkTime()
	vm.pending += n
	if vm.used += n; vm.used > vm.limit {
		vm.collect()
	}
}

// Pin is Charge for memory that stays in use until the run ends.
func (c Call) Pin(n int) {
	c.Charge(n)
	c.vm.pending -= n
	c.vm.pinned += n
}

func (vm *VM) collect() {
	vm.measured = true
	// Without some room to spare, a run would do little but measure itself.
	if vm.used = vm.pending + vm.pinned + vm.reachable(); vm.used > vm.limit-vm.limit/16 {
		vm.stop(fmt.Errorf("%w: it needed more than %d MiB of memory", ErrStopped, vm.limit>>20))
	}
}

// reachable measures all that the script can reach.
func (vm *VM) reachable() int {
	m := meter{seen: map[unsafe.Pointer]bool{}}
	m.add(vm.keys)
	m.add(vm.argv)
	for _, thread := range vm.threads[:vm.depth] {
		// Counting down past a frame's first local reads the rest of the stack.
		frame, _ := thread.GetStack(0)
		for i, v := thread.GetTop(), Nil; v != vm.entry; i-- {
			_, v = thread.GetLocal(frame, i)
			m.add(v)
		}
	}
	for len(m.todo) > 0 {
		vm.checkTime()
		v := m.todo[len(m.todo)-1]
		m.todo = m.todo[:len(m.todo)-1]
		m.size += sizeOf(v, m.add)
	}
	return m.size
}

// A meter adds up the sizes of values, each once.
type meter struct {
	size int
	seen map[unsafe.Pointer]bool
	todo []Value
}

func (m *meter) add(v Value) {
	var address unsafe.Pointer
	switch v := v.(type) {
	case String:
		if len(v) <= entrySize { // cheaper to count again than to remember
			m.size += len(v)
			return
		}
		address = unsafe.Pointer(unsafe.StringData(string(v)))
	case *Table:
		address = unsafe.Pointer(v)
	case *glua.LFunction:
		address = unsafe.Pointer(v)
	default:
		return
	}
	if !m.seen[address] {
		m.seen[address] = true
		m.todo = append(m.todo, v)
	}
}

// sizeOf returns the size of v itself, and visits the values that it refers to.
func sizeOf(v Value, visit func(Value)) (size int) {
	switch v := v.(type) {
	case String:
		size = len(v)
	case *glua.LFunction:
		size = closureSize + len(v.Upvalues)*upvalueSize
		for _, upvalue := range v.Upvalues {
			visit(upvalue.Value())
		}
	case *Table:
		array, keys := *arrayField.of(v), *keysField.of(v)
		size = tableSize + (len(array)+cap(array))*slotSize/2 + len(keys)*entrySize
		visit(v.Metatable)
		for _, element := range array {
			visit(element)
		}
		for _, key := range keys {
			visit(key)
			visit(v.RawGetH(key))
		}
	}
	return size
}

// A buffer builds a string at a run's expense.
type buffer struct {
	call Call
	text []byte
}

func (b *buffer) add(s string) {
	if len(s) > cap(b.text)-len(b.text) {
		b.grow(len(s))
	}
	b.text = append(b.text, s...)
}

func (b *buffer) grow(n int) {
	size := 2*len(b.text) + n + slotSize
	b.call.Charge(size - cap(b.text))
	b.text = append(make([]byte, 0, size), b.text...)
}

// value ends the use of b.
func (b *buffer) value() Value { return String(unsafe.String(unsafe.SliceData(b.text), len(b.text))) }

// NewString returns a copy of s.
func (c Call) NewString(s string) Value {
	c.Charge(slotSize + len(s))
	return String(strings.Clone(s))
}

// Substring returns part of a string that was charged for. A part keeps the
// whole alive, unseen by the budget. So once a run has allocated enough for
// that to matter, parts are copied.
func (c Call) Substring(s string) Value {
	if c.vm.large() {
		return c.NewString(s)
	}
	c.Charge(slotSize)
	return String(s)
}

// extend charges for n more elements in t's array, and makes room for them. It
// doubles the array, where append's smaller steps would leave four times its
// size in garbage.
func (c Call) extend(t *Table, n int) {
	array, size := arrayField.of(t), n*slotSize
	if len(*array)+n <= cap(*array) {
		c.Charge(size)
		return
	}
	room := max(2*len(*array), len(*array)+n, 4)
	c.Charge(size + room*slotSize/2)
	*array = append(make([]Value, 0, room), *array...)
}

// NewTable returns a table with room for that many elements and other entries.
func (c Call) NewTable(elements, entries int) *Table {
	c.Charge(tableSize + elements*slotSize)
	t := newTable(elements, entries)
	if entries > 0 {
		*keysField.of(t) = make([]Value, 0, entries)
	}
	return t
}
