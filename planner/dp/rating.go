package dp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/replay"
)

// rating is a law's record over the replays of the logged runs.
type rating struct {
	law           law
	cost, strayed float64
	// risk, modelError and bound are for each constraint.
	risk, modelError, bound []float64
}

// lagrangian returns cost + Σ price·bound.
func (r *rating) lagrangian(prices []float64) float64 { return r.cost + floats.Dot(prices, r.bound) }

// judge rates laws by replaying each logged run's own noise and hidden parameters in closed loop.
type judge struct {
	*world
	bank       *replay.Bank
	confidence float64
}

func newJudge(ctx context.Context, w *world, confidence float64) (*judge, error) {
	const fewestLanes = 2000
	n := w.runs.Len()
	lanes := (fewestLanes + n - 1) / n * n
	j := &judge{world: w, confidence: confidence, bank: &replay.Bank{Records: w.luck(lanes, "rating", 0), Lost: make([]float64, lanes)}}
	// Where nearly all runs have one length, those that stop short of it may have crashed.
	if steps := w.runs.Steps; steps < w.problem.Horizon || 4*len(w.runs.Complete(steps)) < 3*n || w.census.Distinct < n {
		return j, nil
	}
	own, err := replay.NewBank(ctx, w.records, w.runs.Set, w.problem)
	if err != nil {
		return nil, err
	}
	for lo := 0; lo < lanes; lo += n {
		copy(j.bank.Lost[lo:], own.Lost)
	}
	return j, nil
}

// rivals is the number of laws among which the confidence is shared. All laws meet the same
// replays, and those that can win are close variants of one another, so they count as a few.
const rivals = 4

// upper bounds a risk from its estimate. Replays that reuse logged steps add no evidence.
func (j *judge) upper(risk, modelError float64) float64 {
	return replay.Upper(risk*float64(j.trials()), j.trials(), j.confidence, rivals, modelError)
}

func (j *judge) rate(ctx context.Context, l law) (*rating, error) {
	scan := replay.NewScan(j.embedding, j.problem, func(g *vexpr.Graph, x, _ []node) []node {
		_, u := j.observe(g, x, l.drive(nil))
		return u
	})
	cases, n := []replay.Case{{Start: j.problem.StartState()}}, float64(j.bank.Runs)
	tallies, err := scan.Tally(ctx, cases, j.bank, 0, j.bank.Runs)
	if err != nil {
		return nil, err
	}
	r := &rating{law: l, cost: tallies[0].Cost / n, strayed: tallies[0].Strayed / n}
	if !(math.Abs(r.cost) < maxCost) {
		r.cost = maxCost
	}
	if len(j.problem.Constraints) == 0 {
		return r, nil
	}
	errors, err := scan.ModelError(ctx, cases, j.bank, j.confidence)
	if err != nil {
		return nil, err
	}
	r.modelError = errors[0]
	for c, fails := range tallies[0].Fails {
		r.risk, r.bound = append(r.risk, fails/n), append(r.bound, j.upper(fails/n, r.modelError[c]))
	}
	return r, nil
}
