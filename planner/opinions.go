package planner

import (
	"context"
	"math"

	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/stepwise"
)

// localOpinion replays the candidates with locally resampled noise. The risk is the
// higher of the two opinions, and their disagreement counts as model error.
func (r *race) localOpinion(ctx context.Context, candidates []*candidate) error {
	excess, err := r.excess(ctx, candidates, replay.NewScan(r.local, r.result.Problem, nil), r.local.Ranks, r.local.Ranks.Runs)
	if err != nil {
		return err
	}
	for i, c := range candidates {
		for k, excess := range excess[i] {
			c.tally.Fails[k] = min(c.risk(k)+max(excess, 0), 1) * float64(c.tally.Runs)
			c.modelError[k] = math.Hypot(c.modelError[k], max(excess, -excess/2))
		}
	}
	return nil
}

// widerOpinion raises the model error of candidates on which a model with spare terms is far less sure. Spare
// terms about double the error of any plan, even when the model is right, so only half of that counts, with any excess risk.
func (r *race) widerOpinion(ctx context.Context, candidates []*candidate) error {
	const mostReplays = 2048
	share := 0.5
	if stepwise.FewSteps(r.fit.Runs) {
		share = 1.5 // the terms that the search missed may then be as large as this error
	}
	scan := replay.NewScan(r.wider, r.result.Problem, nil)
	errors, err := scan.ModelError(ctx, casesOf(candidates), r.bank, r.options.Confidence)
	if err != nil {
		return err
	}
	excess, err := r.excess(ctx, candidates, scan, r.bank.Records, min(r.bank.Runs, mostReplays))
	if err != nil {
		return err
	}
	for i, c := range candidates {
		for k, excess := range excess[i] {
			c.modelError[k] = max(c.modelError[k], share*errors[i][k]+max(excess, 0))
		}
	}
	return nil
}

// excess returns, for each candidate and constraint, by how much another scan's risk is higher on the first n runs.
func (r *race) excess(ctx context.Context, candidates []*candidate, other *replay.Scan, records *replay.Records, n int) ([][]float64, error) {
	cases := casesOf(candidates)
	first, err := r.scan.Tally(ctx, cases, r.bank, 0, n)
	if err != nil {
		return nil, err
	}
	second, err := other.Tally(ctx, cases, &replay.Bank{Records: records, Lost: r.bank.Lost}, 0, n)
	if err != nil {
		return nil, err
	}
	excess := make([][]float64, len(cases))
	for i := range excess {
		for k, fails := range second[i].Fails {
			excess[i] = append(excess[i], (fails-first[i].Fails[k])/float64(n))
		}
	}
	return excess, nil
}
