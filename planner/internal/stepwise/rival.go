package stepwise

import (
	"context"
	"math"
	"slices"

	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
)

// The prior gives a spare curve a coefficient of leastBend to mostBend, as the mean's own curves have, and one of
// log s scaleBend.
const leastBend, mostBend, scaleBend = 0.3, 0.5, 0.25

// Rival implements model.Model. Where two inputs move together in the log, as a control does with the
// state under feedback, the search credits an effect to one of them; where steps are few, it misses
// one. Either way its refits all agree, and those of a model with spare terms do not.
func (m *Model) Rival(ctx context.Context, runs sample.Runs) (model.Model, error) {
	rival, widened := *m, false
	rival.Outputs = slices.Clone(m.Outputs)
	for k := range rival.Outputs {
		o := &rival.Outputs[k]
		if o.Unit == 0 || o.minor() {
			continue
		}
		terms := len(o.Mean.Terms)
		m.addSpareCurves(o)
		m.addSpareLimits(o)
		m.addSpareHistories(k, o)
		widened = widened || len(o.Mean.Terms) > terms
	}
	if !widened {
		return nil, nil
	}
	statistics, err := rival.Statistics(ctx, runs)
	if err != nil {
		return nil, err
	}
	return &rival, rival.Solve(ctx, statistics)
}

func (m *Model) addSpareCurves(o *Output) {
	const mostInputs = 6
	base := m.baseOf(o)
	curves := o.Mean.part(func(t Term) bool { return !slices.Contains(base, t) && !m.isLinear(t) })
	inputs, bend := m.likeliest(o, mostInputs), math.Sqrt(sumSquares(curves.Coefs))
	if m.fewSteps() || bend > leastBend*o.Typical {
		size := min(max(bend, leastBend*o.Typical), mostBend)
		if m.wide() {
			// Of so many inputs, some are functions of the rest, as a hand's place is of its joints. The log says
			// nothing off that surface, and large spare terms would drive every replay away from it.
			size = min(size, leastBend*o.Typical)
		}
		o.Mean = m.withPowers(o.Mean, inputs, size, 2)
	}
	if m.fewSteps() {
		o.LogScale = m.withPowers(o.LogScale, inputs, scaleBend, 1)
	}
}

// addSpareLimits lets each limit of a saturation move by itself. Few logged steps may have met one, and a law
// that rides it has no feedback left to make up for the error.
func (m *Model) addSpareLimits(o *Output) {
	const rim = 0.02 // the share of the way to a limit over which its term rises
	for _, j := range m.saturations() {
		if !o.Mean.uses(j) {
			continue
		}
		for _, side := range []float64{-1, 1} {
			knot, width := side*(1-rim)*m.Inputs[j].Hi, side*widthFor(leastBend/rim)
			o.Mean = o.Mean.plus(product(Factor{Input: j, Shape: Hinge, Knot: knot, Width: width}), 0)
		}
	}
}

// isLinear reports whether a term is an input by itself, or a transient.
func (m *Model) isLinear(t Term) bool {
	return isTransient(t) || t.Degree == 1 && t.Factors[0].Shape == Linear
}

// addSpareHistories serves a plant that has a memory, and a log whose controls followed
// from the past: that past could then be what acts, in their place.
func (m *Model) addSpareHistories(state int, o *Output) {
	const spareRate = 1.0 / 8
	if !m.Hints.ExactLaw && !m.remembers(o.Mean) {
		return
	}
	chosen := o.Mean
	for _, j := range m.probes(state) {
		in := m.Inputs[j]
		latest := (in.Kind == Increment || in.Kind == Lag) && in.Amount == 1
		slow := in.Kind == Filter && in.Amount == spareRate && m.remembers(o.Mean)
		// A filter's rate is only the nearest on offer. The next slower one shows how sure the steady state is.
		slower := in.Kind == Filter && in.Amount > 0 && m.Inputs[j-1].Kind == Filter &&
			m.Inputs[j-1].Of == in.Of && chosen.uses(j-1)
		if (latest || slow || slower || m.isLopsided(j)) && !o.Mean.uses(j) {
			o.Mean = o.Mean.plus(product(Factor{Input: j, Width: widthFor(leastBend)}), 0)
		}
	}
}

// widthFor returns the width of a linear factor to which the prior gives a slope of about size.
func widthFor(size float64) float64 { return 1 / (size * math.Sqrt(ridge)) }

// unfinished reports whether the search must have missed terms that matter: for lack of steps, of room in a mean,
// or of the right kind of history.
func (m *Model) unfinished() bool {
	const full = mostMeanTerms * 7 / 8
	isFull := func(o Output) bool { return len(o.Mean.Terms) >= m.baseCount(&o)+full && !o.negligible() }
	return m.Plain || m.fewSteps() || slices.ContainsFunc(m.Outputs, isFull) ||
		slices.ContainsFunc(m.Outputs, m.isPatchwork)
}

// isPatchwork reports whether a mean gives one control both a limit on speed and friction. They then stand in for
// an unlogged state that no history on offer matches, such as a bellows that fills as the root of its pressure gap.
func (m *Model) isPatchwork(o Output) bool {
	used := each(o.Mean.inputs(), m.undelayed)
	return slices.ContainsFunc(used, func(slew *Input) bool {
		rubs := func(in *Input) bool { return in.Of == slew.Of && (in.Kind == Play || in.Kind == Stick) }
		return slew.Kind == Slew && slices.ContainsFunc(used, rubs)
	})
}

// fewSteps reports whether a log has too few transitions for the search to find more than the largest terms.
func (m *Model) fewSteps() bool { return m.Transitions < firstSteps/2 }

// withPowers adds powers of each input, from the given one to the next, and from 2 on its products with the others.
func (m *Model) withPowers(e Expansion, inputs []int, size float64, power int) Expansion {
	centred := func(j int) Factor { return Factor{Input: j, Knot: m.Inputs[j].Mean, Width: 1} }
	for i, a := range inputs {
		scaled := centred(a)
		scaled.Width = widthFor(size)
		t := product(scaled)
		if power == 2 {
			for _, b := range inputs[:i] {
				e = e.plus(t.times(centred(b)), 0)
			}
			t = t.times(centred(a))
		}
		e = e.plus(t, 0).plus(t.times(centred(a)), 0)
	}
	return e
}

// likeliest returns up to count present inputs: those with the largest coefficients in an output's mean.
func (m *Model) likeliest(o *Output, count int) []int {
	sizes := make([]float64, m.present())
	for j := range sizes {
		sizes[j] = sumSquares(o.Mean.part(func(t Term) bool { return t.uses(j) }).Coefs)
	}
	return largest(sizes, count)
}
