package dynamics

import (
	"math"

	"example.com/planner/internal/engine/vexpr"
)

// distribution is a random function of the expression language.
type distribution struct {
	arity  int
	draw   func(r source, args []node) node
	centre func(g *vexpr.Graph, args []node) node
}

// source makes independent noise along some axes.
type source struct {
	*vexpr.Graph
	axes vexpr.Axes
}

func first(_ *vexpr.Graph, a []node) node { return a[0] }

var distributions = map[string]distribution{
	"normal": {2, func(r source, a []node) node { return r.normal(a[0], a[1]) }, first},
	"uniform": {2,
		func(r source, a []node) node { return r.FMA(r.Sub(a[1], a[0]), r.Uniform(r.axes), a[0]) },
		func(g *vexpr.Graph, a []node) node { return g.Scale(0.5, g.Add(a[0], a[1])) }},
	"lognormal": {2,
		func(r source, a []node) node { return r.Exp(r.normal(a[0], a[1])) },
		func(g *vexpr.Graph, a []node) node { return g.Exp(g.Add(a[0], g.Scale(0.5, g.Mul(a[1], a[1])))) }},
	"exponential": {1, func(r source, a []node) node { return r.Mul(a[0], r.gamma(r.Const(1))) }, first},
	"laplace": {2, func(r source, a []node) node {
		return r.FMA(a[1], r.Log(r.Div(r.Uniform(r.axes), r.Uniform(r.axes))), a[0])
	}, first},
	"gamma": {2,
		func(r source, a []node) node { return r.Mul(a[1], r.gamma(a[0])) },
		func(g *vexpr.Graph, a []node) node { return g.Mul(a[0], a[1]) }},
	"beta": {2,
		func(r source, a []node) node { return share(r.Graph, []node{r.gamma(a[0]), r.gamma(a[1])}) }, share},
	"student": {1,
		func(r source, a []node) node {
			half := r.Scale(0.5, a[0])
			return r.Mul(r.Normal(r.axes), r.Sqrt(r.Div(half, r.gamma(half))))
		},
		func(g *vexpr.Graph, _ []node) node { return g.Const(0) }},
	// The centre is the likelier outcome, so that it still works as a condition.
	"bernoulli": {1,
		func(r source, a []node) node { return r.Less(r.Uniform(r.axes), a[0]) },
		func(g *vexpr.Graph, a []node) node { return g.Less(g.Const(0.5), a[0]) }},
}

func share(g *vexpr.Graph, a []node) node { return g.Div(a[0], g.Add(a[0], a[1])) }

func (r source) normal(mean, deviation node) node {
	if v, ok := r.Constant(deviation); ok && v == 0 {
		r.Normal(r.axes) // keeps later draws in their places
		return mean
	}
	return r.FMA(deviation, r.Normal(r.axes), mean)
}

// gamma draws from Gamma(shape, 1). A small multiple of ½ is a sum of exponentials and half a squared normal.
func (r source) gamma(shape node) node {
	k, fixed := r.Constant(shape)
	if !fixed || k <= 0 || k > 5.5 || 2*k != math.Round(2*k) {
		return r.gammaByRejection(shape)
	}
	product, sum := r.Const(1), r.Const(0)
	for ; k >= 1; k-- {
		product = r.Mul(product, r.Uniform(r.axes))
	}
	if k > 0 {
		z := r.Normal(r.axes)
		sum = r.Scale(0.5, r.Mul(z, z))
	}
	return r.Sub(sum, r.Log(product))
}

// gammaByRejection is Marsaglia and Tsang's method (2000) for shape + 1, times U^(1/shape).
// A try is accepted 95% of the time or more, so fewer than one draw in 10⁶ runs out of tries, and takes v = 1.
func (r source) gammaByRejection(shape node) node {
	const tries = 5
	d := r.Add(shape, r.Const(2.0/3))
	c, cube := r.Div(r.Const(1.0/3), r.Sqrt(d)), r.Const(1)
	for range tries {
		z := r.Normal(r.axes)
		v := r.Pow(r.FMA(c, z, r.Const(1)), r.Const(3))
		limit := r.FMA(d, r.Add(r.Sub(r.Const(1), v), r.Log(v)), r.Scale(0.5, r.Mul(z, z))) // NaN if v < 0
		cube = r.Select(r.Less(r.Log(r.Uniform(r.axes)), limit), v, cube)
	}
	draw := r.Mul(r.Mul(d, cube), r.Exp(r.Div(r.Log(r.Uniform(r.axes)), shape)))
	return r.Select(r.Less(r.Const(0), shape), draw, r.Const(math.NaN()))
}
