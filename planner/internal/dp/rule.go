package dp

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
)

type node = vexpr.Node

// sizes are those of every rule of a law.
type sizes struct{ features, centres, actions, controls int }

// mostCrossed is the most coordinates whose products are all in the basis; beyond it only squares are.
const mostCrossed = 12

// polynomials counts the basis functions that come before the kernels.
func (s sizes) polynomials() int {
	if s.features > mostCrossed {
		return 1 + 2*s.features
	}
	return (s.features + 1) * (s.features + 2) / 2
}

func (s sizes) basis() int { return s.polynomials() + s.centres }

// rule chooses the control of one step: of a list of actions, the one with the least fitted Q.
// Its fields are views of one row of a law's table, as numbers or as nodes.
type rule[T any] struct {
	// The coordinates are z = (features − origin)·whitener, which is upper triangular and packed by column.
	origin, whitener []T
	// radius is the greatest |z| that the rule was fitted to. A kernel is decay(−sharpness·|z − centre|²), which is
	// decay(height + slope·z − sharpness·|z|²) for its own height and slope.
	radius, sharpness, heights, slopes []T
	// Action a sets the controls to offsets[a] + follows[a] ⊙ (gain·z).
	gain, offsets, follows []T
	// q has each action's coefficients, on 1, z, the products of two coordinates, and the kernels.
	q []T
}

// ruleOf returns the views of a row, and its length. The row may be nil, to learn that length.
func ruleOf[T any](row []T, s sizes) (r rule[T], length int) {
	for _, part := range []struct {
		view *[]T
		size int
	}{
		{&r.origin, s.features}, {&r.whitener, s.features * (s.features + 1) / 2},
		{&r.radius, 1}, {&r.sharpness, 1}, {&r.heights, s.centres}, {&r.slopes, s.centres * s.features},
		{&r.gain, s.controls * s.features}, {&r.offsets, s.actions * s.controls}, {&r.follows, s.actions * s.controls},
		{&r.q, s.actions * s.basis()},
	} {
		if row != nil {
			*part.view = row[length:][:part.size]
		}
		length += part.size
	}
	return r, length
}

func (s sizes) rowLength() int {
	_, length := ruleOf[float64](nil, s)
	return length
}

func dot(g *vexpr.Graph, weights, values []node) node {
	sum := g.Const(0)
	for i, v := range values {
		sum = g.FMA(weights[i], v, sum)
	}
	return sum
}

// locate returns the coordinates of some features.
func locate(g *vexpr.Graph, r rule[node], features []node) (z []node) {
	var centred []node
	for k, v := range features {
		centred = append(centred, g.Sub(v, r.origin[k]))
		z = append(z, dot(g, r.whitener[k*(k+1)/2:], centred))
	}
	return z
}

// basisAt returns the basis functions at some coordinates,
// and the squared distance to the nearest centre times the sharpness.
func basisAt(g *vexpr.Graph, r rule[node], z []node) (basis []node, nearest node) {
	basis = append([]node{g.Const(1)}, z...)
	for a := range z {
		for b := a; b < len(z) && (b == a || len(z) <= mostCrossed); b++ {
			basis = append(basis, g.Mul(z[a], z[b]))
		}
	}
	greatest := g.Const(math.Inf(-1))
	length := g.Mul(r.sharpness[0], dot(g, z, z))
	for i, height := range r.heights {
		exponent := g.Sub(height, length)
		for k := range z {
			exponent = g.FMA(z[k], r.slopes[i*len(z)+k], exponent)
		}
		basis = append(basis, decay(g, exponent))
		greatest = g.Max(greatest, exponent)
	}
	return basis, g.Neg(greatest)
}

// decay is max(1 + x/16, 0)¹⁶. For x ≤ 0 that is within 0.02 of exp(x), and far cheaper.
func decay(g *vexpr.Graph, x node) node {
	const squarings = 4
	y := g.Max(g.FMA(x, g.Const(1.0/(1<<squarings)), g.Const(1)), g.Const(0))
	for range squarings {
		y = g.Mul(y, y)
	}
	return y
}

// choose returns the controls of the best action. Features beyond the radius take the action of the nearest edge.
func choose(g *vexpr.Graph, r rule[node], s sizes, features []node) (u []node) {
	z := locate(g, r, features)
	length := g.Sqrt(dot(g, z, z))
	shrink := g.Select(g.Greater(length, r.radius[0]), g.Div(r.radius[0], length), g.Const(1))
	inside := make([]node, len(z))
	for k := range z {
		inside[k] = g.Mul(shrink, z[k])
	}
	basis, _ := basisAt(g, r, inside)
	least := dot(g, r.q, basis)
	offsets, follows := slices.Clone(r.offsets[:s.controls]), slices.Clone(r.follows[:s.controls])
	for a := 1; a < s.actions; a++ {
		value := dot(g, r.q[a*len(basis):], basis)
		better := g.Less(value, least)
		least = g.Select(better, value, least)
		for k := range s.controls {
			offsets[k] = g.Select(better, r.offsets[a*s.controls+k], offsets[k])
			follows[k] = g.Select(better, r.follows[a*s.controls+k], follows[k])
		}
	}
	for k := range offsets {
		u = append(u, g.FMA(follows[k], dot(g, r.gain[k*len(z):], z), offsets[k]))
	}
	return u
}
