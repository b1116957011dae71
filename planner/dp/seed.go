package dp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/planner/internal/replay"
)

// bestLogged returns, as a law that ignores the state, the logged control sequence with the least
// cost + Σ price·risk, or nil if none will serve. It gives the search a start that is known to work.
func (j *judge) bestLogged(ctx context.Context, space *actionSpace, prices []float64) (law, error) {
	const mostPlans = 1024
	var cases []replay.Case
	for _, run := range j.runs.Complete(j.problem.Horizon) {
		if plan := replay.PlanOf(j.runs.Set, run, j.problem.Horizon); len(cases) < mostPlans && space.allows(plan) {
			cases = append(cases, replay.Case{Start: j.problem.StartState(), Plan: plan})
		}
	}
	if cases == nil {
		return nil, nil
	}
	scan := replay.NewScan(j.embedding, j.problem, nil)
	for _, lanes := range []int{64, 1024} {
		tallies, err := scan.Tally(ctx, cases, j.bank, 0, lanes)
		if err != nil {
			return nil, err
		}
		scores, order := make([]float64, len(cases)), make([]int, len(cases))
		for i, t := range tallies {
			if scores[i] = t.Cost + floats.Dot(prices, t.Fails); !finite(scores[i : i+1]) {
				scores[i] = maxCost
			}
		}
		floats.ArgsortStable(scores, order)
		var best []replay.Case
		for _, i := range order[:1+len(order)/32] {
			best = append(best, cases[i])
		}
		cases = best
	}
	var l law
	d, zeros := j.size(), func(rows, cols int) matrix { return matrix{mat.NewDense(rows, cols, nil)} }
	for u := range slices.Chunk(cases[0].Plan, len(space.low)) {
		r := &rule{
			chart: chart{Origin: make([]float64, d), Whitener: zeros(d, d), Centres: zeros(1, d), Sigma: 1},
			menu:  menu{Offsets: matrix{mat.NewDense(1, len(u), u)}, Follows: zeros(1, len(u)), Gain: zeros(d, len(u)), Low: space.low, High: space.high},
		}
		r.expandKernels()
		r.setQ(mat.NewDense(r.size(), 1, nil))
		l = append(l, r)
	}
	return l, nil
}

// allows reports whether a logged plan, laid out [step][control], uses only actions of the space.
func (s *actionSpace) allows(plan []float64) bool {
	for i, v := range plan {
		if j := i % len(s.low); v < s.low[j] || v > s.high[j] {
			return false
		}
	}
	return !s.given
}
