package dp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
)

// stepper takes one step from a cloud under each action, and adds the value of where it ends.
type stepper struct {
	*vexpr.Program[float64]
	loop *replay.Loop
	// An action's controls are offsets + follows ⊙ steers.
	carries, offsets, follows, steers []node
	pull                              node
	later                             value[node]
	// Each output is one of sums, plus half of an outcome: whether it is unknown, its cost, and then each risk.
	sums    []node
	outputs []vexpr.Output
}

func (s *solver) newStepper() *stepper {
	g := vexpr.NewGraph()
	p := &stepper{
		offsets: g.Inputs(s.controls, vexpr.PerGroup), follows: g.Inputs(s.controls, vexpr.PerGroup),
		steers: g.Inputs(s.controls, vexpr.PerLane), pull: g.Input(vexpr.Fixed), later: s.valueInputs(g),
	}
	var seen []node
	body := s.body(func(g *vexpr.Graph, _ law.Inputs, features []node) (u []node) {
		seen = features
		for k, steer := range p.steers {
			u = append(u, g.FMA(p.follows[k], steer, p.offsets[k]))
		}
		return u
	})
	p.loop = s.Task.Emit(g, &replay.Law{Body: body}, model.Layout{Situation: vexpr.PerLane, Noise: vexpr.PerLane})
	p.carries = g.Resume(g.Carries(), vexpr.PerLane)
	for _, outcome := range s.outcomes(g, p, seen) {
		sum := g.Input(vexpr.PerGroup | vexpr.PerLane)
		p.sums, p.outputs = append(p.sums, sum), append(p.outputs, g.Final(g.FMA(g.Const(0.5), outcome, sum)))
	}
	p.Program = vexpr.CompileWindow[float64](g, 1)
	return p
}

// outcomes returns a stepper's, as final values. So the features are those that the next step would see.
func (s *solver) outcomes(g *vexpr.Graph, p *stepper, features []node) []node {
	kept := func(n node) node {
		carry := g.Carry(g.Const(0))
		g.Next(carry, n)
		return carry
	}
	stage, scorer, next := p.loop.Score.Stage, p.loop.Scorer, p.loop.Step.Next
	arrival := g.Add(g.Step(), g.Const(1))
	if s.Greedy {
		stage.Cost = g.Add(scorer.Running(next, p.loop.U, arrival), scorer.Terminal(next, arrival))
	}
	isLast := g.Eq(arrival, g.Const(float64(s.Task.Problem.Horizon)))
	distance := g.When(isLast, func() node { return s.squaredMiss(g, p.loop, arrival) })

	costAhead, risksAhead, defined := s.valueAt(g, p.later, features)
	going := kept(g.Not(stage.Stops))
	cost := g.FMA(going, costAhead, kept(g.FMA(p.pull, distance, stage.Cost)))
	defined = g.And(defined, isNumber(g, cost))
	unknown := g.Or(g.Not(defined), kept(g.Any(p.loop.Breaks[:]...)))
	outcomes := []node{unknown, g.Select(defined, cost, g.Const(0))}
	for k, ahead := range risksAhead {
		outcomes = append(outcomes, g.Select(g.Or(unknown, kept(stage.Fails[k])), g.Const(1), g.Mul(going, ahead)))
	}
	return outcomes
}

// squaredMiss returns how far a step ends from the regions that must be reached at the horizon.
func (s *solver) squaredMiss(g *vexpr.Graph, loop *replay.Loop, arrival node) node {
	squares := g.Const(0)
	for _, c := range s.Task.Problem.Constraints {
		for _, r := range c.Reach {
			if r.Steps == nil {
				miss := g.Select(loop.Score.Stage.Stops, g.Const(0), loop.Scorer.Miss(r, loop.Step.Next, arrival))
				squares = g.FMA(miss, miss, squares)
			}
		}
	}
	return squares
}

// tryAll takes step t from a draft's cloud under each of its actions. It returns the mean cost
// and then each risk to come, each with a row for each action and a column for each state.
func (s *solver) tryAll(
	ctx context.Context, d *draft, later value[float64], pull float64, round, t int,
) (outcomes []*mat.Dense, err error) {
	p, job := s.stepper, s.newStep(d, later, pull, t)
	size := job.Groups * job.Lanes
	sums := vexpr.View[float64]{Data: make([]float64, len(p.sums)*size), GroupStride: job.Lanes}
	job.BindAll(p.sums, sums, size)
	job.ReceiveAll(p.outputs, sums, size)
	noise := s.drawNoise(job.Lanes, round, t)
	job.BindAll(p.loop.Step.Noise, vexpr.View[float64]{Data: noise}, job.Lanes)
	for range 2 { // opposite draws remove the first-order noise from Q
		if err := p.Run(ctx, job); err != nil {
			return nil, err
		}
		simd.Scale(noise, noise, -1)
	}
	for values := range slices.Chunk(sums.Data[size:], size) {
		outcomes = append(outcomes, mat.NewDense(job.Groups, job.Lanes, values))
	}
	unknown, costs := sums.Data[:size], outcomes[0].RawMatrix().Data
	_, highest := simd.MinMax(costs) // a step that leaves the data, or has no finite cost, costs as much as any
	for at, share := range unknown {
		costs[at] += share * (highest - costs[at])
	}
	return outcomes, nil
}

// newStep returns a job of the stepper that lacks only its noise and its sums.
func (s *solver) newStep(d *draft, later value[float64], pull float64, t int) *vexpr.Job[float64] {
	p, states := s.stepper, len(d.cloud.features[0])
	job := p.NewJob(s.actions, states, 1)
	job.FirstStep = t
	for i, input := range slices.Concat(p.carries, p.loop.Step.Hidden) {
		job.Bind(input, vexpr.View[float64]{Data: d.cloud.rows[i]})
	}
	if signals := len(s.Task.Problem.Exogenous); signals > 0 {
		ahead := vexpr.View[float64]{Data: slices.Concat(d.cloud.exogenous...), StepStride: signals * states}
		job.BindAll(slices.Concat(p.loop.Exogenous...), ahead, states)
	}
	steers, z := mat.NewDense(s.controls, states, nil), d.basis.Slice(1, 1+s.features, 0, states)
	linalg.Mul(steers, mat.NewDense(s.controls, s.features, d.gain), z)
	job.BindAll(p.steers, vexpr.View[float64]{Data: steers.RawMatrix().Data}, states)
	job.BindAll(p.offsets, vexpr.View[float64]{Data: d.offsets, GroupStride: s.controls}, 1)
	job.BindAll(p.follows, vexpr.View[float64]{Data: d.follows, GroupStride: s.controls}, 1)
	job.Bind(p.pull, vexpr.View[float64]{Data: []float64{pull}})
	s.bindFit(job, p.loop)
	bindValue(job, p.later, later)
	return job
}

// drawNoise returns a row of so many draws of the pool's noise for each state.
func (s *solver) drawNoise(count, round, t int) []float64 {
	first, states := rng.New(s.Seed, "noise", round, t).IntN(s.Pool.Count), s.Pool.States()
	lanes := make([]int, count)
	for i := range lanes {
		lanes[i] = (first + i) % s.Pool.Count
	}
	return s.Pool.Gather(s.Pool.Noise[t*states*s.Pool.Count:][:states*s.Pool.Count], lanes)
}
