package lua

import (
	"reflect"
	"unsafe"
)

// The private fields of a Table. Its array never shrinks, and it keeps every
// key that it has ever had, with its place among them: only these show that,
// or let room be made beforehand.
var (
	arrayField  = tableField[[]Value]("array")
	keysField   = tableField[[]Value]("keys")
	placesField = tableField[map[Value]int]("k2i")
)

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
