package dp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/rng"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// ForwardSet is the states that runs from a problem's start can be in at its horizon: the support,
// under a separating kernel, of where 99.5% of replays end. It is read-only and safe to share.
type ForwardSet struct {
	problem *problem.Problem
	chart   *chart
	support *embed.Support
	ranges  []problem.Interval
}

// NewForwardSet follows the policy of the options or, without one, random recorded or given
// actions held for random times. Replays that leave the log's states are left out.
func NewForwardSet(ctx context.Context, runs trajectory.Source, p *problem.Problem, o ReachOptions) (*ForwardSet, error) {
	const replays = 2048
	if err := checkActions(o.Actions, p); err != nil {
		return nil, err
	}
	p = p.Clone()
	p.Cost, p.Constraints = problem.Cost{}, nil
	w, mix, err := learnUnder(ctx, runs, p, o)
	if err != nil {
		return nil, err
	}
	if mix == nil {
		space, err := newActionSpace(w, o.Actions)
		if err != nil {
			return nil, err
		}
		mix = []pilot{{1, space.wander(rng.Key(o.Seed, "wander"))}}
	}
	var ends [][]float64
	for i, part := range mix {
		some, err := w.ends(ctx, part.drive, int(math.Ceil(replays*part.weight))+1, i)
		if err != nil {
			return nil, err
		}
		ends = append(ends, some...)
	}
	if len(ends) < replays/16 {
		return nil, declined(w.problem, "nearly all replays leave the states that the log covers; record runs that go further, or lower the horizon")
	}
	s, z := &ForwardSet{problem: w.problem}, fromRows(ends)
	for k := range width(z) {
		low, high := mat.Min(z.ColView(k)), mat.Max(z.ColView(k))
		margin := (high-low)/5 + w.grain()[k]
		s.ranges = append(s.ranges, problem.Interval{low - margin, high + margin})
	}
	if s.chart, z, err = newChart(ctx, z, w.grain()[:width(z)], w.angles(), 1); err != nil {
		return nil, err
	}
	s.support, err = embed.FitSupport(ctx, z, 1, 0.005)
	return s, err
}

// Problem returns the problem, without cost or constraints, and with its start and horizon filled in.
func (s *ForwardSet) Problem() *problem.Problem { return s.problem.Clone() }

// Centre returns the mean of the last states.
func (s *ForwardSet) Centre() []float64 { return slices.Clone(s.chart.Origin) }

// Range returns a box around the set.
func (s *ForwardSet) Range() []problem.Interval { return slices.Clone(s.ranges) }

// Contains reports whether each point, in the order of the problem's states, is in the set.
func (s *ForwardSet) Contains(ctx context.Context, points [][]float64) ([]bool, error) {
	if err := checkPoints(points, s.problem); err != nil {
		return nil, err
	}
	const far = 1e9 // deviations; beyond it every kernel is 0 already
	z := s.chart.locateRows(fromRows(points))
	z.Apply(func(_, _ int, v float64) float64 {
		if math.Abs(v) < far {
			return v
		}
		return far
	}, z)
	scores, err := s.support.Scores(ctx, z)
	inside := make([]bool, len(scores))
	for i, score := range scores {
		inside[i] = score >= s.support.Threshold
	}
	return inside, err
}

// ends returns the last states of the replays from the start that do not stray.
func (w *world) ends(ctx context.Context, drive driver, lanes, index int) (ends [][]float64, err error) {
	k := w.newWalk(drive, vexpr.PerGroup)
	last, strayed := mat.NewDense(len(k.ends), lanes, nil), make([]float64, lanes)
	job := k.program.NewJob(1, lanes, w.problem.Horizon)
	job.BindAll(k.start, vexpr.View[float64]{Data: w.problem.StartState()}, 1)
	w.bindLuck(job, k.step, w.luck(lanes, "forward set", index), 0)
	job.ReceiveAll(k.ends, vexpr.View[float64]{Data: last.RawMatrix().Data}, lanes)
	job.Receive(k.failed, vexpr.View[float64]{Data: strayed})
	err = k.program.Run(ctx, job)
	for lane := range lanes {
		if end := mat.Col(nil, lane, last); strayed[lane] == 0 && finite(end) {
			ends = append(ends, end)
		}
	}
	return ends, err
}

// wander returns a driver that holds random actions. Lanes differ in how long, so that some go to extremes.
func (s *actionSpace) wander(key uint64) driver {
	return func(g *vexpr.Graph, state []node) []node {
		return g.Call(func(b *vexpr.Block) error {
			for i := range b.In[0] {
				own := rng.Mix(key + uint64(b.FirstLane+i))
				hold := uint64(1) << (own % 10)
				spell := (uint64(b.Step) + own>>8%hold) / hold
				for j, v := range s.pool.RawRowView(int(rng.Mix(own+spell) % uint64(height(s.pool)))) {
					b.Out[j][i] = min(max(v, s.low[j]), s.high[j])
				}
			}
			return nil
		}, len(s.low), state[0])
	}
}
