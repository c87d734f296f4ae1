package lua

import (
	"slices"
	"strconv"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

func (r *rewriter) exprs(list []ast.Expr) []ast.Expr {
	for i, e := range list {
		list[i] = r.expr(e)
	}
	return list
}

func (r *rewriter) expr(expr ast.Expr) ast.Expr {
	defer r.ascend()
	if !r.descend(expr) {
		return expr
	}
	switch e := expr.(type) {
	case *ast.NumberExpr:
		f, ok := parseNumber(e.Value)
		if !ok {
			r.fail(e, "malformed number near '%.64s'", e.Value)
		}
		return r.number(e, f) // spelled so that 010 is not taken for octal
	case *ast.StringExpr:
		r.countConstant(e, e.Value)
	case *ast.IdentExpr:
		r.countConstant(e, e.Value)
		r.varargs.arg = r.varargs.arg || e.Value == "arg"
	case *ast.Comma3Expr:
		r.varargs.dots = true
	case *ast.AttrGetExpr:
		if e.Object, e.Key = r.expr(e.Object), r.expr(e.Key); !isDirectKey(e.Key) {
			get := operator(e, opGet, e.Object, single(e.Key))
			if r.noMetatables && isName(e.Object) && isName(e.Key) {
				// Reading twice does no harm, and the first mostly spares the call.
				return at(e, &ast.LogicalOpExpr{Lhs: e, Operator: "or", Rhs: get})
			}
			return get
		}
		if key, ok := e.Key.(*ast.StringExpr); ok {
			if member := r.global(e.Object) + "." + key.Value; r.env.RawGetString(member) != Nil {
				return name(e, member)
			}
		}
	case *ast.FuncCallExpr:
		if e.Func != nil {
			e.Func = r.expr(e.Func)
		} else {
			e.Receiver = r.expr(e.Receiver)
			r.countConstant(e, e.Method)
		}
		r.exprs(e.Args)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
	case *ast.RelationalOpExpr:
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
	case *ast.ArithmeticOpExpr:
		r.countConstant(e, strconv.Itoa(len(r.constants))+e.Operator) // it may be folded into one
		if e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs); e.Operator == "%" {
			return operator(e, opModulo, e.Lhs, single(e.Rhs))
		}
	case *ast.StringConcatOpExpr:
		var parts []ast.Expr
		for more := true; more; e, more = expr.(*ast.StringConcatOpExpr) {
			parts, expr = append(parts, e.Lhs), e.Rhs
		}
		return operator(parts[0], opConcat, append(r.exprs(parts), single(r.expr(expr)))...)
	case *ast.UnaryMinusOpExpr:
		e.Expr = r.expr(e.Expr)
	case *ast.UnaryNotOpExpr:
		e.Expr = r.expr(e.Expr)
	case *ast.UnaryLenOpExpr:
		if e.Expr = r.expr(e.Expr); !r.noMetatables || !r.isArguments(e.Expr) {
			return operator(e, opLength, e.Expr)
		}
	case *ast.TableExpr:
		return r.table(e)
	case *ast.FunctionExpr:
		return r.function(e)
	}
	return expr
}

// global returns the name of the global that e is, if it is one.
func (r *rewriter) global(e ast.Expr) string {
	if e, ok := e.(*ast.IdentExpr); ok && r.inScope[e.Value] == 0 {
		return e.Value
	}
	return ""
}

// calls reports whether e is a call of that global, with all its results.
func (r *rewriter) calls(e ast.Expr, global string) bool {
	call, ok := e.(*ast.FuncCallExpr)
	return ok && !call.AdjustRet && r.global(call.Func) == global
}

func (r *rewriter) isArguments(e ast.Expr) bool {
	return r.global(e) == "KEYS" || r.global(e) == "ARGV"
}

func (r *rewriter) isLocal(e ast.Expr) bool { return isName(e) && r.global(e) == "" }

// isArithmetic reports whether e is an operation that gopher-lua does itself.
func isArithmetic(e ast.Expr) bool {
	operation, ok := e.(*ast.ArithmeticOpExpr)
	return ok && operation.Operator != "%"
}

func isName(e ast.Expr) bool {
	_, ok := e.(*ast.IdentExpr)
	return ok
}

// isDirectKey reports whether key is surely no farIndex.
func isDirectKey(key ast.Expr) bool {
	if n, ok := key.(*ast.NumberExpr); ok {
		f, _ := parseNumber(n.Value)
		return f <= nearIndexes
	}
	_, ok := key.(*ast.StringExpr)
	return ok
}

// table rewrites a constructor. gopher-lua stores listed elements in batches,
// and goes wrong where a batch ends or a call comes last. So a long list gets
// explicit keys, and the operator stores the values of a last call.
func (r *rewriter) table(e *ast.TableExpr) ast.Expr {
	var last ast.Expr
	if n := len(e.Fields) - 1; n >= 0 && e.Fields[n].Key == nil && isMultiple(e.Fields[n].Value) {
		e.Fields, last = e.Fields[:n], e.Fields[n].Value
	}
	listed := 0
	for _, field := range e.Fields {
		if field.Key == nil {
			if listed++; len(e.Fields) >= glua.FieldsPerFlush {
				field.Key = r.number(e, float64(listed))
			}
		} else if field.Key = r.expr(field.Key); !isDirectKey(field.Key) {
			field.Key = operator(e, opKey, single(field.Key))
		}
		field.Value = single(r.expr(field.Value))
	}
	if last == nil {
		return operator(e, opTable, e, r.number(e, float64(listed)))
	}
	return operator(e, opTable, e, r.number(e, float64(listed)), r.expr(last))
}

func (r *rewriter) function(e *ast.FunctionExpr) ast.Expr {
	r.countFunction(e)
	outer, locals := r.varargs, e.ParList.Names
	if e.ParList.HasVargs {
		locals = append(slices.Clip(locals), "arg")
	}
	r.varargs = varargsUse{}
	e.Stmts = r.block(e.Stmts, locals...)
	if e.ParList.HasVargs && r.varargs.arg && !r.varargs.dots {
		e.Stmts = slices.Insert(e.Stmts, 0, local(e, []string{"arg"}, operator(e, opVarargs, at(e, &ast.Comma3Expr{}))))
	}
	r.varargs = varargsUse{dots: outer.dots, arg: outer.arg || r.varargs.arg}
	return operator(e, opClosure, e)
}

func (r *rewriter) countFunction(at ast.PositionHolder) {
	if r.functions++; r.functions > maxFunctions {
		r.fail(at, "script has more than %d functions", maxFunctions)
	}
}

func (r *rewriter) countConstant(at ast.PositionHolder, constant string) {
	if r.constants[constant] = true; len(r.constants) > maxConstants {
		r.fail(at, "script has more than %d different names, constants and sums", maxConstants)
	}
}

func (r *rewriter) number(old ast.PositionHolder, f float64) ast.Expr {
	spelling := strconv.FormatFloat(f, 'e', -1, 64)
	r.countConstant(old, spelling)
	return at(old, &ast.NumberExpr{Value: spelling})
}

// isMultiple reports whether e may give other than one value.
func isMultiple(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// single puts e in parentheses.
func single(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return e
}

func name(old ast.PositionHolder, s string) ast.Expr { return at(old, &ast.IdentExpr{Value: s}) }
func text(old ast.PositionHolder, s string) ast.Expr { return at(old, &ast.StringExpr{Value: s}) }

func operator(old ast.PositionHolder, op string, args ...ast.Expr) ast.Expr {
	return at(old, &ast.FuncCallExpr{Func: name(old, op), Args: args, AdjustRet: true})
}
