package stepwise

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
	"example.com/planner/internal/simd"
	"example.com/planner/internal/vexpr"
)

// lead is a direction in which an expansion might grow: a parent term times some function of an input.
type lead struct {
	parent Term
	input  int
	// score is about χ² with screenOrder degrees of freedom when there is nothing to find.
	score float64
}

const (
	screenOrder = 5
	mostParents = 28
)

// weight returns the price of a term over that of the plainest. There are far more terms of many
// factors to choose from; and time or a lag is more often a stand-in for a cause than the cause.
func (m *Model) weight(t Term) float64 {
	weight := 0.9
	for _, f := range t.factors() {
		weight += 0.1 + 0.15*float64(btoi(f.Shape != Linear)) + float64(btoi(m.Inputs[f.Input].Kind >= Time))
	}
	return weight
}

// weights returns the weight of each term beside those in use. A wave's phase is arbitrary,
// so the twin of a wave in use is hardly a new idea, and costs little.
func (m *Model) weights(terms, inUse []Term) []float64 {
	return each(terms, func(t Term) float64 {
		for i, f := range t.factors() {
			if f.Shape == Sine {
				if twin := slices.Index(inUse, t.without(i).times(f.twin())); twin >= 0 && !slices.Contains(inUse[:twin], t) {
					return m.weight(t) / 5
				}
			}
		}
		return m.weight(t)
	})
}

// parents returns the terms that new factors may multiply, most promising first.
func (m *Model) parents(e Expansion) []Term {
	base := m.baseTerms()
	parents := []Term{{}}
	offer := func(t Term) {
		if len(parents) < mostParents && t.Degree < maxFactors && !slices.Contains(parents, t) {
			parents = append(parents, t)
		}
	}
	order := make([]int, len(e.Terms))
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(e.Coefs[b]*e.Coefs[b], e.Coefs[a]*e.Coefs[a]) })
	if len(base) <= mostParents*2/3 {
		for _, t := range base {
			offer(t)
		}
	}
	for _, j := range order {
		offer(e.Terms[j])
		for i := range e.Terms[j].Degree {
			offer(e.Terms[j].without(i))
		}
	}
	for _, t := range base[1:] {
		offer(t.times(t.Factors[0]))
	}
	return parents
}

// screenedInputs returns the inputs whose functions are worth a look: the lagged ones only once they are in use.
func (m *Model) screenedInputs(e Expansion) []int {
	var inputs []int
	for j, in := range m.Inputs {
		if in.Kind <= Time || e.uses(j) {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// screen scores every pair of a parent and an input by one matrix product: how well
// weight·parent·T_k(input) predicts the signal, for Chebyshev polynomials T_1..T_screenOrder
// of the squashed input, which are close to orthogonal. It returns the leads, best first.
func (l *logged) screen(ctx context.Context, n int, e Expansion, signal, weight vexpr.Node) ([]lead, error) {
	parents, inputs := l.model.parents(e), l.model.screenedInputs(e)
	if len(inputs) == 0 {
		return nil, nil
	}
	signal = l.Mul(signal, weight)
	nodes := each(parents, func(t Term) vexpr.Node { return l.Mul(l.term(t), signal) })
	for _, j := range inputs {
		w := l.Tanh(l.FMA(l.z[j], l.Const(0.8), l.Const(-0.8*l.model.Inputs[j].Mean)))
		before, now := l.Const(1), w
		for range screenOrder {
			nodes = append(nodes, now)
			before, now = now, l.Sub(l.Mul(l.Scale(2, w), now), before)
		}
	}
	parts, basis := split(l.runs, n), len(inputs)*screenOrder
	sums := each(parts, func(span) *mat.Dense { return mat.NewDense(len(parents), basis+1, nil) })
	err := l.visit(ctx, parts, nodes, func(part int, b block) {
		sum := sums[part]
		linalg.MulAdd(sum.Slice(0, len(parents), 0, basis).(*mat.Dense), 1, b.rows(0, len(parents)), b.rows(len(parents), len(nodes)).T(), 1)
		for p := range parents {
			sum.RawRowView(p)[basis] += simd.Dot(b.row(p), b.row(p))
		}
	})
	sum := total(sums)
	var leads []lead
	for p, parent := range parents {
		row := sum.RawRowView(p)
		for i, input := range inputs {
			products := row[i*screenOrder : (i+1)*screenOrder]
			score := 2 * simd.Dot(products, products) / (row[basis] + 1e-300) // E T_k² ≈ ½
			leads = append(leads, lead{parent, input, score / l.model.weight(parent.times(linear(input)))})
		}
	}
	slices.SortStableFunc(leads, func(a, b lead) int { return cmp.Compare(b.score, a.score) })
	return leads, err
}

// pool is the terms that one round chooses from.
type pool struct {
	terms   []Term
	index   map[Term]int
	bundles [][]int
}

func newPool(terms []Term) *pool {
	p := &pool{index: map[Term]int{}}
	p.add(terms...)
	return p
}

// add offers terms, and returns their places.
func (p *pool) add(terms ...Term) []int {
	return each(terms, func(t Term) int {
		if _, known := p.index[t]; !known {
			p.index[t], p.terms = len(p.terms), append(p.terms, t)
		}
		return p.index[t]
	})
}

// follow offers every section of the best few leads, and the plainest ones of some more.
func (p *pool) follow(m *Model, leads []lead, count, round int) {
	followed := map[int]int{}
	for rank, l := range leads[:min(len(leads), 12)] {
		in := &m.Inputs[l.input]
		p.add(l.parent, l.parent.times(linear(l.input)))
		if waves := in.waves(l.input); waves != nil && rank < 6 {
			p.bundles = append(p.bundles, p.add(append(each(waves, l.parent.times), l.parent)...))
		}
		// Leads in one input tend to be the same lead, so the best of each comes first.
		if followed[l.input]++; count > 0 && (followed[l.input] == 1 || followed[l.input] == 2 && rank >= 6) {
			count--
			p.add(each(in.sections(l.input, round), l.parent.times)...)
		}
		for power := l.parent; rank < 5 && power.Degree < min(maxFactors, l.parent.Degree+3); p.add(power) {
			power = power.times(linear(l.input))
		}
	}
}

// refine offers neighbours of the terms in use: each with a factor left out, or a knot or a width moved.
func (p *pool) refine(terms []Term, round int) {
	nudge := [...]float64{0.25, -0.25, 0.08, -0.08}[round%4]
	for _, t := range terms {
		for i, f := range t.factors() {
			rest := t.without(i)
			p.add(rest)
			moved, widened := f, f
			moved.Knot += nudge * min(max(f.Width, -f.Width), 1)
			widened.Width *= 1 + 1.5*nudge
			switch f.Shape {
			case Hinge, Bend:
				p.add(rest.times(moved))
			case Bump, Ramp:
				p.add(rest.times(moved), rest.times(widened))
			case Log:
				p.add(rest.times(widened))
			case Sine:
				p.add(rest.times(f.twin()))
			}
		}
	}
}
