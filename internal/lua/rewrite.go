package lua

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/gopher-lua/ast"
)

// A rewriter turns a syntax tree into one that means the same in Lua 5.1, that
// gopher-lua compiles rightly, and that allocates and changes tables only by way
// of the operators. This file has the statements; rewrite_expr.go has the rest.
type rewriter struct {
	env       *Table
	locals    []string       // in scope, innermost last
	inScope   map[string]int // how often each name is among them
	constants map[string]bool
	functions int
	nesting   int
	varargs   varargsUse // by the function being rewritten
	err       error

	noMetatables bool // the script has no way to set one
}

type varargsUse struct{ dots, arg bool }

func rewrite(chunk []ast.Stmt, source string, env *Table) ([]ast.Stmt, error) {
	r := rewriter{env: env, inScope: map[string]int{}, constants: map[string]bool{}}
	r.noMetatables = !strings.Contains(source, "setmetatable") && !strings.Contains(source, "_G")
	chunk = r.block(chunk)
	return chunk, r.err
}

func (r *rewriter) fail(at ast.PositionHolder, format string, args ...any) {
	if r.err == nil {
		r.err = &syntaxError{at.Line(), fmt.Sprintf(format, args...)}
	}
}

// descend reports whether to go on into a node. Either way ascend must follow.
func (r *rewriter) descend(at ast.PositionHolder) bool {
	if r.nesting++; r.nesting > maxNesting {
		r.fail(at, "chunk has too many syntax levels")
	}
	return r.err == nil
}

func (r *rewriter) ascend() { r.nesting-- }

func (r *rewriter) declare(names ...string) {
	r.locals = append(r.locals, names...)
	for _, name := range names {
		r.inScope[name]++
	}
}

// forget ends the scope of all locals but the first n.
func (r *rewriter) forget(n int) {
	for _, name := range r.locals[n:] {
		r.inScope[name]--
	}
	r.locals = r.locals[:n]
}

// block rewrites statements, in a scope that starts with the given locals.
func (r *rewriter) block(stmts []ast.Stmt, locals ...string) []ast.Stmt {
	defer r.forget(len(r.locals))
	r.declare(locals...)
	return r.stmts(stmts)
}

func (r *rewriter) stmts(stmts []ast.Stmt) (out []ast.Stmt) {
	for _, s := range stmts {
		// Only its last line tells "local function f" from "local f = function",
		// in which f is not yet in scope. gopher-lua takes both for the first.
		if l, ok := s.(*ast.LocalAssignStmt); ok && l.LastLine() != 0 {
			out = append(out, r.stmt(local(s, l.Names)))
			s = at(s, &ast.AssignStmt{Lhs: []ast.Expr{name(s, l.Names[0])}, Rhs: l.Exprs})
		}
		out = append(out, r.stmt(s))
	}
	return out
}

func (r *rewriter) stmt(stmt ast.Stmt) ast.Stmt {
	defer r.ascend()
	if !r.descend(stmt) {
		return stmt
	}
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		return r.assignment(s, s.Lhs, s.Rhs)
	case *ast.FuncDefStmt:
		target := s.Name.Func
		if target == nil {
			target = at(s, &ast.AttrGetExpr{Object: s.Name.Receiver, Key: text(s, s.Name.Method)})
			s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
		}
		return r.assignment(s, []ast.Expr{target}, []ast.Expr{s.Func})
	case *ast.LocalAssignStmt:
		r.exprs(s.Exprs)
		r.declare(s.Names...)
	case *ast.FuncCallStmt:
		s.Expr = r.expr(s.Expr)
	case *ast.ReturnStmt:
		r.exprs(s.Exprs)
	case *ast.DoBlockStmt:
		s.Stmts = r.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition, s.Then, s.Else = r.expr(s.Condition), r.block(s.Then), r.block(s.Else)
	case *ast.WhileStmt:
		// The condition moves into the body, so that loopBody covers its jumps too.
		exit := breakIf(s, at(s, &ast.UnaryNotOpExpr{Expr: s.Condition}))
		s.Condition = at(s, &ast.TrueExpr{})
		s.Stmts = r.loopBody(s, slices.Insert(s.Stmts, 0, exit), nil, nil)
	case *ast.RepeatStmt:
		s.Stmts = r.loopBody(s, s.Stmts, nil, &s.Condition)
	case *ast.NumberForStmt:
		s.Init, s.Limit = r.forNumber(s.Init, "initial value"), r.forNumber(s.Limit, "limit")
		if s.Step != nil {
			s.Step = r.forNumber(s.Step, "step")
		}
		s.Stmts = r.loopBody(s, s.Stmts, []string{s.Name}, nil)
	case *ast.GenericForStmt:
		if r.noMetatables && len(s.Names) == 2 && len(s.Exprs) == 1 && r.calls(s.Exprs[0], "ipairs") {
			return r.stmt(r.countedLoop(s))
		}
		// gopher-lua leaves stale values in what the expressions do not fill.
		three := temporaries(3)
		setup := local(s, three, r.exprs(s.Exprs)...)
		s.Exprs = []ast.Expr{name(s, three[0]), name(s, three[1]), name(s, three[2])}
		s.Stmts = r.loopBody(s, s.Stmts, s.Names, nil)
		return do(s, setup, s)
	case *ast.GotoStmt, *ast.LabelStmt:
		r.fail(s, "Lua 5.1 has no goto")
	}
	return stmt
}

// assignment evaluates everything into temporaries, and only then assigns, from
// the right. gopher-lua would overwrite a local that is still to be read.
func (r *rewriter) assignment(s ast.Stmt, targets, values []ast.Expr) ast.Stmt {
	if field, ok := targets[0].(*ast.AttrGetExpr); ok && len(targets) == 1 && len(values) == 1 {
		return perform(s, opSet, r.expr(field.Object), r.expr(field.Key), single(r.expr(values[0])))
	}
	if r.isLocal(targets[0]) && len(targets) == 1 && len(values) == 1 && isArithmetic(values[0]) {
		return at(s, &ast.AssignStmt{Lhs: targets, Rhs: r.exprs(values)}) // its last instruction stores
	}
	var operands []ast.Expr // the table and key of each target that has them
	var stores []ast.Stmt
	names := temporaries(3 * len(targets))
	valueNames, operandNames := names[:len(targets)], names[len(targets):]
	for i, target := range targets {
		value := name(s, valueNames[i])
		switch t := target.(type) {
		case *ast.AttrGetExpr:
			n := len(operands)
			operands = append(operands, r.expr(t.Object), r.expr(t.Key))
			stores = append(stores, perform(s, opSet, name(s, operandNames[n]), name(s, operandNames[n+1]), value))
		case *ast.IdentExpr:
			if r.global(r.expr(t)) != "" {
				stores = append(stores, perform(s, opSetGlobal))
			} else {
				stores = append(stores, at(s, &ast.AssignStmt{Lhs: []ast.Expr{t}, Rhs: []ast.Expr{value}}))
			}
		default:
			r.fail(s, "syntax error near '='")
		}
	}
	slices.Reverse(stores)
	evaluate := local(s, slices.Concat(operandNames[:len(operands)], valueNames), append(operands, r.exprs(values)...)...)
	return do(s, slices.Insert(stores, 0, evaluate)...)
}

// countedLoop turns a loop over ipairs into one that makes no call per element:
//
//	local _, t = ipairs(...)
//	for n = 1, huge do local i, v = n, t[n]; if v == nil then break end; ... end
func (r *rewriter) countedLoop(s *ast.GenericForStmt) ast.Stmt {
	const table, counter = "(list)", "(counter)"
	setup := local(s, []string{"(iterator)", table}, s.Exprs...)
	if args := s.Exprs[0].(*ast.FuncCallExpr).Args; len(args) == 1 && r.isArguments(args[0]) {
		setup = local(s, []string{table}, args...) // there is nothing to check
	}
	element := at(s, &ast.AttrGetExpr{Object: name(s, table), Key: name(s, counter)})
	ended := at(s, &ast.RelationalOpExpr{Lhs: name(s, s.Names[1]), Operator: "==", Rhs: at(s, &ast.NilExpr{})})
	return do(s, setup, at(s, &ast.NumberForStmt{
		Name:  counter,
		Init:  at(s, &ast.NumberExpr{Value: "1"}),
		Limit: at(s, &ast.NumberExpr{Value: "1e15"}),
		Stmts: slices.Insert(s.Stmts, 0, local(s, s.Names, name(s, counter), element), breakIf(s, ended)),
	}))
}

// loopBody rewrites a loop's statements and, within their scope, its until.
func (r *rewriter) loopBody(loop ast.Stmt, stmts []ast.Stmt, locals []string, until *ast.Expr) []ast.Stmt {
	defer r.forget(len(r.locals))
	r.declare(locals...)
	functions := r.functions
	stmts = r.stmts(stmts)
	if until != nil {
		*until = r.expr(*until)
	}
	if _, counted := loop.(*ast.NumberForStmt); counted && r.functions == functions {
		return stmts // neither fault below can arise
	}
	// gopher-lua misdirects a jump back to another jump, so start with something else.
	anchor := []string{"(loop)"}
	prologue := []ast.Stmt{local(loop, anchor)}
	if r.functions > functions {
		// Its break detaches closures from the loop's variables only if it has
		// seen one that uses the outermost of them. So show it one, never made.
		r.countFunction(loop)
		user := at(loop, &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{
			at(loop, &ast.ReturnStmt{Exprs: []ast.Expr{name(loop, anchor[0])}}),
		}})
		prologue = append(prologue, at(loop, &ast.IfStmt{
			Condition: at(loop, &ast.FalseExpr{}),
			Then:      []ast.Stmt{local(loop, temporaries(1), user)},
		}))
	}
	return append(prologue, stmts...)
}

func (r *rewriter) forNumber(e ast.Expr, role string) ast.Expr {
	switch e.(type) {
	case *ast.NumberExpr, *ast.UnaryLenOpExpr:
		return r.expr(e)
	}
	return operator(e, opForNumber, r.expr(e), text(e, role))
}

// at gives a new node the line of an old one.
func at[N ast.PositionHolder](old ast.PositionHolder, node N) N {
	node.SetLine(old.Line())
	return node
}

func temporaries(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = "(" + strconv.Itoa(i) + ")"
	}
	return names
}

func local(old ast.PositionHolder, names []string, values ...ast.Expr) ast.Stmt {
	return at(old, &ast.LocalAssignStmt{Names: names, Exprs: values})
}

func do(old ast.PositionHolder, stmts ...ast.Stmt) ast.Stmt {
	return at(old, &ast.DoBlockStmt{Stmts: stmts})
}

func breakIf(old ast.PositionHolder, condition ast.Expr) ast.Stmt {
	return at(old, &ast.IfStmt{Condition: condition, Then: []ast.Stmt{at(old, &ast.BreakStmt{})}})
}

func perform(old ast.PositionHolder, op string, args ...ast.Expr) ast.Stmt {
	return at(old, &ast.FuncCallStmt{Expr: operator(old, op, args...)})
}
