package dp

import (
	"context"
	"math"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/stepwise"
)

// rating is a law's record over the replays of the logged runs.
type rating struct {
	law           law
	scan          *replay.Scan
	cost, strayed float64
	// risk, modelError and bound are for each constraint. modelError is nil until the law is confirmed.
	risk, modelError, bound []float64
}

// rivals is the number of laws among which the confidence is shared. All laws meet the same
// replays, and those that can win are close variants of one another, so they count as a few.
const rivals = 4

// rate returns a law's rating, with a bound that allows for the model error last measured.
func (j *judge) rate(ctx context.Context, l law) (*rating, error) {
	r := &rating{law: l, scan: j.scanOf(j.embedding, l)}
	tallies, err := r.scan.Tally(ctx, j.fromStart(), j.bank, 0, j.bank.Runs)
	if err != nil {
		return nil, err
	}
	n := float64(j.bank.Runs)
	if r.cost, r.strayed = tallies[0].Cost/n, tallies[0].Strayed/n; !(math.Abs(r.cost) < maxCost) {
		r.cost = maxCost
	}
	for _, fails := range tallies[0].Fails {
		r.risk = append(r.risk, fails/n)
	}
	if j.lasting != nil {
		if tallies, err = r.scan.Tally(ctx, j.fromStart(), j.lasting, 0, j.bank.Runs); err != nil {
			return nil, err
		}
		for c, fails := range tallies[0].Fails {
			r.risk[c] = max(r.risk[c], fails/n)
		}
	}
	j.setBounds(r, j.usualError)
	return r, nil
}

// confirm measures a law's own model error, which takes several times as long as rating it.
func (j *judge) confirm(ctx context.Context, r *rating) error {
	if r.modelError != nil || len(r.risk) == 0 {
		return nil
	}
	errors, err := r.scan.ModelError(ctx, j.fromStart(), j.bank, j.confidence)
	if err != nil {
		return err
	}
	r.modelError = errors[0]
	if j.local != nil {
		excess, err := r.scan.Excess(ctx, j.fromStart(), j.ranked, j.scanOf(j.local, r.law), j.ranks, j.ranks.Runs)
		if err != nil {
			return err
		}
		for c, excess := range excess[0] {
			r.risk[c], r.modelError[c] = replay.Reconcile(r.risk[c], r.modelError[c], excess)
		}
	}
	if j.wider != nil {
		errors, err := r.scan.WiderError(ctx, j.fromStart(), j.bank, j.scanOf(j.wider, r.law), j.confidence, j.model.Unfinished(j.runs))
		if err != nil {
			return err
		}
		simd.Max(r.modelError, r.modelError, errors[0])
	}
	j.usualError = r.modelError
	j.setBounds(r, r.modelError)
	return nil
}

func (j *judge) scanOf(e replay.Embedding, l law) *replay.Scan {
	return replay.NewScan(e, j.problem, func(g *vexpr.Graph, x, _ []node) []node {
		_, u := j.observe(g, x, l.drive(nil))
		return u
	})
}

func (j *judge) fromStart() []replay.Case { return []replay.Case{{Start: j.problem.StartState()}} }

// setBounds bounds a law's risks. Replays that reuse logged steps add no evidence.
func (j *judge) setBounds(r *rating, modelError []float64) {
	shape := j.model.ShapeError(j.trials*j.problem.Horizon) + stepwise.UncheckedError
	r.bound = nil
	for c, risk := range r.risk {
		misfit := math.Hypot(modelError[c], shape*min(risk, 1-risk))
		r.bound = append(r.bound, min(j.factor[c]*replay.Upper(risk*float64(j.trials), j.trials, j.confidence, rivals, misfit), 1))
	}
}
