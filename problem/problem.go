// Package problem describes a task: which columns are states and controls, what
// a run costs, and which events must be rare. A Problem is plain data, read from
// YAML or written in Go.
package problem

import (
	"maps"
	"math"
	"slices"
)

// Problem is a task over runs of Horizon controls u_0..u_N-1 and states x_0..x_N.
type Problem struct {
	States   []string `yaml:"states,flow"`
	Controls []string `yaml:"controls,flow"`
	// Exogenous lists signals that nobody controls, such as the weather or a price.
	Exogenous []string `yaml:"exogenous,flow,omitempty"`
	// Preview is how many steps ahead a closed-loop policy sees them.
	Preview int `yaml:"preview,omitempty"`
	// Start fixes some states of x_0, or all. The others start as they did in the logged runs.
	Start map[string]float64 `yaml:"start,flow,omitempty"`
	// Horizon is N. 0 means the length of the logged runs.
	Horizon int     `yaml:"horizon,omitempty"`
	Columns Columns `yaml:"columns,flow,omitempty"`
	// Angles lists the states that are angles in radians, so equal modulo 2π.
	// Expressions and functions see them within [−π, π].
	Angles []string `yaml:"angles,flow,omitempty"`
	// Degrees lists the states that are angles in degrees, so equal modulo 360, and seen within [−180, 180].
	Degrees []string `yaml:"degrees,flow,omitempty"`
	// Resample, unless zero, is the fixed step that runs are resampled to.
	Resample TimeStep `yaml:"resample,omitempty"`
	// Bounds limits controls at every step.
	Bounds map[string]Interval `yaml:"bounds,flow,omitempty"`
	// Rates limits how much controls change from one step to the next.
	Rates map[string]Interval `yaml:"rates,flow,omitempty"`
	// Ongoing asks for one closed-loop law that goes on past the horizon. Each delta is then per Horizon steps.
	Ongoing bool `yaml:"ongoing,omitempty"`
	// FreshNoise states that no disturbance outlasts the logged runs, which runs shorter than the horizon cannot show.
	FreshNoise  bool         `yaml:"fresh_noise,omitempty"`
	Cost        Cost         `yaml:"cost,omitempty"`
	Constraints []Constraint `yaml:"constraints,omitempty"`
}

// Interval is a closed range {low, high}. Either end may be infinite.
type Interval [2]float64

// Cost is Σ running(x_t, u_t, t) over t = 0..N-1, plus terminal(x_N). Each part is
// an expression, a Go function, or both, which are added; an empty part is 0.
type Cost struct {
	Running  string `yaml:"running,omitempty"`
	Terminal string `yaml:"terminal,omitempty"`
	// The functions get values in the order of States and Controls. They are
	// called concurrently, and must not keep their arguments.
	RunningFunc  func(x, u []float64, t int) float64 `yaml:"-"`
	TerminalFunc func(x []float64) float64           `yaml:"-"`
}

// Constraint is one joint event over a whole run: P(any part of it fails) <= Delta.
type Constraint struct {
	Name  string  `yaml:"name"`
	Delta float64 `yaml:"delta" required:"true"`
	// BetweenSteps makes the straight segment between two states clear Avoid too. nil means true.
	BetweenSteps *bool `yaml:"between_steps,omitempty"`
	// Avoid must hold the state at no step 1..N, or none of a region's Steps.
	Avoid []Region `yaml:"avoid,omitempty"`
	// Stay must each hold the state at every step 1..N, or all of a region's Steps.
	Stay []Region `yaml:"stay,omitempty"`
	// Reach must each hold the state at step N, or at one or more of a region's Steps.
	Reach []Region `yaml:"reach,omitempty"`
}

// ChecksSegments reports whether the path between steps must clear Avoid.
func (c Constraint) ChecksSegments() bool { return c.BetweenSteps == nil || *c.BetweenSteps }

// Clone returns a copy whose start, horizon, cost and constraints' own fields can be changed.
// Names and regions stay shared.
func (p *Problem) Clone() *Problem {
	out := *p
	out.Start = maps.Clone(p.Start)
	out.Bounds = maps.Clone(p.Bounds)
	out.Constraints = slices.Clone(p.Constraints)
	return &out
}

// Resolved returns a copy in which an unset horizon, and every state missing from
// Start, take the given defaults. start is in the order of States.
func (p *Problem) Resolved(start []float64, horizon int) *Problem {
	out := p.Clone()
	if out.Horizon == 0 {
		out.Horizon = horizon
	}
	out.Start = make(map[string]float64, len(p.States))
	for k, name := range p.States {
		out.Start[name] = start[k]
	}
	maps.Copy(out.Start, p.Start)
	return out
}

// WithDelta returns a copy in which every constraint has the given delta.
func (p *Problem) WithDelta(delta float64) *Problem {
	out := p.Clone()
	for i := range out.Constraints {
		out.Constraints[i].Delta = delta
	}
	return out
}

// StartState returns Start in the order of States, with 0 for a state left out.
func (p *Problem) StartState() []float64 {
	x := make([]float64, len(p.States))
	for k, name := range p.States {
		x[k] = p.Start[name]
	}
	return x
}

// Rate returns the range of a control's change in one step, which is the whole line if Rates has none.
func (p *Problem) Rate(control string) Interval {
	if rate, ok := p.Rates[control]; ok {
		return rate
	}
	return Interval{math.Inf(-1), math.Inf(1)}
}

// Signals returns every name that has a value at a step: the states, the exogenous signals and the controls.
func (p *Problem) Signals() []string { return slices.Concat(p.States, p.Exogenous, p.Controls) }

// Bound returns the range of a control, which is the whole line if Bounds has none.
func (p *Problem) Bound(control string) Interval {
	if bound, ok := p.Bounds[control]; ok {
		return bound
	}
	return Interval{math.Inf(-1), math.Inf(1)}
}

// IsAngle reports whether a state is listed in Angles or Degrees.
func (p *Problem) IsAngle(state string) bool { return p.Period(state) > 0 }

// Period returns a full turn in a state's units: 360, 2π, or 0 for a state that is no angle.
func (p *Problem) Period(state string) float64 {
	switch {
	case slices.Contains(p.Degrees, state):
		return 360
	case slices.Contains(p.Angles, state):
		return 2 * math.Pi
	}
	return 0
}

// HasFuncs reports whether any cost or region is a Go function, which YAML cannot hold.
func (p *Problem) HasFuncs() bool {
	return p.Cost.RunningFunc != nil || p.Cost.TerminalFunc != nil ||
		slices.ContainsFunc(p.Constraints, func(c Constraint) bool {
			return slices.ContainsFunc(slices.Concat(c.Avoid, c.Stay, c.Reach), func(r Region) bool { return r.Func != nil })
		})
}
