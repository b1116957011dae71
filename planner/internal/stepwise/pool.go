package stepwise

import (
	"slices"
)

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

// keeping returns a pool of some terms, by their places, and of the bundles that hold one.
func (p *pool) keeping(keep func(k int) bool) *pool {
	kept := newPool(nil)
	for k, t := range p.terms {
		if keep(k) {
			kept.add(t)
		}
	}
	for _, bundle := range p.bundles {
		if slices.ContainsFunc(bundle, keep) {
			kept.bundles = append(kept.bundles, kept.add(each(bundle, func(k int) Term { return p.terms[k] })...))
		}
	}
	return kept
}

// follow offers every section of the best few leads, and the plainest ones of some more.
func (p *pool) follow(m *Model, leads []lead, count, round int) {
	followed := map[int]int{}
	for rank, l := range leads {
		in := &m.Inputs[l.input]
		p.add(l.parent, l.parent.times(linear(l.input)))
		if waves := in.waves(l.input); waves != nil && rank < 6 {
			p.bundles = append(p.bundles, p.add(append(each(waves, l.parent.times), l.parent)...))
		}
		// Leads in one input tend to be the same lead, so the best of each comes first.
		followed[l.input]++
		if count > 0 && (followed[l.input] == 1 || followed[l.input] == 2 && rank >= 6) {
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

// weight returns the price of a term over that of the plainest. There are far more terms of many
// factors to choose from; and the time or a history is more often a stand-in for a cause than the cause.
func (m *Model) weight(t Term) float64 {
	const perFactor, perCurve, perHistory, perTime = 0.1, 0.15, 0.5, 1.0
	weight := 1 - perFactor
	for _, f := range t.factors() {
		weight += perFactor
		if f.Shape != Linear {
			weight += perCurve
		}
		switch kind := m.Inputs[f.Input].Kind; {
		case kind == Time:
			weight += perTime
		case kind > Time:
			weight += perHistory
		}
	}
	return weight
}

// weights returns the weight of each term beside those in use. A wave's phase is arbitrary,
// so the twin of a wave in use is hardly a new idea, and costs little.
func (m *Model) weights(terms, inUse []Term) []float64 {
	return each(terms, func(t Term) float64 {
		for i, f := range t.factors() {
			if f.Shape == Sine {
				twin := slices.Index(inUse, t.without(i).times(f.twin()))
				if twin >= 0 && !slices.Contains(inUse[:twin], t) {
					return m.weight(t) / 5
				}
			}
		}
		return m.weight(t)
	})
}

// withEffects adds to a pool what the screen does not look at: the terms of the effects.
func (s *search) withEffects(p *pool) *pool {
	for _, effect := range s.Effects {
		p.add(effect.Terms...)
	}
	return p
}

// firstPool offers the terms in use, the saturations, and all products of two base terms, if they are few.
func (s *search) firstPool() *pool {
	p := newPool(s.Mean.Terms)
	for _, j := range s.model.saturations() {
		p.add(product(linear(j)))
	}
	if base := s.model.baseTerms()[1:]; len(base) <= 10 {
		for i, a := range base {
			for _, b := range base[:i+1] {
				p.add(a.times(b.Factors[0]))
			}
		}
	}
	return p
}
