package dp

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
)

// stepper goes on from a cloud under each action.
// It takes two steps: the first is the one that counts, and the second observes.
type stepper struct {
	*vexpr.Program[float64]
	loop                           *replay.Loop
	carries, row, offsets, follows []node
	pull                           node
	// outputs are the fields of a stepped, in their order.
	outputs []vexpr.Output
}

// stepped is what one step brings, indexed [action][state]. going is 0 where the run has stopped at its goal.
type stepped struct {
	cost, outside, going []float64
	fails, features      [][]float64
}

func (s *solver) newStepper() *stepper {
	g := vexpr.NewGraph()
	p := &stepper{
		row: g.Inputs(s.law.Row, vexpr.Fixed), pull: g.Input(vexpr.Fixed),
		offsets: g.Inputs(s.controls, vexpr.PerGroup), follows: g.Inputs(s.controls, vexpr.PerGroup),
	}
	var seen []node
	body := s.body(func(g *vexpr.Graph, _ law.Inputs, features []node) []node {
		seen = features
		r, _ := ruleOf(p.row, s.sizes)
		return act(g, r, locate(g, r, features), p.offsets, p.follows)
	})
	p.loop = s.Task.Emit(g, &replay.Law{Body: body}, model.Layout{Situation: vexpr.PerLane, Noise: vexpr.PerLane})
	p.carries = g.Resume(g.Carries(), vexpr.PerLane)

	stage, scorer, next := p.loop.Score.Stage, p.loop.Scorer, p.loop.Step.Next
	arrival := g.Add(g.Step(), g.Const(1))
	if s.Greedy {
		stage.Cost = g.Add(scorer.Running(next, p.loop.U, arrival), scorer.Terminal(next, arrival))
	}
	isLast := g.Eq(arrival, g.Const(float64(s.Task.Problem.Horizon)))
	distance := g.When(isLast, func() node { return s.squaredMiss(g, p.loop, arrival) })
	results := []node{g.FMA(p.pull, distance, stage.Cost), g.Any(p.loop.Breaks[:]...), g.Not(stage.Stops)}
	for _, n := range slices.Concat(results, stage.Fails, seen) {
		p.outputs = append(p.outputs, g.Trace(n))
	}
	p.Program = vexpr.CompileWindow[float64](g, 2)
	return p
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

// advance takes step t from a draft's cloud under each of its actions, with random logged noise times the sign.
func (s *solver) advance(ctx context.Context, d *draft, sign, pull float64, round, t int) (stepped, error) {
	p, states := s.stepper, len(d.cloud.features[0])
	job := p.NewJob(s.actions, states, 2)
	job.FirstStep = t
	for i, input := range slices.Concat(p.carries, p.loop.Step.Hidden) {
		job.Bind(input, vexpr.View[float64]{Data: d.cloud.rows[i]})
	}
	if signals := len(s.Task.Problem.Exogenous); signals > 0 {
		ahead := vexpr.View[float64]{Data: slices.Concat(d.cloud.exogenous...), StepStride: signals * states}
		job.BindAll(slices.Concat(p.loop.Exogenous...), ahead, states)
	}
	job.BindAll(p.loop.Step.Noise, vexpr.View[float64]{Data: s.drawNoise(states, sign, round, t)}, states)
	job.BindAll(p.row, vexpr.View[float64]{Data: d.row}, 1)
	job.BindAll(p.offsets, vexpr.View[float64]{Data: d.offsets, GroupStride: s.controls}, 1)
	job.BindAll(p.follows, vexpr.View[float64]{Data: d.follows, GroupStride: s.controls}, 1)
	job.Bind(p.pull, vexpr.View[float64]{Data: []float64{pull}})
	s.bindFit(job, p.loop)

	size := s.actions * states
	values := make([]float64, 2*len(p.outputs)*size)
	view := vexpr.View[float64]{Data: values, GroupStride: states, StepStride: len(p.outputs) * size}
	job.ReceiveAll(p.outputs, view, size)
	rows := slices.Collect(slices.Chunk(values, size))
	result := stepped{
		cost: rows[0], outside: rows[1], going: rows[2], fails: rows[3:][:len(s.Targets)],
		features: rows[len(rows)-s.features:], // as the second step sees them
	}
	return result, p.Run(ctx, job)
}

// drawNoise returns a row of so many draws for each state.
func (s *solver) drawNoise(count int, sign float64, round, t int) (noise []float64) {
	first := rng.New(s.Seed, "noise", round, t).IntN(s.Pool.Count)
	for _, row := range s.Pool.Rows(s.Pool.Noise)[t*s.Pool.States():][:s.Pool.States()] {
		for i := range count {
			noise = append(noise, sign*row[(first+i)%len(row)])
		}
	}
	return noise
}
