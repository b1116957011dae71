package planner

import (
	"context"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/replay"
)

// localOpinion replays the candidates with locally resampled noise.
func (r *race) localOpinion(ctx context.Context, candidates []*candidate) error {
	ranks := &replay.Bank{Records: r.local.Ranks, Lost: r.bank.Lost}
	excess, err := r.scan.Excess(ctx, casesOf(candidates), r.bank, replay.NewScan(r.local, r.result.Problem, nil), ranks, ranks.Runs)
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

// widerOpinion raises the model error of candidates on which a model with spare terms is far less sure.
func (r *race) widerOpinion(ctx context.Context, candidates []*candidate) error {
	wider := replay.NewScan(r.wider, r.result.Problem, nil)
	errors, err := r.scan.WiderError(ctx, casesOf(candidates), r.bank, wider, r.options.Confidence, r.fit.Stepwise.Unfinished(r.fit.Runs))
	if err != nil {
		return err
	}
	for i, c := range candidates {
		simd.Max(c.modelError, c.modelError, errors[i])
	}
	return nil
}
