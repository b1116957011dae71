package vexpr

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/planner/internal/spell"
)

// macro is an operator or function of the expression language.
type macro struct {
	arity int
	build func(g *Graph, args []Node) Node
}

// twoOrMore is the arity of min and max.
const twoOrMore = -1

func unary(f func(*Graph, Node) Node) macro {
	return macro{1, func(g *Graph, args []Node) Node { return f(g, args[0]) }}
}

func binary(f func(*Graph, Node, Node) Node) macro {
	return macro{2, func(g *Graph, args []Node) Node { return f(g, args[0], args[1]) }}
}

func ternary(f func(*Graph, Node, Node, Node) Node) macro {
	return macro{3, func(g *Graph, args []Node) Node { return f(g, args[0], args[1], args[2]) }}
}

func chain(f func(*Graph, Node, Node) Node) macro {
	return macro{twoOrMore, func(g *Graph, args []Node) Node {
		result := args[0]
		for _, arg := range args[1:] {
			result = f(g, result, arg)
		}
		return result
	}}
}

var operators = map[string]macro{
	"+": binary((*Graph).Add), "-": binary((*Graph).Sub), "*": binary((*Graph).Mul), "/": binary((*Graph).Div),
	"^": binary((*Graph).Pow), "**": binary((*Graph).Pow), "?:": ternary((*Graph).Select),
	"<": binary((*Graph).Less), "<=": binary((*Graph).LessEq),
	">": binary((*Graph).Greater), ">=": binary((*Graph).GreaterEq),
	"==": binary((*Graph).Eq), "!=": binary((*Graph).NotEq),
	"&&": binary((*Graph).And), "and": binary((*Graph).And), "||": binary((*Graph).Or), "or": binary((*Graph).Or),
	"unary !": unary((*Graph).Not), "unary not": unary((*Graph).Not),
	"unary -": unary((*Graph).Neg), "unary +": unary(func(_ *Graph, a Node) Node { return a }),
}

var builtins = map[string]macro{
	"abs": unary((*Graph).Abs), "min": chain((*Graph).Min), "max": chain((*Graph).Max), "clip": ternary((*Graph).Clip),
	"floor": unary((*Graph).Floor), "round": unary((*Graph).Round),
	"sign": unary((*Graph).Sign), "wrap": unary((*Graph).Wrap),
	"sqrt": unary((*Graph).Sqrt), "exp": unary((*Graph).Exp), "log": unary((*Graph).Log), "hypot": chain((*Graph).Hypot),
	"sin": unary((*Graph).Sin), "cos": unary((*Graph).Cos), "tan": unary((*Graph).Tan), "tanh": unary((*Graph).Tanh),
	"asin": unary((*Graph).Asin), "acos": unary((*Graph).Acos),
	"atan": unary((*Graph).Atan), "atan2": binary((*Graph).Atan2),
}

// Define lets later calls of Parse use a function, such as normal(). build runs once
// for each place where it is written. A nil build takes the function away again.
func (g *Graph) Define(name string, arity int, build func(args ...Node) Node) {
	if build == nil {
		delete(g.macros, name)
		return
	}
	g.macros[name] = macro{arity, func(_ *Graph, args []Node) Node { return build(args...) }}
}

// resolve finds the operator or function that n applies to the given number of operands.
func (g *Graph) resolve(n ast.Node, name string, operands int) (macro, error) {
	if m, ok := operators[name]; ok && m.arity == operands {
		return m, nil
	}
	if _, ok := n.(*ast.BinaryNode); ok {
		return macro{}, errorAt(n, "%s is not an operator here; use + - * / ^, comparisons, && || ! or ?:", name)
	}
	if name == "" {
		return macro{}, errorAt(n, "expected a number, a name, an operator or a function; an index must be a whole number")
	}
	m, ok := g.macros[name]
	if !ok {
		m, ok = builtins[name]
	}
	switch {
	case !ok:
		known := slices.AppendSeq(slices.Collect(maps.Keys(builtins)), maps.Keys(g.macros))
		return m, errorAt(n, "%v", spell.Unknown("function", name, known))
	case m.arity == twoOrMore && operands < 2:
		return m, errorAt(n, "%s takes two or more arguments, not %d", name, operands)
	case m.arity != twoOrMore && m.arity != operands:
		return m, errorAt(n, "%s takes %d argument(s), not %d", name, m.arity, operands)
	}
	return m, nil
}
