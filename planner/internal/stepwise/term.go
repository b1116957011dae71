package stepwise

import (
	"cmp"
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
)

// Shape is a kernel section in one variable, as a function of d = (z − Knot) / Width.
type Shape uint8

// The shapes.
const (
	Linear Shape = iota // d
	Hinge               // max(d, 0): the linear spline kernel
	Bend                // d·|d|: the quadratic spline kernel
	Bump                // exp(−d²): the Gaussian kernel
	Ramp                // d, held within ±1: a switch
	Sine                // sin d: the periodic kernel
	Log                 // log(1 + |d|): saturation, or noise in proportion to a quantity
	Before              // 1 where d < 0: what lasts for the first steps
	Decay               // exp(−d): what fades after the start
)

// Factor is a shape in one input.
type Factor struct {
	Input       int
	Shape       Shape
	Knot, Width float64
}

func linear(input int) Factor { return Factor{Input: input, Width: 1} }

func (f Factor) fades() bool { return f.Shape == Before || f.Shape == Decay }

func (f Factor) emit(g *vexpr.Graph, z vexpr.Node) vexpr.Node {
	d := g.FMA(z, g.Const(1/f.Width), g.Const(-f.Knot/f.Width))
	switch f.Shape {
	case Hinge:
		return g.Max(d, g.Const(0))
	case Bend:
		return g.Mul(d, g.Abs(d))
	case Bump:
		return g.Exp(g.Neg(g.Min(g.Mul(d, d), g.Const(farthest))))
	case Ramp:
		return g.Clip(d, g.Const(-1), g.Const(1))
	case Sine:
		return g.Sin(d)
	case Log:
		return g.Log(g.Add(g.Abs(d), g.Const(1)))
	case Before:
		return g.Less(d, g.Const(0))
	case Decay:
		return g.Exp(g.Neg(g.Min(d, g.Const(farthest))))
	}
	return d
}

// farthest limits an exponent. It keeps products clear of subnormal numbers, which are slow.
const farthest = 20

// before returns the factor of the time that is 1 for so many steps from the start.
func (in *Input) before(index int, steps float64) Factor {
	return Factor{index, Before, in.Lo + (steps-0.5)/in.Scale, 1}
}

// decay returns the factor of the time that fades with a time constant of so many steps.
func (in *Input) decay(index int, steps float64) Factor {
	return Factor{index, Decay, in.Lo, steps / in.Scale}
}

// maxFactors limits how many variables interact in a term.
const maxFactors = 4

// Term is a product of factors, in sorted order. The zero Term is the constant 1.
type Term struct {
	Degree  int
	Factors [maxFactors]Factor
}

func product(factors ...Factor) Term {
	t := Term{Degree: len(factors)}
	copy(t.Factors[:], factors)
	slices.SortFunc(t.Factors[:t.Degree], func(a, b Factor) int {
		return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.Shape, b.Shape),
			cmp.Compare(a.Knot, b.Knot), cmp.Compare(a.Width, b.Width))
	})
	return t
}

func (t Term) factors() []Factor { return t.Factors[:t.Degree] }

func (t Term) times(f Factor) Term { return product(append(t.factors(), f)...) }

func (t Term) without(i int) Term { return product(slices.Delete(t.factors(), i, i+1)...) }

func (t Term) hasKnot() bool {
	return slices.ContainsFunc(t.factors(), func(f Factor) bool { return f.Shape != Linear && f.Shape != Sine })
}

func (t Term) uses(input int) bool {
	return slices.ContainsFunc(t.factors(), func(f Factor) bool { return f.Input == input })
}

// Expansion is Σ Coefs[j]·Terms[j].
type Expansion struct {
	Terms []Term
	Coefs []float64
}

func constant(v float64) Expansion { return Expansion{Terms: []Term{{}}, Coefs: []float64{v}} }

func (e Expansion) uses(input int) bool {
	return slices.ContainsFunc(e.Terms, func(t Term) bool { return t.uses(input) })
}

// inputs returns those that the expansion uses, in rising order.
func (e Expansion) inputs() (used []int) {
	for _, t := range e.Terms {
		for _, f := range t.factors() {
			used = append(used, f.Input)
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

// plus returns a copy of the expansion with coef·t added.
func (e Expansion) plus(t Term, coef float64) Expansion {
	e.Terms, e.Coefs = slices.Clone(e.Terms), slices.Clone(e.Coefs)
	if !slices.Contains(e.Terms, t) {
		e.Terms, e.Coefs = append(e.Terms, t), append(e.Coefs, 0)
	}
	e.Coefs[slices.Index(e.Terms, t)] += coef
	return e
}

// part returns the expansion's terms that pass a test.
func (e Expansion) part(keep func(Term) bool) Expansion {
	var out Expansion
	for j, t := range e.Terms {
		if keep(t) {
			out.Terms, out.Coefs = append(out.Terms, t), append(out.Coefs, e.Coefs[j])
		}
	}
	return out
}

// waves returns the sine and cosine of an input that may be an angle.
func (in *Input) waves(index int) []Factor {
	period := cmp.Or(in.Period, 2*math.Pi)
	turns := (in.Hi - in.Lo) * in.Scale / period
	if in.Kind != State && in.Kind != Difference || turns < 0.15 || in.Period == 0 && turns > 10 {
		return nil
	}
	sine := Factor{index, Sine, 0, period / (2 * math.Pi) / in.Scale}
	return []Factor{sine, sine.twin()}
}

// twin returns the cosine of a sine, and the sine of a cosine.
func (f Factor) twin() Factor {
	f.Knot = -f.Width*math.Pi/2 - f.Knot
	return f
}

// sections returns the shapes that one round of the search offers in an input.
// Knots sit at quantiles, shifted from round to round so that later rounds refine them.
func (in *Input) sections(index, round int) []Factor {
	const knots = 6
	_, shift := math.Modf(0.5 + float64(round)*math.Phi)
	factors := append([]Factor{linear(index)}, in.waves(index)...)
	for k := range knots {
		at := (float64(k) + shift) / knots
		knot := in.quantile(at)
		gap := max(in.quantile(at+0.5/knots)-in.quantile(at-0.5/knots), 0.1)
		factors = append(factors,
			Factor{index, Hinge, knot, 1 - 2*float64(btoi(at < 0.5))}, // it opens toward the nearer tail
			Factor{index, Bend, knot, 1},
			Factor{index, Bump, knot, gap * [...]float64{1.2, 2.4, 0.6}[round%3]},
			Factor{index, Ramp, knot, gap * [...]float64{0.5, 0.15, 1.5}[round%3]})
	}
	if in.Kind == Time {
		factors = append(factors, in.before(index, 1), in.before(index, 2), in.decay(index, 2), in.decay(index, 8))
	}
	width := [...]float64{0.5, 2, 0.15}[round%3]
	if in.Kind == Control && in.Lo < 0 && in.Hi > 0 {
		factors = append(factors, Factor{index, Hinge, 0, 1}, Factor{index, Log, 0, width}) // effort is often |u|
	} else if in.Hi-in.Mean > 1.5*(in.Mean-in.Lo) { // skewed, as an amount is
		factors = append(factors, Factor{index, Log, in.Lo - 0.01, width / 8}, Factor{index, Log, in.Lo - 0.01, width})
	}
	return factors
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}
