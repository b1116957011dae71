package system

import (
	"cmp"
	"context"

	"example.com/planner/device"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/progress"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Rate measures the true cost and risks of each of many control sequences, from the problem's start.
// All meet the same runs of the system, so that their differences are sharp. Memory does not grow with runs.Count.
func (s *System) Rate(ctx context.Context, p *problem.Problem, plans *trajectory.Set, runs Runs) ([]Tally, error) {
	if err := s.check(p, runs); err != nil {
		return nil, err
	}
	plans, err := s.arrange(plans, cmp.Or(p.Horizon, plans.Steps))
	if err != nil {
		return nil, err
	}
	s = s.StartingAt(p.Start)
	if s.Simulator == nil {
		return s.rateInScan(ctx, p, plans, runs)
	}
	tallies := make([]Tally, plans.Len()) // a Simulator is faster on whole batches than on a scan's tiles
	for j := range tallies {
		only := replay(plans, func(Runs, int) int { return j })
		if tallies[j], err = s.tally(ctx, p, only, runs, plans.Steps); err != nil {
			return nil, err
		}
	}
	return tallies, nil
}

const (
	// A job has about this many steps, so that progress is reported between jobs.
	cpuJobSteps = 1 << 24
	gpuJobSteps = 1 << 30
	// jobLanes divides the number of runs in a full job.
	jobLanes = 256
)

// rateInScan simulates and scores in one scan, with a group for each plan and a lane for each run.
func (s *System) rateInScan(
	ctx context.Context, p *problem.Problem, plans *trajectory.Set, runs Runs,
) ([]Tally, error) {
	g := vexpr.NewGraph()
	u := g.Inputs(len(s.Controls), vexpr.PerGroup|vexpr.PerStep)
	outputs := emitTotals(g, s.emitRun(ctx, g, p, plans.Steps, u))
	program, n := vexpr.Compile[float64](g), plans.Len()
	job, totals := program.NewJob(n, 0, plans.Steps), make([]float64, n*len(outputs))
	job.Seed = runs.Seed
	job.BindAll(u, vexpr.View[float64]{Data: plans.U, GroupStride: 1, StepStride: len(u) * n}, n)
	job.ReceiveAll(outputs, vexpr.View[float64]{Data: totals, GroupStride: len(outputs)}, 1)

	job.Lanes = runs.Count
	ctx = program.Choose(ctx, job, 1)
	jobSteps := cpuJobSteps
	if device.From(ctx) == device.GPU {
		jobSteps = gpuJobSteps
	}
	size := (jobSteps/max(n*plans.Steps, 1)/jobLanes + 1) * jobLanes
	tallies := make([]Tally, n)
	for done := 0; done < runs.Count; done += size {
		job.FirstLane, job.Lanes = runs.First+done, min(size, runs.Count-done)
		if err := program.Offload(ctx, job); err != nil {
			return nil, err
		}
		for j := range tallies {
			tallies[j].Add(tallyOf(job.Lanes, totals[j*len(outputs):][:len(outputs)]))
		}
		progress.Report(ctx, "simulating trials", done+job.Lanes, runs.Count)
	}
	return tallies, nil
}

func (s *System) emitRun(
	ctx context.Context, g *vexpr.Graph, p *problem.Problem, steps int, u []vexpr.Node,
) score.Result {
	run := s.model.Begin(ctx, g, vexpr.PerLane)
	x, next := run.Follow(run.Start, u)
	return score.New(g, p).EmitNamed(steps, s.Variables(), s.Controls, x, u, next)
}

// emitTotals sums what tallyOf reads.
func emitTotals(g *vexpr.Graph, r score.Result) (outputs []vexpr.Output) {
	diverged := g.Not(g.IsFinite(r.Cost))
	cost, fails := g.Select(diverged, g.Const(0), r.Cost), make([]vexpr.Node, len(r.Fails))
	for i := range fails {
		fails[i] = g.Or(r.Fails[i], diverged)
	}
	for _, n := range append([]vexpr.Node{cost, g.Mul(cost, cost), diverged, g.Any(fails...)}, fails...) {
		outputs = append(outputs, g.Total(n))
	}
	return outputs
}

func tallyOf(trials int, totals []float64) Tally {
	t := Tally{
		Trials:  trials,
		CostSum: totals[0], CostSquares: totals[1],
		Diverged: int(totals[2]), Failed: int(totals[3]),
	}
	for _, failures := range totals[4:] {
		t.Failures = append(t.Failures, int(failures))
	}
	return t
}

// tally runs a controller a batch at a time, and scores the recorded runs.
func (s *System) tally(ctx context.Context, p *problem.Problem, c Controller, all Runs, steps int) (Tally, error) {
	var total Tally
	stepper, states := s.model.NewStepper(ctx), s.Variables()
	scorer, err := score.NewRecorded(p, states, s.Controls, steps)
	if err != nil {
		return total, err
	}
	tallies := inBatches(ctx, all, s.valuesPerRun(steps), func(ctx context.Context, runs Runs) (Tally, error) {
		set, err := s.simulate(ctx, stepper, c, runs, steps)
		if err != nil {
			return Tally{}, err
		}
		scores, err := scorer.Score(ctx, parted(set, states, p.Exogenous))
		if err != nil {
			return Tally{}, err
		}
		return count(scores), nil
	})
	for t, err := range tallies {
		if err != nil {
			return total, err
		}
		total.Add(t)
		progress.Report(ctx, "simulating trials", total.Trials, all.Count)
	}
	return total, nil
}

func count(scores *score.Scores) Tally {
	t := Tally{Trials: len(scores.Cost), Failures: make([]int, len(scores.Fails))}
	for run, cost := range scores.Cost {
		diverged, failed := !isFinite(cost), 0
		if diverged {
			t.Diverged++
		} else {
			t.CostSum += cost
			t.CostSquares += cost * cost
		}
		for i, fails := range scores.Fails {
			if diverged || fails[run] != 0 {
				t.Failures[i]++
				failed = 1
			}
		}
		t.Failed += failed
	}
	return t
}
