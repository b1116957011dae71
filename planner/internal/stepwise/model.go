// Package stepwise embeds the distribution of one step of a system, so that
// each logged run's luck can be replayed under other controls. For run i, each
// state's increment is modelled as
//
//	x_t+1 − x_t = f(z_t) + Σ_r θ_ir·g_r(z_t) + s(z_t)·η_it,   z_t = (x_t, u_t, t, the step before).
//
// f, g and log s are sparse expansions in a product kernel, θ_i stands for the
// run's hidden parameters, and η_i is noise that may be correlated in time. The
// fit maximises the likelihood of each step given the past, which stays valid
// when the logged controls answered the noise. A run's record is (θ_i, η_i).
package stepwise

import "slices"

// Model is a fitted step. It is plain data, and read-only once solved.
type Model struct {
	Inputs  []Input
	Outputs []Output // one per state
	// Hidden is the covariance of θ over all outputs' effects, row-major.
	Hidden []float64
	// Refits[f] is Coefficients, fitted without fold f.
	Refits [][]float64
	// Deviations holds Folds draws of the error of Coefficients.
	Deviations [][]float64
}

// Output models the increment of one state, as (increment − Centre) / Unit.
type Output struct {
	// Unit is 0 for a state whose increment never varies.
	Centre, Unit float64
	// Period is 0 unless the state is an angle. If its log wraps, it stays within half a Period of WrapCentre.
	Period, WrapCentre float64
	Wraps              bool

	Mean     Expansion   // f
	LogScale Expansion   // log s; the first term is the constant
	Effects  []Expansion // g
	// Spread is the covariance of this output's θ, row-major.
	Spread []float64
	// AR and MA make η an ARMA(1,1) process: coloured noise, or noise in the measurement.
	AR, MA float64
	// Typical is the geometric mean of s. Floor is its least value: below that,
	// misfit is too small beside the hidden parameters to matter.
	Typical, Floor float64
	// Doubt, from 0 to 1, is how much hangs on terms that only approximate the true shapes of f and s.
	Doubt float64
}

// Coefficients returns every output's coefficients of f and log s, in one vector.
func (m *Model) Coefficients() []float64 {
	var all []float64
	for _, o := range m.Outputs {
		all = append(append(all, o.Mean.Coefs...), o.LogScale.Coefs...)
	}
	return all
}

// Size counts the parts of a model that go beyond a linear one with white noise of constant size.
type Size struct{ Nonlinear, Hidden, Scale, Correlated int }

// Size returns what the search found.
func (m *Model) Size() Size {
	var size Size
	base := m.baseTerms()
	for _, o := range m.Outputs {
		if o.Unit == 0 {
			continue
		}
		size.Nonlinear += len(o.Mean.part(func(t Term) bool { return !slices.Contains(base, t) }).Terms)
		size.Hidden += len(o.Effects)
		size.Scale += len(o.LogScale.Terms) - 1
		if o.correlated() {
			size.Correlated++
		}
	}
	return size
}

func (o *Output) correlated() bool { return o.AR != 0 || o.MA != 0 }

// Markov reports whether a step depends on the present state and control alone, so that a run may start anywhere.
func (m *Model) Markov() bool {
	for j, in := range m.Inputs {
		for _, o := range m.Outputs {
			if in.Kind >= Time && o.Mean.uses(j) {
				return false
			}
		}
	}
	return true
}
