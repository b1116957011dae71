package score

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
)

// sweep returns whether a condition holds anywhere on the segment between two
// points, each the states followed by t. It solves for where every comparison holds,
// and combines these spans as the condition does, so a wall of any thickness is found.
//
// That is exact for comparisons of linear and quadratic terms, also under abs, min, max
// and ?:, or alone under sqrt, hypot, exp or log. Any other comparison is
// replaced by a parabola on each of curvedPieces parts of the segment.
func (s *Scorer) sweep(src string, from, to []node) node {
	g := s.g
	variables := g.Inputs(len(from), vexpr.PerLane)
	w := &sweeper{
		g: g, variables: variables, from: from, to: to,
		degrees: map[node]int{}, answers: map[query]spans{}, points: map[float64]map[node]node{},
	}
	for _, v := range variables {
		w.degrees[v] = 1
	}
	last := len(variables) - 1
	hit := g.Const(0)
	for _, span := range w.where(g.Truth(s.parse(src, variables[:last], variables[last])), true) {
		hit = g.Or(hit, span.some)
	}
	return hit
}

const (
	curvedPieces = 4
	curved       = 3 // the degree of whatever is no polynomial of degree 0, 1 or 2
	// maxSplits bounds the kinks that one comparison is split at, since each doubles its cost.
	maxSplits = 4
)

// sweeper works on expressions of placeholder variables.
type sweeper struct {
	g                   *vexpr.Graph
	variables, from, to []node
	degrees             map[node]int
	answers             map[query]spans
	points              map[float64]map[node]node
	depth               int // of splits in progress
}

// at returns an expression's value a share of the way along the segment.
func (w *sweeper) at(n node, share float64) node {
	g := w.g
	if w.points[share] == nil {
		w.points[share] = map[node]node{}
		for k, v := range w.variables {
			value := g.FMA(g.Const(share), g.Sub(w.to[k], w.from[k]), w.from[k])
			if end, isEnd := map[float64]node{0: w.from[k], 1: w.to[k]}[share]; isEnd {
				value = end
			}
			w.points[share][v] = value
		}
	}
	return g.Substitute(n, w.points[share])
}

// degree returns an expression's degree as a polynomial along the segment.
func (w *sweeper) degree(n node) int {
	if degree, known := w.degrees[n]; known {
		return degree
	}
	op, args := w.g.Operation(n)
	highest, total := 0, 0
	for _, arg := range args {
		highest, total = max(highest, w.degree(arg)), total+w.degree(arg)
	}
	switch {
	case op == simd.OpAdd, op == simd.OpSub, op == simd.OpNeg, op == simd.OpDiv && w.degree(args[1]) == 0:
	case op == simd.OpMul:
		highest = total
	case op == simd.OpSquare:
		highest *= 2
	case highest > 0:
		highest = curved
	}
	w.degrees[n] = min(highest, curved)
	return w.degrees[n]
}

// where returns the spans on which a condition has the wanted truth.
func (w *sweeper) where(condition node, want bool) spans {
	q := query{condition, want}
	if _, known := w.answers[q]; !known {
		w.answers[q] = w.answer(condition, want)
	}
	return w.answers[q]
}

type query struct {
	condition node
	want      bool
}

func (w *sweeper) answer(condition node, want bool) spans {
	g := w.g
	op, args := g.Operation(condition)
	switch op {
	case simd.OpAnd, simd.OpOr:
		return w.join(w.where(args[0], want), w.where(args[1], want), (op == simd.OpAnd) == want)
	case simd.OpSelect:
		return w.where(g.Or(g.And(args[0], args[1]), g.And(g.Not(args[0]), args[2])), want)
	case simd.OpLess, simd.OpLessEq:
		if want {
			return w.negative(g.Sub(args[0], args[1]), op == simd.OpLess)
		}
		return w.negative(g.Sub(args[1], args[0]), op == simd.OpLessEq)
	case simd.OpEq, simd.OpNotEq:
		equal := (op == simd.OpEq) == want
		if args[1] == g.Const(0) && g.Truth(args[0]) == args[0] {
			return w.where(args[0], !equal)
		}
		return w.where(g.And(g.LessEq(args[0], args[1]), g.LessEq(args[1], args[0])), equal)
	}
	return spans{{g.Eq(w.at(condition, 1), g.Const(number(want))), g.Const(0), g.Const(1)}}
}

// negative returns the spans on which f ≤ 0, or f < 0 if strict.
func (w *sweeper) negative(f node, strict bool) spans {
	if w.degree(f) < curved {
		return w.solve(f, strict, 0, 1)
	}
	if w.depth < maxSplits {
		if simpler, ok := w.rewrite(f, strict); ok {
			w.depth++
			defer func() { w.depth-- }()
			return w.where(simpler, true)
		}
	}
	var all spans
	for i := range curvedPieces {
		all = append(all, w.solve(f, strict, float64(i)/curvedPieces, float64(i+1)/curvedPieces)...)
	}
	return all
}

// term is factor·value.
type term struct {
	factor float64
	value  node
}

// terms writes factor·f as a sum, keeping polynomials whole.
func (w *sweeper) terms(f node, factor float64) []term {
	op, args := w.g.Operation(f)
	if w.degree(f) == curved {
		switch op {
		case simd.OpAdd:
			return append(w.terms(args[0], factor), w.terms(args[1], factor)...)
		case simd.OpSub:
			return append(w.terms(args[0], factor), w.terms(args[1], -factor)...)
		case simd.OpNeg:
			return w.terms(args[0], -factor)
		case simd.OpMul:
			for i := range args {
				if k, ok := w.g.Constant(args[i]); ok {
					return w.terms(args[1-i], factor*k)
				}
			}
		case simd.OpDiv:
			if k, ok := w.g.Constant(args[1]); ok {
				return w.terms(args[0], factor/k)
			}
		}
	}
	return []term{{factor, f}}
}

// rewrite returns a condition that equals f ≤ 0 (or f < 0) and has one kink or monotone function fewer.
func (w *sweeper) rewrite(f node, strict bool) (node, bool) {
	g, terms := w.g, w.terms(f, 1)
	below := g.LessEq
	if strict {
		below = g.Less
	}
	for i, t := range terms {
		if w.degree(t.value) < curved || t.factor == 0 {
			continue
		}
		rest := g.Const(0)
		for _, other := range slices.Concat(terms[:i], terms[i+1:]) {
			rest = g.FMA(g.Const(other.factor), other.value, rest)
		}
		with := func(value node) node { return below(g.FMA(g.Const(t.factor), value, rest), g.Const(0)) }
		ofMax, ofMin := g.And, g.Or
		if t.factor < 0 {
			ofMax, ofMin = ofMin, ofMax
		}
		switch op, args := g.Operation(t.value); op {
		case simd.OpAbs:
			return ofMax(with(args[0]), with(g.Neg(args[0]))), true
		case simd.OpMax, simd.OpAtLeast:
			return ofMax(with(args[0]), with(args[1])), true
		case simd.OpMin, simd.OpAtMost:
			return ofMin(with(args[0]), with(args[1])), true
		case simd.OpSelect:
			return g.Select(args[0], with(args[1]), with(args[2])), true
		default:
			if level, ok := g.Constant(rest); ok && inverses[op] != nil {
				limit := g.Const(inverses[op](-level / t.factor))
				if t.factor < 0 {
					return below(limit, args[0]), true
				}
				return below(args[0], limit), true
			}
		}
	}
	return node{}, false
}

// inverses undoes rising functions. A level below a function's range gives a negative limit for its argument.
var inverses = map[simd.Op]func(level float64) float64{
	simd.OpSqrt: func(level float64) float64 { return level * math.Abs(level) },
	simd.OpExp:  func(level float64) float64 { return max(math.Log(max(level, 0)), -1e30) },
	simd.OpLog:  math.Exp,
}
