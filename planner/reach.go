package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/dp"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/search"
	"example.com/planner/policy"
	"example.com/planner/problem"
)

// ReachOptions configures Reach and ForwardSet. At most one of Actions and Policy is set.
type ReachOptions struct {
	// FirstHit lets a run succeed at the first step at which it is in the reach regions, if
	// it was safe until then. By default the constraint means what it does everywhere else.
	FirstHit bool
	// Actions is as in DPOptions.
	Actions [][]float64
	// Policy is the one to follow. Without it, the safest law is sought.
	Policy *policy.Mixed
}

// follower replays a mixture of candidates on a model, and promises nothing.
type follower struct {
	*setting
	weights    []float64
	candidates []rating.Candidate
}

// newFollower takes the candidates from the options' policy, if there is one.
func (m *Model) newFollower(ctx context.Context, p *problem.Problem, o ReachOptions) (*follower, error) {
	if o.Policy != nil && o.Actions != nil {
		return nil, errors.New("give a policy, or a list of actions, but not both")
	}
	if o.Policy != nil {
		p.Horizon = cmp.Or(p.Horizon, o.Policy.Horizon())
	}
	closed, err := m.With(func(options *Options) { options.DP = &DPOptions{Actions: o.Actions} })
	if err = cmp.Or(err, checkActions(o.Actions, p)); err != nil {
		return nil, err
	}
	s, err := closed.estimating(ctx, p)
	if err != nil {
		return nil, err
	}
	f := &follower{setting: s}
	if o.Policy == nil {
		return f, nil
	}
	for _, entry := range o.Policy.Mixture {
		f.weights = append(f.weights, entry.Weight)
	}
	f.candidates, err = candidatesOf(o.Policy, s.task.Problem)
	return f, err
}

// many returns so many scenarios, with fresh noise wherever a run ends.
func (f *follower) many(ctx context.Context, count int) (*model.Scenarios, error) {
	list := make([]int, count)
	for i := range list {
		list[i] = i % f.runs.Len()
	}
	s, err := f.learned.Situate(ctx, replay.Some(f.own, f.runs, list, f.task.Problem.Horizon, replay.Fresh), f.Start)
	if err != nil {
		return nil, err
	}
	return f.task.Signalled(s, f.Forecast), nil
}

// ordered checks points whose states are in the given order, and returns them in the model's.
func (f *follower) ordered(points [][]float64, states []string) (ordered [][]float64, err error) {
	if len(points) == 0 {
		return nil, errors.New("there are no points")
	}
	for i, x := range points {
		if len(x) != len(states) || slices.ContainsFunc(x, isUndefined) {
			return nil, fmt.Errorf("point %d is %v: it must be a number for each of %v", i+1, x, states)
		}
		own := make([]float64, len(x))
		for k, name := range f.runs.StateNames {
			own[k] = x[slices.Index(states, name)]
		}
		ordered = append(ordered, own)
	}
	return ordered, nil
}

// Reach gives the probability of meeting a problem's first constraint, from any start.
// These are estimates, without a bound. It is read-only and safe to share.
type Reach struct {
	*follower
	problem *problem.Problem
	scans   []*replay.Scan
}

// Reach follows the options' policy or, without one, finds the safest law for the
// logged states and for the given starts, each in the order of the problem's states.
func (m *Model) Reach(ctx context.Context, p *problem.Problem, starts [][]float64, o ReachOptions) (*Reach, error) {
	if len(p.Constraints) == 0 {
		return nil, errors.New("the problem has no constraint whose probability could be given; " +
			"add one with avoid, stay or reach regions")
	}
	if o.FirstHit && len(p.Constraints[0].Reach) == 0 {
		return nil, errors.New("first hitting needs a target: give the first constraint a reach region")
	}
	free := p.Clone()
	free.Cost, free.Constraints, free.Start = problem.Cost{}, free.Constraints[:1], nil
	f, err := m.newFollower(ctx, free, o)
	if err != nil {
		return nil, err
	}
	f.task.StopAtGoal = f.task.StopAtGoal || o.FirstHit
	r := &Reach{follower: f, problem: f.resolved(free)}
	r.problem.NameConstraints()
	for name, value := range p.Start {
		r.problem.Start[name] = value
	}
	starts, err = f.ordered(starts, p.States)
	if err == nil && o.Policy == nil {
		err = r.findSafest(ctx, starts, o.Actions)
	}
	for _, c := range f.candidates {
		r.scans = append(r.scans, f.task.NewScan(c.Law))
	}
	return r, err
}

// resolved returns a problem with the log's central start and the task's horizon filled in.
func (f *follower) resolved(p *problem.Problem) *problem.Problem {
	return p.Resolved(f.inOrderOf(p, f.centralStart(f.task.Problem)), f.task.Problem.Horizon)
}

// inOrderOf returns a value for each of the model's states in the order of a problem's.
func (f *follower) inOrderOf(p *problem.Problem, values []float64) (ordered []float64) {
	for _, name := range p.States {
		ordered = append(ordered, values[slices.Index(f.runs.StateNames, name)])
	}
	return ordered
}

// findSafest searches from the logged starts, and as often from those of the points that the log has been near.
func (r *Reach) findSafest(ctx context.Context, points, actions [][]float64) error {
	allowed, ok := r.Region.Allow(r.task.Problem)
	if !ok {
		return r.result.declineBounds()
	}
	pool := search.Blend([]*model.Scenarios{r.scenarios}, r.domain.Periods(), r.Seed)
	points = slices.DeleteFunc(slices.Clone(points), func(x []float64) bool { return !r.covers(x) })
	for k, row := range pool.Rows(pool.Start) {
		for lane := 0; lane < len(row) && len(points) > 0; lane += 2 {
			row[lane] = points[int(rng.Mix(uint64(lane))%uint64(len(points)))][k]
		}
	}
	setup := &search.Setup{Task: r.task, Pool: pool, Runs: r.runs, Allowed: allowed, Targets: []float64{0}, Seed: r.Seed}
	safest, err := dp.Safest(ctx, setup, dp.Options{Actions: actions, Logged: r.logged})
	r.weights, r.candidates = []float64{1}, []rating.Candidate{safest}
	return err
}

// Problem returns the problem, with its first constraint alone, and a start and horizon filled in.
func (r *Reach) Problem() *problem.Problem { return r.problem.Clone() }

// Range returns the least and greatest logged value of each state.
func (r *Reach) Range() (ranges []problem.Interval) {
	for _, name := range r.problem.States {
		logged := r.domain.States[slices.Index(r.runs.StateNames, name)]
		ranges = append(ranges, problem.Interval{logged.Lo, logged.Hi})
	}
	return ranges
}

// Covers reports whether the log has been near a start. Where it has not, At cannot know, and errs toward 0.
func (r *Reach) Covers(start []float64) bool {
	ordered, err := r.ordered([][]float64{start}, r.problem.States)
	return err == nil && r.covers(ordered[0])
}

func (r *Reach) covers(start []float64) bool {
	for k, v := range start {
		if !r.domain.CoversStart(k, v, false) {
			return false
		}
	}
	return true
}

// At returns the probability from each start: the share of replays that meet the constraint.
// The best law's value function is not used, so its errors only count through the law.
func (r *Reach) At(ctx context.Context, starts [][]float64) ([]float64, error) {
	const budget, fewest, most, tile, batch = 1 << 23, 512, 8192, 256, 64
	starts, err := r.ordered(starts, r.problem.States)
	if err != nil {
		return nil, err
	}
	replays := min(max(budget/(len(starts)*r.problem.Horizon*len(starts[0]))/tile*tile, fewest), most)
	scenarios := r.scenarios
	// More scenarios than runs differ only where a run ends early, or in their forecast.
	if r.runs.Lengths != nil || r.runs.Steps < r.problem.Horizon || r.Forecast != nil {
		if scenarios, err = r.many(ctx, replays); err != nil {
			return nil, err
		}
	}
	probability := make([]float64, len(starts))
	for entry, weight := range r.weights {
		for lo := 0; lo < len(starts); lo += batch {
			progress.Report(ctx, "replaying from the starts", entry*len(starts)+lo, len(r.weights)*len(starts))
			tallies, err := r.tallies(ctx, entry, starts[lo:min(lo+batch, len(starts))], scenarios, replays)
			if err != nil {
				return nil, err
			}
			for i, tally := range tallies {
				probability[lo+i] = min(probability[lo+i]+weight*(1-tally.Risk(0)), 1)
			}
		}
	}
	return probability, nil
}

// tallies replays an entry from each start. A start gets a quarter of so many replays at a time, until
// its standard error is no more than that of a risk of one half with all of them, or the scenarios run out.
func (r *Reach) tallies(
	ctx context.Context, entry int, starts [][]float64, in *model.Scenarios, replays int,
) ([]replay.Tally, error) {
	const parts = 4
	tallies, size := make([]replay.Tally, len(starts)), replays/parts
	for part := 0; part < parts && part*size < in.Count; part++ {
		var open []int
		var values []float64
		for i, tally := range tallies {
			if part == 0 || 4*tally.Risk(0)*(1-tally.Risk(0)) > float64(part)/parts {
				open, values = append(open, i), append(values, starts[i]...)
			}
		}
		one := model.Case{Table: r.candidates[entry].Table}
		more, err := r.scans[entry].FromStarts(ctx, one, values, in, part*size, min((part+1)*size, in.Count))
		if err != nil {
			return nil, err
		}
		for at, i := range open {
			tallies[i].Add(more[at])
		}
	}
	return tallies, nil
}
