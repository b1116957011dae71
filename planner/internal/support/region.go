package support

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

type node = vexpr.Node

// How far past its logged range a variable may go, as a share of that range.
const (
	StateMargin   = 0.25
	controlMargin = 0.1
)

// Rule is one way in which a step can lie outside the data.
type Rule int

// The rules.
const (
	// ControlRange holds controls and their moves near their logged ranges, and out of wide gaps.
	// It comes first, to be blamed for a state that such a control takes away.
	ControlRange Rule = iota
	// StateRange holds states and exogenous signals near their logged ranges.
	StateRange
	// Wall holds controls behind the limits that the logger kept, which may depend on the state.
	Wall
	// Remote holds state, control and move together near some logged step.
	Remote
	// Hazard keeps out of places where rare accidents were logged.
	Hazard
	// Rules counts them.
	Rules
)

func (r Rule) String() string {
	return [...]string{
		"use a control, or move one, as no logged run did",
		"take a state far past its logged range",
		"pass a limit that the logger always kept",
		"reach a combination of state and control far from every logged step",
		"enter a place where logged runs had accidents",
	}[r]
}

// Region is the one test of whether a step lies within a log's data. It is plain data.
type Region struct {
	// Axes are the states, the exogenous signals, the controls, their moves and the differences of states, in that order.
	Axes                        []Axis
	States, Exogenous, Controls int
	Differences                 []Difference
	Walls                       []Line
	Cover                       Cover
	Hazards                     []Place
}

// Axis is one variable of a step. Its standard value is (v − Mean) / Unit.
type Axis struct {
	Summary
	Unit float64
	// Floor and Ceiling are the least and greatest value within the data.
	Floor, Ceiling float64
	// Levels holds the values of a control that took few. Gaps holds wide stretches of its range that it never took.
	Levels []float64
	Gaps   [][2]float64
}

// NewRegion finds the support of runs, which must be in random order.
func NewRegion(runs *trajectory.Set, d *Domain) *Region {
	r := &Region{States: len(d.States), Exogenous: len(d.Exogenous), Controls: len(d.Controls), Differences: d.Differences}
	for _, summary := range slices.Concat(d.States, d.Exogenous) {
		r.Axes = append(r.Axes, signalAxis(summary))
	}
	for k, summary := range d.Controls {
		r.Axes = append(r.Axes, controlAxis(summary, runs.Steps, Column(runs.Control, k)))
	}
	for k, summary := range d.Controls {
		r.Axes = append(r.Axes, moveAxis(summary, runs.Steps-1, Changes(Column(runs.Control, k), 0)))
	}
	for _, difference := range d.Differences {
		r.Axes = append(r.Axes, newAxis(difference.Summary, StateMargin))
	}
	steps := r.sample(runs)
	r.findWalls(steps)
	r.Cover = newCover(steps)
	return r
}

// newAxis takes the deviation as the unit, or a twelfth of the range for a variable that is rarely but widely off.
func newAxis(s Summary, margin float64) Axis {
	const rounding = 1e-6
	span := s.Hi - s.Lo
	slack := margin*span + rounding*math.Abs(s.Mean)
	a := Axis{Summary: s, Unit: max(s.Deviation, span/12), Floor: s.Lo - slack, Ceiling: s.Hi + slack}
	if s.Deviation == 0 {
		a.Unit = max(math.Abs(s.Mean), 1)
	}
	return a
}

// signalAxis is that of a state or an exogenous signal. One that was always positive may be
// an amount, which runs out at 0, and so is not believed far below that.
func signalAxis(s Summary) Axis {
	a := newAxis(s, StateMargin)
	if s.Lo > 0 && s.Period == 0 {
		a.Floor = max(a.Floor, -leastSlack*s.Deviation)
	}
	return a
}

// AnyState returns a region that ends only at the controls' ranges, the walls and the hazards.
func (r *Region) AnyState() *Region {
	wide := *r
	wide.Cover, wide.Axes = Cover{}, slices.Clone(r.Axes)
	for k := range wide.Axes {
		if !r.isControl(k) {
			wide.Axes[k].Floor, wide.Axes[k].Ceiling = -everywhere, everywhere
		}
	}
	return &wide
}

// Control returns the axis of a control.
func (r *Region) Control(k int) *Axis { return &r.Axes[r.firstControl()+k] }

// Move returns the axis of a control's change from the step before.
func (r *Region) Move(k int) *Axis { return &r.Axes[r.firstControl()+r.Controls+k] }

func (r *Region) firstControl() int { return r.States + r.Exogenous }

// joint counts the first axes, on which distances are measured.
func (r *Region) joint() int { return r.firstControl() + 2*r.Controls }

// isControl reports whether an axis is that of a control or of its move.
func (r *Region) isControl(axis int) bool { return axis >= r.firstControl() && axis < r.joint() }

// Step is one step of a scan. Previous holds the controls of the step before, or at first the present ones.
type Step struct {
	States, Exogenous, Controls, Previous []node
	// Next, if set, holds the states that the step leads to. Their ranges are then tested, so that the last are too.
	Next []node
}

// standard returns a step's value on each axis, in standard units.
func (r *Region) standard(g *vexpr.Graph, s Step) []node {
	values := slices.Concat(s.States, s.Exogenous, s.Controls)
	for k, u := range s.Controls {
		values = append(values, g.Sub(u, s.Previous[k]))
	}
	for _, d := range r.Differences {
		values = append(values, g.Sub(s.States[d.First], s.States[d.Second]))
	}
	for k, v := range values {
		values[k] = r.Axes[k].Standard(g, v)
	}
	return values
}

// Standard returns a value in standard units.
func (a *Axis) Standard(g *vexpr.Graph, v node) node {
	if a.Period > 0 {
		return g.Scale(1/a.Unit, Wrap(g, g.Sub(v, g.Const(a.Mean)), a.Period))
	}
	return g.FMA(v, g.Const(1/a.Unit), g.Const(-a.Mean/a.Unit))
}

func (a *Axis) standardValue(v float64) float64 { return Offset(v, a.Mean, a.Period) / a.Unit }

// Excesses returns by how much a step breaks each rule, in standard units. It keeps a rule whose excess is at most 0.
func (r *Region) Excesses(g *vexpr.Graph, s Step) [Rules]node {
	z := r.standard(g, s)
	excesses := r.localExcesses(g, z, s.Next)
	excesses[Remote] = r.Cover.excess(g, z)
	return excesses
}

// Broken returns whether a step breaks each rule. A value that is not a number breaks them.
func (r *Region) Broken(g *vexpr.Graph, s Step) (broken [Rules]node) {
	z := r.standard(g, s)
	for rule, excess := range r.localExcesses(g, z, s.Next) {
		broken[rule] = g.Not(g.LessEq(excess, g.Const(0)))
	}
	broken[Remote] = r.Cover.misses(g, z)
	return broken
}

// localExcesses is Excesses for every rule but Remote.
func (r *Region) localExcesses(g *vexpr.Graph, z, next []node) (excesses [Rules]node) {
	for rule := range excesses {
		excesses[rule] = g.Const(math.Inf(-1))
	}
	raise := func(rule Rule, excess node) { excesses[rule] = g.Max(excesses[rule], excess) }
	for k, a := range r.Axes {
		rule := StateRange
		if r.isControl(k) {
			rule = ControlRange
		}
		ranged := z[k]
		if k < len(next) {
			ranged = a.Standard(g, next[k])
		}
		if a.Ceiling < everywhere {
			raise(rule, g.Neg(a.depth(g, ranged, a.Floor, a.Ceiling)))
		}
		for _, gap := range a.Gaps {
			raise(rule, a.depth(g, z[k], gap[0], gap[1]))
		}
	}
	for _, wall := range r.Walls {
		raise(Wall, wall.excess(g, z))
	}
	for _, place := range r.Hazards {
		raise(Hazard, place.depth(g, z))
	}
	return excesses
}

// depth returns how far a standard value is inside the raw interval from lo to hi.
func (a *Axis) depth(g *vexpr.Graph, z node, lo, hi float64) node {
	middle, half := ((lo+hi)/2-a.Mean)/a.Unit, (hi-lo)/2/a.Unit
	return g.Sub(g.Const(half), g.Abs(g.Sub(z, g.Const(middle))))
}

// Wrap returns v within half a period of 0. A period of 0 leaves it alone.
func Wrap(g *vexpr.Graph, v node, period float64) node {
	if period == 0 {
		return v
	}
	return g.FMA(g.Round(g.Scale(1/period, v)), g.Const(-period), v)
}

// Rewrap returns an angle as its log would have it: within half a period of centre.
func Rewrap(g *vexpr.Graph, angle node, centre, period float64) node {
	return g.Add(Wrap(g, g.Sub(angle, g.Const(centre)), period), g.Const(centre))
}

// steps is a sample of logged steps, in standard units.
type steps struct {
	values [][]float64 // [axis][step]
	runs   []int
}

// sample takes steps evenly from the runs.
func (r *Region) sample(runs *trajectory.Set) steps {
	const size = 8192
	every := runs.Len()*runs.Steps/size + 1
	var moments []Moment
	for t := range runs.Steps {
		for run := t % every; run < runs.Len(); run += every {
			if t < runs.Length(run) {
				moments = append(moments, Moment{Run: run, Step: t})
			}
		}
	}
	s, row := steps{values: make([][]float64, r.joint()), runs: make([]int, len(moments))}, make([]float64, r.joint())
	for k := range s.values {
		s.values[k] = make([]float64, len(moments))
	}
	for i, at := range moments {
		r.Locate(row, runs, at.Run, at.Step)
		for k, v := range row {
			s.values[k][i] = v
		}
		s.runs[i] = at.Run
	}
	return s
}

// Locate sets dst to a logged step's states, exogenous signals, controls and moves, in standard units.
func (r *Region) Locate(dst []float64, runs *trajectory.Set, run, t int) {
	for k := range r.States {
		dst[k] = runs.State(t, k)[run]
	}
	for k := range r.Exogenous {
		dst[r.States+k] = runs.Exogenous(t, k)[run]
	}
	for k := range r.Controls {
		u := runs.Control(t, k)[run]
		dst[r.firstControl()+k] = u
		dst[r.firstControl()+r.Controls+k] = u - runs.Control(max(t-1, 0), k)[run]
	}
	for k := range r.joint() {
		dst[k] = r.Axes[k].standardValue(dst[k])
	}
}
