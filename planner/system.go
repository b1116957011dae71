package planner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/saved"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// IsSavedModel reports whether a file begins as those do that Save writes.
func IsSavedModel(path string) bool { return saved.HasHeader(path) }

// System returns the model as a simulator, whose task is the problem, within the logged range of each control.
// A run replays the noise, the hidden conditions and the exogenous signals of a logged one, from the problem's start.
// What is measured on it is an estimate: unlike Plan, it allows neither for the model's error nor for the log's size.
func (m *Model) System(ctx context.Context, p *problem.Problem) (*system.System, error) {
	if m.estimator != Stepwise {
		return nil, fmt.Errorf("the %s estimator learns no step to simulate: fit with %s", m.estimator, Stepwise)
	}
	s, err := m.estimating(ctx, p)
	if err != nil {
		return nil, err
	}
	task := s.task.Problem.Clone()
	allowed, ok := s.Region.Allow(task)
	if !ok {
		return nil, s.result.decline(OutsideData, "the bounds leave out every logged value of a control; widen them")
	}
	task.Bounds = map[string]problem.Interval{}
	for k, name := range task.Controls {
		task.Bounds[name] = allowed[k].Interval
	}
	task.Controls = p.Controls
	task.Columns, task.Resample = problem.Columns{}, problem.TimeStep{}
	plant := newPlant(s, p.Controls)
	d := system.Definition{Name: "the learned model", Controls: p.Controls, Task: task}
	for k := range plant.memories + len(p.Controls) {
		d.Hidden = append(d.Hidden, fmt.Sprint("memory ", k))
	}
	d.Hidden = append(d.Hidden, dynamics.Outside)
	d.States = slices.Concat(task.States, d.Hidden)
	return system.NewLearned(d, plant)
}

// plant is a dynamics.Learned. It writes out the memory that a model keeps within a scan, so that a run can go on
// from any step. Its variables are the readings, that memory, the last controls, dynamics.Outside, and the signals.
type plant struct {
	*setting
	// controls names them in the system's order.
	controls     []string
	coefficients []float64
	memories     int

	start, memory, hidden, noise, signals table
	// slopes[k] is how the memory at the start moves with the k-th reading, as it did in the log.
	slopes [][]float64
}

func newPlant(s *setting, controls []string) *plant {
	all, p := s.scenarios, &plant{setting: s, controls: controls}
	step := p.emit(vexpr.NewGraph())
	p.memories = len(step.carries)
	p.coefficients = make([]float64, len(step.Parameters))
	s.learned.Parameters(mat.NewDense(1, len(p.coefficients), p.coefficients), []model.Case{{}})
	p.start = newTable(all, all.Start, all.States())
	p.memory = newTable(all, all.Memory, len(step.Memory))
	p.hidden = newTable(all, all.Hidden, len(step.Hidden))
	p.noise = newTable(all, all.Noise, all.States())
	p.signals = newTable(all, all.Exogenous, len(s.task.Problem.Exogenous))
	clear(p.hidden.means)
	clear(p.noise.means)

	meanMemory := func(moved int, by float64) []float64 {
		fixed := maps.Collect(slices.All(p.start.means))
		fixed[moved] += by
		return newTable(s.own, s.own.Moved(fixed, s.domain.Periods()).Memory, 0).means
	}
	for k := range all.States() {
		const difference = 1e-3 // in the reading's units
		nudge := difference * s.Region.Axes[k].Unit
		slope := meanMemory(k, nudge)
		floats.Sub(slope, meanMemory(k, 0))
		floats.Scale(1/nudge, slope)
		p.slopes = append(p.slopes, slope)
	}
	return p
}

// Scenarios implements dynamics.Learned.
func (p *plant) Scenarios() int { return p.scenarios.Count }

// openStep is a model's step on inputs that are yet to be substituted.
type openStep struct {
	*model.Step
	model.Inputs
	carries []vexpr.Node
}

func (p *plant) emit(g *vexpr.Graph) openStep {
	in := model.Inputs{
		States: g.Inputs(len(p.runs.StateNames), vexpr.Fixed), Controls: g.Inputs(len(p.controls), vexpr.Fixed),
		Exogenous: g.Inputs(len(p.task.Logged), vexpr.Fixed), Remembers: p.task.Remembers,
	}
	in.Start = in.States // only the memory's first values read it
	earlier := len(g.Carries())
	step := p.learned.Emit(g, in)
	return openStep{step, in, g.Carries()[earlier:]}
}

// substitution says what takes the place of some nodes.
type substitution map[vexpr.Node]vexpr.Node

func (s substitution) put(inputs, values []vexpr.Node) {
	for k, input := range inputs {
		s[input] = values[k]
	}
}

// parts cuts up the plant's variables.
func (p *plant) parts(x []vexpr.Node) (readings, memory, last []vexpr.Node, outside vexpr.Node, signals []vexpr.Node) {
	a := len(p.runs.StateNames)
	b := a + p.memories
	c := b + len(p.controls)
	return x[:a], x[a:b], x[b:c], x[c], x[c+1:]
}

// Start implements dynamics.Learned.
func (p *plant) Start(g *vexpr.Graph, scenario vexpr.Node, given []vexpr.Node) []vexpr.Node {
	x, zero := slices.Clone(given), g.Const(0)
	readings, memory, _, _, signals := p.parts(x)
	recalled := p.memory.at(g, scenario, zero)
	for k, own := range p.start.at(g, scenario, zero) {
		readings[k] = cmp.Or(readings[k], own)
		move := support.Wrap(g, g.Sub(readings[k], own), p.domain.States[k].Period)
		for j, slope := range p.slopes[k] {
			recalled[j] = g.FMA(move, g.Const(slope), recalled[j])
		}
	}
	for k, own := range p.signals.at(g, scenario, zero) {
		signals[k] = cmp.Or(signals[k], own)
	}
	step, with := p.emit(g), substitution{}
	with.put(step.States, readings)
	with.put(step.Exogenous, p.task.LoggedOf(signals))
	with.put(step.Memory, recalled)
	for j, carry := range step.carries {
		first, _, _ := g.CarryOf(carry)
		memory[j] = g.Substitute(first, with)
	}
	for k := range x {
		x[k] = cmp.Or(x[k], zero)
	}
	return x
}

// Step implements dynamics.Learned. Past the scenarios' end their noise repeats, and their signals hold.
func (p *plant) Step(g *vexpr.Graph, scenario vexpr.Node, x, u []vexpr.Node) []vexpr.Node {
	t, steps := g.Step(), g.Const(float64(p.noise.steps()))
	wrapped := g.Sub(t, g.Mul(steps, g.Floor(g.Div(t, steps)))) // t modulo steps
	hidden := p.hidden.at(g, scenario, g.Const(0))
	for k := range hidden {
		hidden[k] = g.Carry(hidden[k]) // so as to look it up once
	}
	next := p.advance(g, x, u, hidden, p.noise.at(g, scenario, wrapped))
	_, _, _, _, signals := p.parts(next)
	now, later := p.signals.at(g, scenario, t), p.signals.at(g, scenario, g.Add(t, g.Const(1)))
	for k := range signals { // one that a controller has seen to be off its scenario stays off by as much
		signals[k] = g.Add(later[k], g.Sub(signals[k], now[k]))
	}
	return next
}

// Recall implements dynamics.Learned. Each reading is linear in its own noise, unless it is at a stop.
func (p *plant) Recall(g *vexpr.Graph, x, u, seen []vexpr.Node) []vexpr.Node {
	const probe = 1.0 / 64 // of a deviation: small, so as not to reach a stop
	all := func(value float64, count int) []vexpr.Node { return slices.Repeat([]vexpr.Node{g.Const(value)}, count) }
	hidden, noise := all(0, p.hidden.width), all(0, p.noise.width)
	noiseless := p.advance(g, x, u, hidden, noise)
	probed := p.advance(g, x, u, hidden, all(probe, len(noise)))
	for k, state := range p.domain.States {
		effect := func(v vexpr.Node) vexpr.Node { return support.Wrap(g, g.Sub(v, noiseless[k]), state.Period) }
		ratio := g.Div(effect(seen[k]), effect(probed[k]))
		noise[k] = g.Select(g.IsFinite(ratio), g.Scale(probe, ratio), noise[k])
	}
	return p.advance(g, x, u, hidden, noise)
}

// advance returns the variables after a step, with the signals as they were.
func (p *plant) advance(g *vexpr.Graph, x, u, hidden, noise []vexpr.Node) []vexpr.Node {
	readings, memory, last, outside, signals := p.parts(x)
	u = score.Pick(u, p.controls, p.runs.ControlNames)
	here := support.Step{States: readings, Exogenous: p.task.LoggedOf(signals), Controls: u}
	for k := range u {
		here.Previous = append(here.Previous, g.Select(g.Step(), last[k], u[k]))
	}
	broken := p.Region.Broken(g, here)

	step, with := p.emit(g), substitution{}
	with.put(slices.Concat(step.States, step.Exogenous, step.Controls), slices.Concat(readings, here.Exogenous, u))
	with.put(slices.Concat(step.carries, step.Hidden, step.Noise), slices.Concat(memory, hidden, noise))
	for j, parameter := range step.Parameters {
		with[parameter] = g.Const(p.coefficients[j])
	}
	next := slices.Clone(step.Next)
	for _, carry := range step.carries {
		_, held, _ := g.CarryOf(carry)
		next = append(next, held)
	}
	for k := range next {
		next[k] = g.Substitute(next[k], with)
	}
	return slices.Concat(next, u, []vexpr.Node{g.Or(outside, g.Any(broken[:]...))}, signals)
}
