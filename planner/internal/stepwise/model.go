// Package stepwise embeds the distribution of a system's next step, given its history. For run i, each
// state's increment is modelled as
//
//	x_t+1 − x_t = f(z_t) + Σ_r θ_ir·g_r(z_t) + s(z_t)·η_it,
//
// where z_t holds the present readings and controls and what is remembered of earlier ones. f, g and log s are sparse
// expansions in kernel sections, θ_i stands for the run's hidden parameters, and η_i is noise that may be correlated
// in time. The fit maximises the likelihood of each step given the past, which stays valid when the logged controls
// answered the noise.
package stepwise

import (
	"fmt"
	"slices"
	"strings"

	"example.com/planner/planner/internal/model"
)

// Model is a fitted step. Its fields' names are those of the saved format.
type Model struct {
	Inputs  []Input
	Outputs []Output // one per state
	// Hidden is the covariance of θ over all outputs' effects, row-major.
	Hidden []float64
	// Refits[f] is the coefficients, fitted without fold f. Deviations holds a draw of their error for each fold.
	Refits, Deviations [][]float64

	// Recording says that the runs are stretches of long recordings. Their past is then known,
	// so the history takes the place of hidden parameters, of correlated noise and of the time.
	Recording bool
	// Plain says that the terms which the search found were dropped, since they simulated worse than none.
	Plain bool
	// Steps is the length of the runs, and Transitions counts the steps that the search saw.
	Steps, Transitions int
	Hints              model.Hints
	Feedback           model.Feedback

	// ranOut says that the search would have gone on with more effort.
	ranOut bool
}

// Output models the increment of one state, as (increment − Centre) / Unit.
type Output struct {
	State int
	// Unit is 0 for a state whose increment never varies.
	Centre, Unit float64
	// Period is 0 unless the state is an angle. If its log wraps, it stays within half a Period of WrapCentre.
	Period, WrapCentre float64
	Wraps              bool
	// Empty and Full are values at which the state stops, as a tank's level does. They are nil where it does not.
	Empty, Full *float64
	// Schedule is nil unless the reading is held between renewals.
	Schedule *Schedule `json:",omitempty"`

	// Neighbours lists the base terms that f starts with. If it is nil, f has them all.
	Neighbours []int `json:",omitempty"`

	Mean     Expansion   // f
	LogScale Expansion   // log s; the first term is the constant
	Effects  []Expansion // g
	// Correction is added to the coefficients of f. It is what a fit to many steps ahead changed in them.
	Correction []float64
	// Spread is the covariance of this output's θ, row-major.
	Spread []float64
	// AR and MA make η an ARMA(1,1) process: coloured noise, or noise in the measurement.
	AR, MA float64
	// Typical is the geometric mean of s. Floor is its least value: below that,
	// misfit is too small beside the hidden parameters to matter.
	Typical, Floor float64
	// Approximate, from 0 to 1, is how much hangs on terms that only approximate the true shapes of f and s.
	Approximate float64
	// Bend is the root mean square of the curves in f that are such terms.
	Bend float64
}

func (o *Output) correlated() bool { return o.AR != 0 || o.MA != 0 }

// coefficients returns every output's coefficients of f and log s, in one vector.
func (m *Model) coefficients() (all []float64) {
	for _, o := range m.Outputs {
		all = append(all, o.Mean.Coefs...)
		all = append(all, o.LogScale.Coefs...)
	}
	return all
}

// factors returns those of every term in the outputs' means, and the inputs that the kernel part and the
// saturations read.
func (m *Model) factors() (all []Factor) {
	for _, o := range m.Outputs {
		for _, t := range o.Mean.Terms {
			all = append(all, t.factors()...)
		}
	}
	for _, f := range all {
		if in := &m.Inputs[f.Input]; in.Kind == Kernel {
			all = append(all, each(in.Curve.Over, linear)...)
		}
		if s := m.Inputs[f.Input].Saturation; s != nil {
			all = append(all, each(s.Over, linear)...)
		}
	}
	return all
}

// remembers reports whether an expansion reads the history.
func (m *Model) remembers(e Expansion) bool {
	return slices.ContainsFunc(e.Terms, m.isRemembered)
}

func (m *Model) isRemembered(t Term) bool {
	return slices.ContainsFunc(t.factors(), func(f Factor) bool { return m.Inputs[f.Input].Kind > Time })
}

// Traits implements model.Model.
func (m *Model) Traits() model.Traits {
	traits := model.Traits{
		Markov: true, Unfinished: m.unfinished(), Size: len(m.coefficients()),
		Feedback: m.Feedback, Summary: m.summary(),
	}
	for _, c := range m.curves() {
		traits.Size += len(c.Parameters)
	}
	for _, o := range m.Outputs {
		traits.Approximate = max(traits.Approximate, o.Approximate)
		traits.Bends = append(traits.Bends, o.Bend*o.Unit)
		traits.Persistent = traits.Persistent || len(o.Effects) > 0 || o.correlated()
	}
	for _, f := range m.factors() {
		in := m.Inputs[f.Input]
		traits.Markov = traits.Markov && in.Kind < Time
		if in.Kind == Time && !f.fades() {
			traits.Steps = m.Steps
		}
		traits.Slowest = max(traits.Slowest, m.timeConstant(f.Input))
		if in.Kind == Lag && m.source(f.Input).Kind == Control {
			traits.Delay = max(traits.Delay, int(in.Amount))
		}
	}
	return traits
}

// timeConstant returns the longest one of a history, in steps, or 0 if its past does not fade.
func (m *Model) timeConstant(j int) float64 {
	switch in := &m.Inputs[j]; {
	case in.Kind == Lopsided:
		return 1 / min(in.Amount, in.Fall)
	case m.isLopsided(j): // a step late
		return m.timeConstant(in.Of)
	case in.forgets():
		return 1 / in.Amount
	}
	return 0
}

// summary names what the search found beyond a linear model with white noise.
func (m *Model) summary() string {
	var found []string
	note := func(there bool, what string) {
		if there && !slices.Contains(found, what) {
			found = append(found, what)
		}
	}
	delay := 0.0
	for _, f := range m.factors() {
		in := &m.Inputs[f.Input]
		if in.Kind == Lag || in.Kind == Increment {
			delay = max(delay, in.Amount)
		}
		in = m.undelayed(f.Input)
		note(in.Kind == Filter, "slow hidden states")
		note(m.isLopsided(f.Input), "a lag that rises and falls at different rates")
		note(in.Kind == Play, "play in an actuator")
		note(in.Kind == Slew, "an actuator of limited speed")
		note(in.Saturation != nil, "an actuator that saturates")
		note(in.Kind == Stick, "a sticking actuator")
		note(m.source(f.Input).Kind == Kernel, "a kernel part on projections of the history")
		note(f.Shape != Linear, "curves")
	}
	note(delay > 0, fmt.Sprintf("delays of up to %v steps", delay))
	for _, o := range m.Outputs {
		note(o.Schedule != nil, "readings that are held between renewals")
		note(len(o.Effects) > 0, "hidden parameters")
		note(len(o.LogScale.Terms) > 1, "noise of varying size")
		note(o.correlated(), "noise that is correlated in time")
	}
	if found == nil {
		return "a plain step"
	}
	return "a step with " + strings.Join(found, ", ")
}
