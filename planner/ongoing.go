package planner

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/planner/internal/rating"
	"example.com/planner/problem"
)

// periods returns for how many horizons a problem's laws are followed. An ongoing law must hold its deltas in
// each, and the last begins once the model's slowest hidden state has settled: a law could live off it until then.
func (m *Model) periods(p *problem.Problem) int {
	if !p.Ongoing {
		return 1
	}
	const fewest, most, timeConstants = 3, 24, 3
	settling := timeConstants * m.learned.Traits().Slowest / float64(p.Horizon)
	return int(min(max(math.Ceil(settling)+1, fewest), most))
}

// rateOngoing rates laws in each period, and the best again in a horizon that is far later than their search saw.
func (s *setting) rateOngoing(ctx context.Context, laws []rating.Candidate) (rating.Verdict, error) {
	const timesAsLong = 4
	p := s.result.Problem
	task, periods := *s.task, timesAsLong*s.periods(p)
	task.Problem, task.Unwatched = unrolled(p, periods), (periods-1)*p.Horizon
	task.Problem.Constraints = task.Problem.Constraints[(periods-1)*len(p.Constraints):]
	late, _, err := s.newJudge(ctx, &task)
	if err != nil {
		return rating.Verdict{}, err
	}
	late.Runs = s.judge.Runs
	return s.judge.Singly(ctx, laws, late)
}

// soleLaw returns the one finalist for an ongoing problem, with its worst horizon's bounds in all. An entry
// that was drawn from a mixture would stay for ever, and with it a risk above delta in every horizon.
func (s *setting) soleLaw(finalists []*rating.Rating) []*rating.Rating {
	sole, periods := *rating.Sole(finalists, rating.Deltas(s.task.Problem)), s.periods(s.result.Problem)
	sole.Bound = slices.Repeat(worstPeriod(sole.Bound, periods), periods)
	return []*rating.Rating{&sole}
}

// unrolled returns an ongoing problem as one that ends: its constraints follow each other for some horizons.
func unrolled(p *problem.Problem, periods int) *problem.Problem {
	if periods == 1 {
		return p
	}
	long := p.Clone()
	long.Horizon, long.Constraints = periods*p.Horizon, nil
	always, atEnd := problem.Window{1, p.Horizon}, problem.Window{p.Horizon, p.Horizon}
	for period := range periods {
		for _, c := range p.Constraints {
			c.Avoid = inPeriod(c.Avoid, always, period, p.Horizon)
			c.Stay = inPeriod(c.Stay, always, period, p.Horizon)
			c.Reach = inPeriod(c.Reach, atEnd, period, p.Horizon)
			long.Constraints = append(long.Constraints, c)
		}
	}
	return long
}

// inPeriod returns regions that apply so many horizons later. Those without steps of their own have the usual ones.
func inPeriod(regions []problem.Region, usual problem.Window, period, horizon int) (later []problem.Region) {
	for _, r := range regions {
		steps := *cmp.Or(r.Steps, &usual)
		r.Steps = &problem.Window{steps[0] + period*horizon, min(steps[1], horizon) + period*horizon}
		later = append(later, r)
	}
	return later
}

// worstPeriod returns each constraint's greatest value over the horizons of an unrolled problem.
func worstPeriod(values []float64, periods int) []float64 {
	if periods == 1 || values == nil {
		return values
	}
	worst := make([]float64, len(values)/periods)
	for at, v := range values {
		worst[at%len(worst)] = max(worst[at%len(worst)], v)
	}
	return worst
}
