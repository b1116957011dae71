package boole

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
	"example.com/planner/sampling"
	"example.com/planner/system"
)

// rating is a plan's mean cost, and its load: the greatest ratio of a sum of step risks to its delta.
type rating struct{ cost, load float64 }

// value is the Lagrangian. It is +Inf for a plan that diverges.
func (r rating) value(multiplier float64) float64 {
	if math.IsNaN(r.cost) || math.IsInf(r.cost, 0) {
		return math.Inf(1)
	}
	return r.cost + multiplier*r.load
}

// model rates plans on the nominal system, in a scan with a group for each plan and a lane for each draw of the noise.
type model struct {
	problem *problem.Problem
	program *vexpr.Program[float64]
	u       []vexpr.Node
	totals  []vexpr.Output // the cost, then each constraint's count of failed steps and its square
	runs    atomic.Int64
}

func newModel(ctx context.Context, nominal *system.System, p *problem.Problem) *model {
	g, s := vexpr.NewGraph(), nominal.StartingAt(p.Start)
	m := &model{problem: p, u: g.Inputs(len(s.Controls), vexpr.PerGroup|vexpr.PerStep)}
	run := s.Model().Begin(ctx, g, vexpr.PerLane)
	u := score.Ramped(g, p, s.Controls, m.u, nil)
	x, next := run.Follow(run.Start, u)
	move := score.New(g, p).Move(s.Variables(), s.Controls, x, u, next)
	arrival := score.New(g, reachOnly(p)).EmitNamed(p.Horizon, s.Variables(), s.Controls, x, u, next)
	m.totals = append(m.totals, g.Total(arrival.Cost))
	for i, missed := range arrival.Fails {
		steps := g.Carry(g.Const(0))
		g.Next(steps, g.Add(steps, move.Fails(p.Constraints[i])))
		count := g.Add(steps, missed)
		m.totals = append(m.totals, g.Total(count), g.Total(g.Mul(count, count)))
	}
	m.program = vexpr.Compile[float64](g)
	return m
}

func reachOnly(p *problem.Problem) *problem.Problem {
	p = p.Clone()
	for i := range p.Constraints {
		p.Constraints[i].Avoid, p.Constraints[i].Stay = nil, nil
	}
	return p
}

// rate rates all plans of a batch on the same draws, which its Key chooses.
// Each sum of step risks is raised by margin times its standard error.
func (m *model) rate(ctx context.Context, plans sampling.Batch[float64], draws int, margin float64) ([]rating, error) {
	job := m.program.NewJob(plans.Len, draws, m.problem.Horizon)
	totals := make([]float64, plans.Len*len(m.totals))
	job.Seed = plans.Key
	job.BindAll(m.u, vexpr.View[float64]{Data: plans.Data, GroupStride: 1, StepStride: len(m.u) * plans.Len}, plans.Len)
	job.ReceiveAll(m.totals, vexpr.View[float64]{Data: totals, GroupStride: len(m.totals)}, 1)
	if err := m.program.Run(ctx, job); err != nil {
		return nil, err
	}
	m.runs.Add(int64(plans.Len * draws))
	ratings := make([]rating, 0, plans.Len)
	for sums := range slices.Chunk(totals, len(m.totals)) {
		r := rating{cost: sums[0] / float64(draws)}
		for i, c := range m.problem.Constraints {
			mean, square := sums[1+2*i]/float64(draws), sums[2+2*i]/float64(draws)
			standardError := math.Sqrt(max(square-mean*mean, 0) / float64(draws))
			r.load = max(r.load, (mean+margin*standardError)/c.Delta)
		}
		ratings = append(ratings, r)
	}
	return ratings, nil
}
