// Package replay runs a candidate on a learned model, once in each scenario.
// The share of replays that fail estimates its risk.
package replay

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
)

type node = vexpr.Node

// Task is a problem as one model replays it.
type Task struct {
	// Problem has its horizon set, and its states and controls in the model's order.
	Problem *problem.Problem
	Model   model.Model
	// Region is where the model is believed. If it is nil, no replay counts as outside the data.
	Region *support.Region
	// Unwatched counts the first steps, in which a replay may leave the Region.
	Unwatched int
	// Logged names the exogenous signals that the model knows.
	Logged []string
	// Before and StopAtGoal are as in score.Scorer.
	Before     map[string]float64
	StopAtGoal bool
	// Remembers is as in model.Inputs.
	Remembers bool
}

// Law chooses the controls from what it sees, and from a row of a table with Row columns.
// The nil Law is an open-loop plan: its table holds the controls themselves.
type Law struct {
	Body law.Body
	Row  int
}

const bothAxes = vexpr.PerGroup | vexpr.PerLane

// The usual layouts.
var (
	// Deep has a case for each group, and a scenario for each lane. It suits many replays of each case.
	Deep = model.Layout{
		Table: vexpr.PerGroup, Parameters: vexpr.PerGroup,
		Start: vexpr.PerLane, Situation: vexpr.PerLane, Noise: vexpr.PerLane,
	}
	// Abreast has a case for each lane, and in each group another scenario for it. It suits few replays of many cases.
	Abreast = model.Layout{Table: vexpr.PerLane, Start: bothAxes, Situation: bothAxes, Noise: bothAxes}
)

// Loop is the nodes of a replay within a graph.
type Loop struct {
	// Start, Row, Exogenous and Lost are inputs. Exogenous is indexed [steps ahead][signal].
	Start, Row []node
	Exogenous  [][]node
	Lost       node

	X, U []node
	Step *model.Step
	Here support.Step
	// Scorer has emitted Score.
	Scorer *score.Scorer
	Score  score.Result
	// Breaks says which rules of the data's support this step breaks, and Broke which the run has.
	Breaks, Broke [support.Rules]node
	// Outside says that the run has broken any. It then Fails every constraint: what cannot be known is not safe.
	Outside node
	Fails   []node
}

// Emit adds a replay under a law to a graph.
func (t *Task) Emit(g *vexpr.Graph, l *Law, layout model.Layout) *Loop {
	p := t.Problem
	loop := &Loop{Start: g.Inputs(len(p.States), layout.Start), Lost: g.Input(layout.Noise)}
	loop.Row = g.Inputs(t.Columns(l), layout.Table|vexpr.PerStep)
	for range max(p.Preview, 1) + 1 {
		loop.Exogenous = append(loop.Exogenous, g.Inputs(len(p.Exogenous), layout.Situation|vexpr.PerStep))
	}
	for rule := range loop.Broke { // first, so that each state is checked while it is at hand
		loop.Breaks[rule], loop.Broke[rule] = g.Const(0), g.Carry(g.Const(0))
	}
	logged := t.LoggedOf(loop.Exogenous[0])
	loop.X, _ = g.Loop(loop.Start, func(x []node) []node {
		loop.U = loop.Row
		if l != nil {
			loop.U, _ = l.Body(g, law.Inputs{States: x, Exogenous: loop.Exogenous[:p.Preview+1], Row: loop.Row})
		}
		loop.Step = t.Model.Emit(g, model.Inputs{
			States: x, Controls: loop.U, Exogenous: logged, Start: loop.Start, Layout: layout, Remembers: t.Remembers,
		})
		return loop.Step.Next
	})
	loop.Scorer = score.New(g, p)
	loop.Scorer.Exogenous, loop.Scorer.NextExogenous = loop.Exogenous[0], loop.Exogenous[1]
	loop.Scorer.Before, loop.Scorer.StopAtGoal = t.Before, t.StopAtGoal
	loop.Score = loop.Scorer.Emit(p.Horizon, loop.X, loop.U, loop.Step.Next)

	past := t.NewPast(g)
	past.Hold(loop.U)
	loop.Here = support.Step{
		States: loop.X, Exogenous: logged, Controls: loop.U, Previous: past.Or(loop.U), Next: loop.Step.Next,
	}
	if t.Region != nil {
		watched := g.Not(loop.Score.Stopped)
		if t.Unwatched > 0 {
			watched = g.And(watched, g.GreaterEq(g.Step(), g.Const(float64(t.Unwatched))))
		}
		for rule, broken := range t.Region.Broken(g, loop.Here) {
			loop.Breaks[rule] = g.And(broken, watched)
			g.Next(loop.Broke[rule], g.Max(loop.Broke[rule], loop.Breaks[rule]))
		}
	}
	loop.Outside = g.Any(loop.Broke[:]...)
	for _, fails := range loop.Score.Fails {
		loop.Fails = append(loop.Fails, g.Any(fails, loop.Outside, loop.Lost))
	}
	return loop
}

// Columns returns the width of a law's table.
func (t *Task) Columns(l *Law) int {
	if l == nil {
		return len(t.Problem.Controls)
	}
	return l.Row
}

// LoggedOf picks the signals that the model knows from the problem's exogenous ones.
func (t *Task) LoggedOf(exogenous []node) []node {
	return score.Pick(exogenous, t.Problem.Exogenous, t.Logged)
}

// Past remembers the controls of the step before.
type Past struct {
	g *vexpr.Graph
	// Last holds them where Known: from the second step on, and at the first if a history gives them.
	Last  []node
	Known node
}

// NewPast returns a memory of the controls, which Hold must feed.
func (t *Task) NewPast(g *vexpr.Graph) Past {
	past := Past{g: g, Known: g.Truth(g.Step())}
	for _, name := range t.Problem.Controls {
		before, known := t.Before[name]
		past.Last = append(past.Last, g.Carry(g.Const(before)))
		if known {
			past.Known = g.Const(1)
		}
	}
	return past
}

// Hold remembers this step's controls.
func (p Past) Hold(u []node) {
	for k, last := range p.Last {
		p.g.Next(last, u[k])
	}
}

// Or returns the controls of the step before, or else the given ones.
func (p Past) Or(otherwise []node) []node {
	previous := slices.Clone(otherwise)
	for k, last := range p.Last {
		previous[k] = p.g.Select(p.Known, last, otherwise[k])
	}
	return previous
}

// Placing says which scenarios a job's lanes take: those from First on, and in each group those Stride further.
type Placing struct{ First, Stride int }

func (at Placing) bind(job *vexpr.Job[float64], inputs []node, field []float64, count int) {
	if len(inputs) > 0 {
		view := vexpr.View[float64]{Data: field[at.First:], GroupStride: at.Stride, StepStride: len(inputs) * count}
		job.BindAll(inputs, view, count)
	}
}

// Bind gives a job its scenarios, from the job's FirstStep on.
func (l *Loop) Bind(job *vexpr.Job[float64], s *model.Scenarios, at Placing) {
	at.bind(job, l.Start, s.Start, s.Count)
	at.bind(job, l.Step.Memory, s.Memory, s.Count)
	for ahead, signals := range l.Exogenous {
		at.bind(job, signals, s.Exogenous[(job.FirstStep+ahead)*len(signals)*s.Count:], s.Count)
	}
	l.BindNoise(job, s, at)
}

// BindNoise gives a job the noise and the hidden parameters of some scenarios.
func (l *Loop) BindNoise(job *vexpr.Job[float64], s *model.Scenarios, at Placing) {
	at.bind(job, []node{l.Lost}, s.Lost, s.Count)
	at.bind(job, l.Step.Hidden, s.Hidden, s.Count)
	at.bind(job, l.Step.Noise, s.Noise[job.FirstStep*len(l.Step.Noise)*s.Count:], s.Count)
}
