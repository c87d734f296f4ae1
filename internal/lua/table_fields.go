package lua

import (
	"reflect"
	"unsafe"
)

// The private fields of a Table. Its array never shrinks, and it keeps every
// key that it has ever had, with its place among them: only these show that.
// They also spare the commonest writes most of their cost.
var (
	arrayField  = tableField[[]Value]("array")
	namedField  = tableField[map[string]Value]("strdict")
	keysField   = tableField[[]Value]("keys")
	placesField = tableField[map[Value]int]("k2i")
)

// setHash stores an entry outside t's array. gopher-lua would note each key's
// place in a second map, which only Next and the setting of a removed key need.
// So while a table only gains strings as keys, that map is left unmade.
func setHash(t *Table, key, v Value) {
	name, ok := key.(String)
	if !ok || v == Nil || *placesField.of(t) != nil {
		indexed(t).RawSetH(key, v)
		return
	}
	named, keys := namedField.of(t), keysField.of(t)
	if *named == nil {
		*named = map[string]Value{}
	}
	n := len(*named)
	if (*named)[string(name)] = v; len(*named) > n {
		*keys = append(*keys, key)
	}
}

// indexed returns t, after making the map that setHash may have left unmade.
func indexed(t *Table) *Table {
	if keys, places := *keysField.of(t), placesField.of(t); keys != nil && *places == nil {
		*places = make(map[Value]int, len(keys))
		for i, key := range keys {
			(*places)[key] = i
		}
	}
	return t
}

// A field is the offset of a T in a Table.
type field[T any] uintptr

// noField stands for one that another version of gopher-lua lacks.
const noField = ^uintptr(0)

func tableField[T any](name string) field[T] {
	f, _ := reflect.TypeFor[Table]().FieldByName(name)
	if f.Type != reflect.TypeFor[T]() {
		return field[T](noField)
	}
	return field[T](f.Offset)
}

func (f field[T]) of(t *Table) *T {
	if uintptr(f) == noField {
		panic("this version of gopher-lua is not supported") // which fails the command, not the program
	}
	return (*T)(unsafe.Add(unsafe.Pointer(t), uintptr(f)))
}
