package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/linalg"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/support"
)

const (
	// mostGains is about the most feedback weights in a law.
	mostGains = 240
	// A tracking law's gains change over mostPhases of the run. A scheduled law has gains for up to mostRegimes.
	mostPhases, mostRegimes = 4, 16
	// A law's plan has at most mostLawKnots for all controls together.
	mostLawKnots = 48
)

// Feedback proposes laws, from daring to cautious. One starts as the best plan, and learns to track it. The
// others start as copies of the logger, with fixed gains or gains that are scheduled by the state. A descent
// on the model, and then a sampler, improve them.
func Feedback(ctx context.Context, s *Setup) ([]rating.Candidate, error) {
	observer := s.NewObserver().Within(mostGains/len(s.Allowed) - 1)
	var forms []*form
	for _, regimes := range []int{1, mostRegimes} {
		copied, err := s.copyLogger(ctx, observer, regimes)
		if err != nil {
			return nil, err
		}
		forms = append(forms, copied)
	}
	if !s.Ongoing {
		plan, err := s.roughPlan(ctx)
		if err != nil {
			return nil, err
		}
		forms = append(forms, s.tracking(observer, plan))
	}
	found, scale, err := s.followSlopes(ctx, forms, 0)
	if err != nil {
		return nil, err
	}
	// The sampler takes up the best law, and the best with scheduled gains, which has most room to change its ways.
	scheduled := slices.DeleteFunc(slices.Clone(found), func(a attempt) bool { return a.form != forms[1] })
	starts := []attempt{bestOf(found, scale)}
	if starts[0].form != forms[1] {
		starts = append(starts, bestOf(scheduled, scale))
	}
	for _, start := range starts {
		const patience = 3
		more, err := resample(ctx, start, scale, patience)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return candidatesOf(ctx, found)
}

// roughPlan returns the best seed, after a short descent.
func (s *Setup) roughPlan(ctx context.Context) ([]float64, error) {
	seeds, scale, err := s.Seeds(ctx)
	if err != nil {
		return nil, err
	}
	if !s.differentiable() {
		return seeds[0], nil
	}
	d, err := newDescent(ctx, s.newPlanForm(seeds[0]), scale)
	if err != nil {
		return nil, err
	}
	if err := d.run(ctx, int(effortFor(d.form)*2*trialSteps), usual, firstRadius, rungRadius); err != nil {
		return nil, err
	}
	c, err := d.candidate(ctx, d.average)
	return c.Table, err
}

// newLawForm returns a form with no gains yet, and how many gates it has room for, up to most.
func (s *Setup) newLawForm(observer Observer, base []float64, most int) (*form, int) {
	f := &form{Setup: s, base: base, observer: observer, programs: new(programs)}
	if !s.Ongoing {
		f.knots = min(s.horizon(), max(mostLawKnots/len(s.Allowed), 2))
	}
	_, features := observer.Count()
	return f, min(max(mostGains/len(s.Allowed)/(1+features), 1), most)
}

func (f *form) setGates(count int, gates func(g *vexpr.Graph, seen Seen) []node) {
	_, features := f.observer.Count()
	f.gates, f.weights = gates, make([]float64, len(f.Allowed)*(f.knots+count*(1+features)))
}

// tracking returns the laws around a plan whose gains change with the step.
func (s *Setup) tracking(observer Observer, plan []float64) *form {
	observer.Circles = false // it stays near the plan
	f, phases := s.newLawForm(observer, plan, min(mostPhases, s.horizon()))
	f.setGates(phases, func(g *vexpr.Graph, _ Seen) []node { return hats(g, phases, s.horizon()) })
	return f
}

// copyLogger returns the laws whose gains are scheduled by a Gaussian kernel on the present
// readings. Its weights are those that predict the logged controls best from those readings.
func (s *Setup) copyLogger(ctx context.Context, observer Observer, regimes int) (*form, error) {
	f, regimes := s.newLawForm(observer, s.steady(), regimes)
	if !s.Ongoing {
		f.knots = min(f.knots, mostPhases)
	}
	present, all := observer.Count()
	centres, width := [][]float64{nil}, 1.0
	if present > 0 {
		cloud, err := s.onLog(ctx, func(g *vexpr.Graph, in law.Inputs) []node {
			return observer.Emit(g, in, s.Task.NewPast(g)).Present
		})
		if err != nil {
			return nil, err
		}
		const overlap = 0.5 // the kernel's width, over the farthest that a logged step is from a centre
		centres, width = support.Centres(cloud[:present], regimes)
		width = max(overlap*width, 1.0/mostRegimes)
	}
	f.setGates(len(centres), func(g *vexpr.Graph, seen Seen) []node { return softmax(g, seen.Present, centres, width) })

	var places []int // of the weights on present readings
	for regime := range centres {
		for j := range 1 + present {
			places = append(places, f.knots+regime*(1+all)+j)
		}
	}
	columns, err := s.onLog(ctx, func(g *vexpr.Graph, in law.Inputs) []node {
		p := f.emitParts(g, in)
		p.hats, p.features = nil, p.features[:1+present]
		return p.basis(g)
	})
	if err != nil {
		return nil, err
	}
	fitted, err := ridge(ctx, columns[:len(places)], columns[len(places):])
	for k := 0; k < len(s.Allowed) && err == nil; k++ {
		for j, place := range places {
			f.weights[k*f.width()+place] = fitted.At(j, k)
		}
	}
	return f, err
}

// softmax returns a Gaussian kernel at each centre, over the sum of them all. Far from all, the nearest has it alone.
func softmax(g *vexpr.Graph, z []node, centres [][]float64, width float64) []node {
	if len(centres) == 1 {
		return []node{g.Const(1)}
	}
	gates, greatest := make([]node, len(centres)), g.Const(math.Inf(-1))
	for i, centre := range centres { // −|z − c|²/2w², less what all centres share
		length := 0.0
		gates[i] = g.Const(0)
		for k, c := range centre {
			gates[i] = g.FMA(z[k], g.Const(c/(width*width)), gates[i])
			length += c * c
		}
		gates[i] = g.Sub(gates[i], g.Const(length/(2*width*width)))
		greatest = g.Max(greatest, gates[i])
	}
	const faint = -30
	greatest = g.WithSlope(greatest, g.Const(0), g.Const(0)) // it cancels
	for i := range gates {
		gates[i] = g.Exp(g.Max(g.Sub(gates[i], greatest), g.Const(faint)))
	}
	share := g.Div(g.Const(1), g.Sum(gates...))
	for i := range gates {
		gates[i] = g.Mul(gates[i], share)
	}
	return gates
}

// onLog returns a column over some logged steps for each node that emit makes, and then for each control, in
// standard units.
// Exogenous signals that the log lacks are 0, and none change ahead.
func (s *Setup) onLog(ctx context.Context, emit func(g *vexpr.Graph, in law.Inputs) []node) ([][]float64, error) {
	const axes, mostSteps = vexpr.PerStep | vexpr.PerLane, 16384
	g, runs, p := vexpr.NewGraph(), s.Runs, s.Task.Problem
	x, u, logged := g.Inputs(len(p.States), axes), g.Inputs(len(p.Controls), axes), g.Inputs(len(s.Task.Logged), axes)
	signals := slices.Repeat([]node{g.Const(0)}, len(p.Exogenous))
	for k, name := range s.Task.Logged {
		signals[slices.Index(p.Exogenous, name)] = logged[k]
	}
	nodes := emit(g, law.Inputs{States: x, Exogenous: slices.Repeat([][]node{signals}, p.Preview+1)})
	for k := range u {
		nodes = append(nodes, s.Task.Region.Control(k).Standard(g, u[k]))
	}
	var traces []vexpr.Output
	for _, n := range nodes {
		traces = append(traces, g.Trace(n))
	}
	program, lanes := vexpr.Compile[float64](g), min(runs.Len(), mostSteps/runs.Steps+1)
	job, values := program.NewJob(1, lanes, runs.Steps), make([]float64, len(nodes)*runs.Steps*lanes)
	for _, part := range []struct {
		inputs []node
		values []float64
	}{{x, runs.X}, {u, runs.U}, {logged, runs.W}} {
		view := vexpr.View[float64]{Data: part.values, StepStride: len(part.inputs) * runs.Len()}
		job.BindAll(part.inputs, view, runs.Len())
	}
	job.ReceiveAll(traces, vexpr.View[float64]{Data: values, StepStride: lanes}, runs.Steps*lanes)
	if err := program.Run(ctx, job); err != nil {
		return nil, err
	}
	columns := make([][]float64, len(nodes))
	for j := range columns {
		for at, v := range values[j*runs.Steps*lanes:][:runs.Steps*lanes] {
			if at/lanes < runs.Length(at%lanes) {
				columns[j] = append(columns[j], v)
			}
		}
	}
	return columns, nil
}

// ridge regresses some columns on others, with a penalty of one sample on each coefficient.
func ridge(ctx context.Context, x, y [][]float64) (*mat.Dense, error) {
	design := mat.NewDense(len(x), len(x[0]), slices.Concat(x...))
	gram, err := linalg.Gram(ctx, design.T())
	if err != nil {
		return nil, err
	}
	moments, err := linalg.Product(ctx, design, mat.NewDense(len(y), len(y[0]), slices.Concat(y...)).T())
	if err != nil {
		return nil, err
	}
	factor, err := linalg.Factor(ctx, gram, 1)
	if err != nil {
		return nil, err
	}
	return factor.Solve(moments)
}
