package vexpr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"example.com/planner/internal/spell"
)

// Limits on one expression.
const (
	MaxLength = 20_000 // bytes
	MaxDepth  = 200    // brackets within brackets
)

// SyntaxError is a mistake in an expression.
type SyntaxError struct {
	Column  int // in characters, from 1
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("column %d: %s", e.Column, e.Message) }

func errorAt(n ast.Node, format string, args ...any) error {
	return &SyntaxError{n.Location().From + 1, fmt.Sprintf(format, args...)}
}

// Parse adds an expression to the graph. Its names are looked up in scope, which should hold t where that
// has a meaning; pi is known unless scope has its own. A name is written as it is, with any dots and
// indices (observation.state[3]), or between backquotes. Errors are of type [*SyntaxError].
func (g *Graph) Parse(src string, scope map[string]Node) (Node, error) {
	tree, err := parseTree(src)
	if err != nil {
		return Node{}, err
	}
	return (&translator{g, scope, map[ast.Node]Node{}}).translate(tree)
}

// Names returns the names that an expression looks up, sorted. pi is among them if it is used; functions are not.
func Names(src string) ([]string, error) {
	tree, err := parseTree(src)
	if err != nil {
		return nil, err
	}
	names, seen := map[string]bool{}, map[ast.Node]bool{}
	var collect func(n ast.Node)
	collect = func(n ast.Node) {
		if name, ok := nameOf(n); ok {
			names[name] = true
		} else if !seen[n] {
			seen[n] = true
			_, operands := split(n)
			for _, operand := range operands {
				collect(operand)
			}
		}
	}
	collect(tree)
	return slices.Sorted(maps.Keys(names)), nil
}

// Previous returns the name under which prev(name) is looked up.
func Previous(name string) string { return "prev(" + name + ")" }

// Quote returns name as an expression must spell it.
func Quote(name string) string {
	if tree, err := parseTree(name); err == nil {
		if parsed, ok := nameOf(tree); ok && parsed == name {
			return name
		}
	}
	if strings.Contains(name, "`") {
		return strconv.Quote(name)
	}
	return "`" + name + "`"
}

func parseTree(src string) (ast.Node, error) {
	if err := screen(src); err != nil {
		return nil, err
	}
	tree, err := parser.ParseWithConfig(src, &conf.Config{MaxNodes: 2 * MaxLength})
	if located, ok := errors.AsType[*file.Error](err); ok {
		message := strings.Replace(located.Message, "unexpected token EOF", "the expression ends too soon", 1)
		return nil, &SyntaxError{located.From + 1, message}
	} else if err != nil {
		return nil, &SyntaxError{1, err.Error()}
	}
	return tree.Node, nil
}

var landmarks = regexp.MustCompile("`[^`]*`|\"[^\"]*\"|'[^']*'|//|/\\*|[()]")

// screen applies the limits, and refuses what the parser would silently drop as a comment.
func screen(src string) error {
	if len(src) > MaxLength {
		return &SyntaxError{1, fmt.Sprintf("the expression has %d bytes and the limit is %d: split it", len(src), MaxLength)}
	}
	if strings.TrimSpace(src) == "" {
		return &SyntaxError{1, "the expression is empty"}
	}
	depth := 0
	for _, at := range landmarks.FindAllStringIndex(src, -1) {
		message := ""
		switch mark := src[at[0]:at[1]]; mark {
		case "//", "/*":
			message = mark + " is not an operator: divide with /, and round down with floor"
		case ")":
			depth--
		case "(":
			depth++
			if depth > MaxDepth {
				message = fmt.Sprintf("brackets are nested more than %d deep: split the expression", MaxDepth)
			}
		}
		if message != "" {
			return &SyntaxError{utf8.RuneCountInString(src[:at[0]]) + 1, message}
		}
	}
	return nil
}

// nameOf returns the name that n spells, if it is one.
func nameOf(n ast.Node) (string, bool) {
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return n.Value, true
	case *ast.StringNode:
		return n.Value, true
	case *ast.CallNode:
		if callee, _ := nameOf(n.Callee); callee == "prev" && len(n.Arguments) == 1 {
			name, ok := nameOf(n.Arguments[0])
			return Previous(name), ok
		}
	case *ast.MemberNode:
		owner, ok := nameOf(n.Node)
		switch property := n.Property.(type) {
		case *ast.StringNode:
			return owner + "." + property.Value, ok
		case *ast.IntegerNode:
			return owner + "[" + strconv.Itoa(property.Value) + "]", ok
		}
	}
	return "", false
}

// split returns the operator or function that n applies, and its operands. Other nodes give "".
func split(n ast.Node) (string, []ast.Node) {
	switch n := n.(type) {
	case *ast.UnaryNode:
		return "unary " + n.Operator, []ast.Node{n.Node}
	case *ast.BinaryNode:
		return n.Operator, []ast.Node{n.Left, n.Right}
	case *ast.ConditionalNode:
		return "?:", []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.BuiltinNode:
		return n.Name, n.Arguments
	case *ast.CallNode:
		name, _ := nameOf(n.Callee)
		return name, n.Arguments
	}
	return "", nil
}

type translator struct {
	g     *Graph
	scope map[string]Node
	done  map[ast.Node]Node // a < b < c holds b twice
}

func (t *translator) translate(n ast.Node) (Node, error) {
	switch n := n.(type) {
	case *ast.IntegerNode:
		return t.g.Const(float64(n.Value)), nil
	case *ast.FloatNode:
		return t.g.Const(n.Value), nil
	case *ast.BoolNode:
		return t.g.Const(map[bool]float64{true: 1}[n.Value]), nil
	}
	if name, ok := nameOf(n); ok {
		return t.lookUp(n, name)
	}
	if node, ok := t.done[n]; ok {
		return node, nil
	}
	node, err := t.apply(n)
	t.done[n] = node
	return node, err
}

func (t *translator) lookUp(n ast.Node, name string) (Node, error) {
	if node, ok := t.scope[name]; ok {
		return node, nil
	}
	if name == "pi" {
		return t.g.Const(math.Pi), nil
	}
	for member, ok := n.(*ast.MemberNode); ok; member, ok = n.(*ast.MemberNode) {
		n = member.Node
	}
	return Node{}, errorAt(n, "%v", spell.Unknown("name", name, append(slices.Collect(maps.Keys(t.scope)), "pi")))
}

func (t *translator) apply(n ast.Node) (Node, error) {
	name, operands := split(n)
	m, err := t.g.resolve(n, name, len(operands))
	if err != nil {
		return Node{}, err
	}
	args := make([]Node, len(operands))
	for i, operand := range operands {
		if args[i], err = t.translate(operand); err != nil {
			return Node{}, err
		}
	}
	return m.build(t.g, args), nil
}
