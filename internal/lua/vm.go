// Package lua runs Lua 5.1 as Redis has it, within limits of time and memory,
// and so that one run leaves nothing for the next. It knows no Redis command.
//
// gopher-lua parses, compiles and executes. Where it would give a wrong answer
// or allocate unseen, the syntax tree is rewritten first (rewrite.go), mostly
// into calls of the functions in operators.go. The standard library is this
// package's own for the same two reasons.
package lua

import (
	"errors"
	"fmt"
	"slices"
	"time"

	glua "github.com/yuin/gopher-lua"
)

type (
	// A Value is any of Lua's values.
	Value = glua.LValue
	// A Bool is a boolean Value.
	Bool = glua.LBool
	// A Number is a numeric Value.
	Number = glua.LNumber
	// A String is a Value that holds any bytes.
	String = glua.LString
	// A Table is read and written with Get, All and Call.Set. Of its own
	// methods, only RawGetString will do.
	Table = glua.LTable
)

// Nil is Lua's nil.
var Nil = glua.LNil

const (
	maxCalls          = 5000    // nested calls, within one protected call
	maxInnerCalls     = 500     // the same in a pcall within a pcall, or together they could overflow Go's stack
	maxProtectedCalls = 50      // nested protected calls
	maxRegisters      = 1 << 17 // values on the stack, within one protected call
	maxResults        = 8000    // of a library function, as in Lua
	keptThreads       = 2       // between runs
	keptArguments     = 1024    // slots of KEYS and ARGV, between runs
)

// ErrStopped is wrapped by the error of a run that was cut short. A script
// cannot catch it.
var ErrStopped = errors.New("script stopped")

// An Error is a value that a script raised and did not catch.
type Error struct {
	Value Value
	Line  int
}

func (e *Error) Error() string { return ToString(e.Value) }

// A VM runs programs, one at a time.
type VM struct {
	budget
	watchdog watchdog

	env      *Table // what names resolve in: globals, their members such as "math.pi", and operators
	globals  *Table // _G
	strings  *Table // their metatable
	readOnly map[*Table]bool
	entry    *glua.LFunction

	// An error makes gopher-lua detach every closure on the thread from its
	// variables. So each protected call runs on a thread of its own.
	threads []*glua.LState
	depth   int // how many of them are in use
	line    int // of the latest error

	keys, argv *Table
	wrote      bool // to some table, which may be one of those two
	random     generator
	finish     Function
	stopped    error

	scratch [4 << 10]byte // for a function that calls no other
}

// New returns a VM that stops a run after the given time, or when it holds
// about that many bytes.
func New(timeLimit time.Duration, memoryLimit int) *VM {
	vm := &VM{
		budget:   budget{limit: memoryLimit},
		watchdog: watchdog{limit: timeLimit},
		env:      newTable(0, 64),
		globals:  newTable(0, 64),
		readOnly: map[*Table]bool{},
		keys:     newTable(0, 0),
		argv:     newTable(0, 0),
	}
	vm.entry = vm.function("", enter)
	vm.env.Metatable = vm.library(map[string]Function{"__index": missingGlobal}, nil)
	vm.globals.Metatable = vm.env.Metatable
	vm.readOnly[vm.globals] = true
	vm.setGlobal("_G", vm.globals)
	vm.setGlobal("KEYS", vm.keys)
	vm.setGlobal("ARGV", vm.argv)
	vm.setGlobal("_VERSION", String("Lua 5.1"))
	for name, fn := range operators {
		vm.env.RawSetString(name, vm.function(name, fn))
	}
	for name, fn := range vm.baseFunctions() {
		vm.setGlobal(name, vm.function(name, fn))
	}
	vm.Register("string", stringFunctions, nil)
	vm.Register("table", tableFunctions, nil)
	vm.Register("math", mathFunctions, mathConstants)
	vm.Register("bit", bitFunctions, nil)
	vm.Register("cjson", jsonFunctions, map[string]Value{"null": jsonNull})
	vm.strings = vm.stringMetatable()
	return vm
}

// Register adds a read-only global table of functions and constants. It
// must come before Compile.
func (vm *VM) Register(name string, functions map[string]Function, constants map[string]Value) {
	t := vm.library(functions, constants)
	vm.setGlobal(name, t)
	for member, v := range All(t) {
		vm.env.RawSetString(name+"."+member.String(), v)
	}
}

func (vm *VM) library(functions map[string]Function, constants map[string]Value) *Table {
	t := newTable(0, len(functions)+len(constants))
	for name, fn := range functions {
		t.RawSetString(name, vm.function(name, fn))
	}
	for name, v := range constants {
		t.RawSetString(name, v)
	}
	vm.readOnly[t] = true
	return t
}

func (vm *VM) setGlobal(name string, v Value) {
	vm.env.RawSetString(name, v)
	vm.globals.RawSetString(name, v)
}

func missingGlobal(c Call) int {
	return c.Errorf("Script attempted to access nonexistent global variable '%s'", c.String(2))
}

// Run runs p with the globals KEYS and ARGV, and then calls finish, within the
// same limits, with p's result as its argument. It keeps none of the strings.
// Its error is an *Error, or wraps ErrStopped.
func (vm *VM) Run(p *Program, keys, argv []string, finish Function) error {
	fill(vm.keys, keys)
	fill(vm.argv, argv)
	vm.budget = budget{limit: vm.limit}
	vm.finish, vm.random = finish, generator{}
	defer vm.reset()
	vm.watchdog.start()

	thread := vm.thread(0)
	thread.Push(vm.entry)
	thread.Push(&p.main)
	if raised := vm.protect(thread); vm.stopped != nil {
		return vm.stopped
	} else if raised != nil {
		return &Error{raised, vm.line}
	}
	return nil
}

func fill(t *Table, values []string) {
	array := arrayField.of(t)
	*array = slices.Grow(*array, len(values))
	for _, s := range values {
		*array = append(*array, String(s))
	}
}

// reset lets go of all that a run held.
func (vm *VM) reset() {
	vm.watchdog.finish()
	// A stop or a panic leaves the threads halfway through an instruction. And
	// after any run their old frames refer to closures, which may hold much.
	if vm.stopped != nil || vm.depth != 0 || vm.large() {
		vm.threads, vm.stopped, vm.depth = nil, nil, 0
	}
	if len(vm.threads) > keptThreads {
		vm.threads = append([]*glua.LState(nil), vm.threads[:keptThreads]...)
	}
	vm.empty(vm.keys)
	vm.empty(vm.argv)
	vm.wrote = false
}

// empty makes KEYS or ARGV as new. It keeps a small array for the next run.
func (vm *VM) empty(t *Table) {
	array := arrayField.of(t)
	if vm.wrote || len(*array) > keptArguments {
		*t = Table{Metatable: Nil}
		return
	}
	clear(*array)
	*array = (*array)[:0]
}

// thread returns the thread for protected calls at a depth.
func (vm *VM) thread(depth int) *glua.LState {
	if depth == len(vm.threads) {
		vm.threads = append(vm.threads, vm.newThread(depth))
	}
	return vm.threads[depth]
}

func (vm *VM) newThread(depth int) *glua.LState {
	calls := maxCalls
	if depth > 1 {
		calls = maxInnerCalls
	}
	thread := glua.NewState(glua.Options{
		SkipOpenLibs:     true,
		CallStackSize:    calls,
		RegistrySize:     256,
		RegistryGrowStep: 4096,
		RegistryMaxSize:  maxRegisters,
	})
	thread.SetMetatable(String(""), vm.strings)
	thread.SetContext(pulse{vm: vm})
	return thread
}

// protect makes the call that is on a thread's stack: vm.entry, a function and
// its arguments. It leaves the results there, or returns what was raised.
func (vm *VM) protect(thread *glua.LState) (raised Value) {
	vm.depth++
	err := thread.PCall(thread.GetTop()-1, glua.MultRet, nil)
	vm.depth--
	if err == nil {
		return nil
	}
	failure, ok := errors.AsType[*glua.ApiError](err)
	if !ok || failure.Type == glua.ApiErrorPanic {
		vm.stopped = fmt.Errorf("%w: internal error: %s", ErrStopped, failure.Object)
	}
	return failure.Object
}

// enter is at the bottom of every thread's stack.
func enter(c Call) int {
	c.state.Panic = unwind
	if c.vm.depth > 1 {
		c.state.Call(c.Len()-1, glua.MultRet)
		return c.Len()
	}
	c.state.Call(0, 1)
	c.vm.finish(c)
	return 0
}

// unwind throws the value on top of the stack, and notes the line. It stands in
// for gopher-lua's own, which builds a traceback with a line per tail call made.
func unwind(thread *glua.LState) {
	vm := thread.Context().(pulse).vm
	if vm.line = lineAt(thread, 0); vm.line == 0 {
		vm.line = lineAt(thread, 1)
	}
	panic(&glua.ApiError{Type: glua.ApiErrorRun, Object: thread.Get(-1), StackTrace: "none"})
}

// lineAt returns the line being run that many calls up, or 0 in a Go function.
func lineAt(thread *glua.LState, level int) int {
	frame, ok := thread.GetStack(level)
	if !ok {
		return 0
	}
	if _, err := thread.GetInfo("l", frame, nil); err != nil {
		return 0
	}
	return max(frame.CurrentLine, 0)
}

// stop ends the run.
func (vm *VM) stop(err error) {
	vm.stopped = err
	panic(&glua.ApiError{Type: glua.ApiErrorRun, Object: Nil, StackTrace: "none"})
}
