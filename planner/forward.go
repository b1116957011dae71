package planner

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/embed"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
)

// ForwardSet is the states that runs from a problem's start can be in at its horizon: the support,
// under a separating kernel, of where 99.5% of replays end. It is read-only and safe to share.
type ForwardSet struct {
	*follower
	problem *problem.Problem
	// ends describes each of the model's states at the horizon.
	// whitener gives their offsets from the mean unit covariance.
	ends     []support.Summary
	whitener *mat.Dense
	support  *embed.Support
}

// ForwardSet follows the policy of the options or, without one, random logged or given
// actions held for random times. Replays that leave the log's states are left out.
func (m *Model) ForwardSet(ctx context.Context, p *problem.Problem, o ReachOptions) (*ForwardSet, error) {
	const replays, missed = 2048, 0.005
	p = p.Clone()
	p.Cost, p.Constraints = problem.Cost{}, nil
	f, err := m.newFollower(ctx, p, o)
	if err != nil {
		return nil, err
	}
	if o.Policy == nil {
		f.weights, f.candidates = []float64{1}, []rating.Candidate{f.wanderer(o.Actions)}
	}
	ends, err := f.lastStates(ctx, replays)
	if err != nil {
		return nil, err
	}
	if len(ends) < replays/16 {
		return nil, f.result.decline(OutsideData, "nearly all replays leave the states that the log covers; "+
			"record runs that go further, or lower the horizon")
	}
	s := &ForwardSet{follower: f, problem: f.resolved(p)}
	if err := s.whiten(ctx, ends); err != nil {
		return nil, err
	}
	s.support, err = embed.FitSupport(ctx, s.whitened(ends), 1, missed)
	return s, err
}

// lastStates returns those of the replays that stay within the data.
func (f *follower) lastStates(ctx context.Context, replays int) (ends [][]float64, err error) {
	scenarios, err := f.many(ctx, replays)
	for entry := 0; entry < len(f.candidates) && err == nil; entry++ {
		c, count := f.candidates[entry], max(int(f.weights[entry]*float64(replays)), 1)
		runs, outcomes, err := f.task.NewScan(c.Law).Paths(ctx, model.Case{Table: c.Table}, scenarios, count)
		if err != nil {
			return nil, err
		}
		for run, outside := range outcomes.Outside {
			if end := support.Row(runs.States(runs.Steps), run); outside == 0 && !slices.ContainsFunc(end, isUndefined) {
				ends = append(ends, end)
			}
		}
	}
	return ends, err
}

// wanderer returns a law that holds random actions. Replays differ in how long, so that some go to extremes.
func (f *follower) wanderer(actions [][]float64) rating.Candidate {
	p := f.task.Problem
	for run := 0; actions == nil || run > 0 && run < f.runs.Len() && len(actions) < 16*MaxActions; run++ {
		actions = append(actions, f.runs.Sequence(run)...)
	}
	const longestHold = 10 // as a power of two
	key := rng.Key(f.Seed, "wander")
	wander := func(b *vexpr.Block) error {
		for i := range b.In[0] {
			own := rng.Mix(key + uint64(b.FirstLane+i))
			hold := uint64(1) << (own % longestHold)
			spell := (uint64(b.Step) + rng.Mix(own)%hold) / hold
			for k, v := range actions[rng.Mix(own+spell)%uint64(len(actions))] {
				bound := p.Bound(p.Controls[k])
				b.Out[k][i] = min(max(v, bound[0]), bound[1])
			}
		}
		return nil
	}
	body := func(g *vexpr.Graph, in law.Inputs) ([]vexpr.Node, vexpr.Node) {
		return g.Call(wander, len(p.Controls), in.States[0]), vexpr.Node{}
	}
	return rating.Candidate{Law: &replay.Law{Body: body}}
}

func (s *ForwardSet) whiten(ctx context.Context, ends [][]float64) error {
	const thinnest, grain = 1e-3, 1e-4 // shares of the variance along the axes, and of the log's spread
	all := mat.NewDense(len(ends), len(ends[0]), slices.Concat(ends...))
	for k, state := range s.domain.States {
		column := mat.Col(nil, k, all)
		s.ends = append(s.ends, support.Describe(1, func(int) []float64 { return column }, state.Period))
	}
	s.whitener = mat.NewDense(len(s.ends), len(s.ends), nil)
	for k := range s.ends {
		s.whitener.Set(k, k, 1)
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, s.whitened(ends), nil)
	for k := range s.ends {
		least := grain * s.Region.Axes[k].Unit
		covariance.SetSym(k, k, covariance.At(k, k)*(1+thinnest)+least*least)
	}
	factor, err := linalg.Factor(ctx, mat.DenseCopyOf(&covariance), 0)
	if err == nil {
		s.whitener = factor.Whitener()
	}
	return err
}

// whitened returns a row for each point, in the model's order.
func (s *ForwardSet) whitened(points [][]float64) *mat.Dense {
	const far = 1e9 // times a state's spread; beyond it every kernel is 0 already
	offsets, z := mat.NewDense(len(points), len(s.ends), nil), mat.NewDense(len(points), len(s.ends), nil)
	for i, x := range points {
		for k, end := range s.ends {
			limit := far * s.Region.Axes[k].Unit
			offsets.Set(i, k, min(max(support.Offset(x[k], end.Mean, end.Period), -limit), limit))
		}
	}
	linalg.Mul(z, offsets, s.whitener)
	return z
}

// Problem returns the problem, without cost or constraints, and with a start and horizon filled in.
func (s *ForwardSet) Problem() *problem.Problem { return s.problem.Clone() }

// Centre returns the mean of the last states.
func (s *ForwardSet) Centre() (centre []float64) {
	for _, end := range s.ends {
		centre = append(centre, end.Mean)
	}
	return s.inOrderOf(s.problem, centre)
}

// Range returns a box around the set.
func (s *ForwardSet) Range() (ranges []problem.Interval) {
	for _, name := range s.problem.States {
		k := slices.Index(s.runs.StateNames, name)
		margin := (s.ends[k].Hi-s.ends[k].Lo)/5 + 1e-4*s.Region.Axes[k].Unit
		ranges = append(ranges, problem.Interval{s.ends[k].Lo - margin, s.ends[k].Hi + margin})
	}
	return ranges
}

// Contains reports whether each point, in the order of the problem's states, is in the set.
func (s *ForwardSet) Contains(ctx context.Context, points [][]float64) ([]bool, error) {
	points, err := s.ordered(points, s.problem.States)
	if err != nil {
		return nil, err
	}
	scores, err := s.support.Scores(ctx, s.whitened(points))
	inside := make([]bool, len(scores))
	for i, score := range scores {
		inside[i] = score >= s.support.Threshold
	}
	return inside, err
}
