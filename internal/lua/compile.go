package lua

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// ChunkName is what messages call a script.
const ChunkName = "user_script"

// The limits of a script's source. gopher-lua's compiler recurses, takes time
// in the square of a function's constants, and gives each function large buffers.
const (
	MaxSourceSize = 1 << 20
	maxNesting    = 1000
	maxConstants  = 10000
	maxFunctions  = 2000
	maxUpvalues   = 60 // as in Lua
	// gopher-lua does not notice when a jump back is too long for its instruction.
	maxInstructions = 1<<17 - 1
)

// A Program is a compiled script. Only the VM that compiled it may run it.
type Program struct {
	main glua.LFunction
	size int
}

// Size returns about how many bytes p takes.
func (p *Program) Size() int { return p.size }

// A syntaxError is why a script does not compile.
type syntaxError struct {
	line int
	why  string
}

func (e *syntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", ChunkName, e.line, e.why) }

// Compile compiles a script. It does not keep source.
func (vm *VM) Compile(source string) (*Program, error) {
	if len(source) > MaxSourceSize {
		return nil, &syntaxError{1, fmt.Sprintf("script of %d bytes is too large: the limit is %d", len(source), MaxSourceSize)}
	}
	chunk, err := parse.Parse(strings.NewReader(source), ChunkName)
	if e, ok := errors.AsType[*parse.Error](err); ok {
		if e.Pos.Line == parse.EOF {
			return nil, &syntaxError{strings.Count(source, "\n") + 1, e.Message + " near '<eof>'"}
		}
		return nil, &syntaxError{e.Pos.Line, fmt.Sprintf("%s near '%.64s'", e.Message, e.Token)}
	} else if err != nil {
		return nil, err
	}
	if chunk, err = rewrite(chunk, source, vm.env); err != nil {
		return nil, err
	}
	proto, err := glua.Compile(chunk, ChunkName)
	if e, ok := errors.AsType[*glua.CompileError](err); ok {
		return nil, &syntaxError{max(e.Line, 1), e.Message}
	} else if err != nil {
		return nil, err
	}
	p := &Program{main: glua.LFunction{Proto: proto, Env: vm.env}, size: len(source)}
	if err := p.finish(proto); err != nil {
		return nil, err
	}
	return p, nil
}

// finish checks and measures a function and those within it.
func (p *Program) finish(f *glua.FunctionProto) error {
	const functionSize, instructionSize = 2 << 10, 64
	if len(f.DbgUpvalues) > maxUpvalues {
		return &syntaxError{f.LineDefined, fmt.Sprintf("function at line %d has more than %d upvalues", f.LineDefined, maxUpvalues)}
	}
	if len(f.Code) > maxInstructions {
		return &syntaxError{max(f.LineDefined, 1), fmt.Sprintf("function is too long: the limit is %d instructions", maxInstructions)}
	}
	f.IsVarArg &^= glua.VarArgNeedsArg // a function that uses arg makes it itself
	bindGlobals(f, p.main.Env)
	// Let go of the compiler's buffers, and of what only tracebacks use.
	f.Code, f.DbgSourcePositions = slices.Clone(f.Code), slices.Clone(f.DbgSourcePositions)
	f.DbgCalls, f.DbgLocals = nil, nil
	p.size += functionSize + len(f.Code)*instructionSize
	for _, inner := range f.FunctionPrototypes {
		if err := p.finish(inner); err != nil {
			return err
		}
	}
	return nil
}

// bindGlobals turns each read of a global that exists into the load of a
// constant, which spares it a lookup. No script can change a global.
func bindGlobals(f *glua.FunctionProto, env *Table) {
	const opcodeShift, operandMask = 26, 1<<18 - 1
	bound := map[Value]uint32{}
	for pc, instruction := range f.Code {
		if int(instruction>>opcodeShift) != glua.OP_GETGLOBAL {
			continue
		}
		v := env.RawGetH(f.Constants[instruction&operandMask])
		if v == Nil {
			continue
		}
		if bound[v] == 0 {
			bound[v], f.Constants = uint32(len(f.Constants)), append(f.Constants, v)
		}
		register := instruction & (1<<opcodeShift - 1) &^ operandMask
		f.Code[pc] = uint32(glua.OP_LOADK)<<opcodeShift | register | bound[v]
	}
}
