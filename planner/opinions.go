package planner

import (
	"context"

	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/stepwise"
)

// localOpinion replays the candidates with locally resampled noise.
func (r *race) localOpinion(ctx context.Context, candidates []*candidate) error {
	excess, err := r.excess(ctx, candidates, replay.NewScan(r.local, r.result.Problem, nil), r.local.Ranks, r.local.Ranks.Runs)
	if err != nil {
		return err
	}
	for i, c := range candidates {
		for k, excess := range excess[i] {
			risk, modelError := replay.Reconcile(c.risk(k), c.modelError[k], excess)
			c.tally.Fails[k], c.modelError[k] = risk*float64(c.tally.Runs), modelError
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
	return r.scan.Excess(ctx, casesOf(candidates), r.bank, other, &replay.Bank{Records: records, Lost: r.bank.Lost}, n)
}
