package dp

import (
	"context"
	"slices"

	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/stepwise"
)

// judge rates laws by replaying each logged run's own noise and hidden parameters in closed loop.
type judge struct {
	*world
	bank *replay.Bank
	// lasting, if set, is another reading of the log, and each risk is the greater under the two.
	lasting *replay.Bank
	// local, if set, is the second opinion on an intricate model. It replays ranks, the counterparts of the records in ranked.
	local         replay.Embedding
	ranks, ranked *replay.Bank
	// wider, if set, is the model with spare terms.
	wider replay.Embedding

	confidence float64
	// trials is how many independent runs of the whole horizon the log is worth.
	trials int
	// For each constraint, usualError is the model error of the law last confirmed, and factor
	// multiplies the bound: it is above 1 if logged steps failed more often than the model says.
	usualError, factor []float64
}

func newJudge(ctx context.Context, w *world, confidence float64) (*judge, error) {
	constraints := len(w.problem.Constraints)
	j := &judge{
		world: w, confidence: confidence, trials: max(1, min(w.census.Distinct, len(w.everyStep)/w.problem.Horizon)),
		usualError: make([]float64, constraints), factor: slices.Repeat([]float64{1}, constraints),
	}
	j.bank = j.bankOf(w.records)
	if constraints == 0 {
		return j, nil
	}
	j.lasting = j.lastingBank()
	if err := j.fitOpinions(ctx); err != nil {
		return nil, err
	}
	if w.runs.Steps < w.problem.Horizon {
		return j, nil
	}
	rated, failed, _, err := w.model.Ahead(ctx, w.runs, w.problem)
	if err != nil {
		return nil, err
	}
	for c := range rated {
		j.factor[c] = stepwise.AheadFactor(rated[c], failed[c])
	}
	return j, j.markLost(ctx)
}

// fitOpinions derives the second opinions that the fit needs.
func (j *judge) fitOpinions(ctx context.Context) error {
	local, err := j.model.Local(ctx, j.runs, j.records)
	if err != nil {
		return err
	}
	if local != nil {
		j.local, j.ranks, j.ranked = j.embedding.around(local), j.bankOf(local.Ranks), j.bankOf(j.records.Head(local.Ranks.Runs))
	}
	wider, err := j.model.Wider(ctx, j.runs)
	if wider != nil {
		j.wider = j.embedding.around(wider)
	}
	return err
}

// bankOf stretches records to the horizon, using each equally often.
func (j *judge) bankOf(records *replay.Records) *replay.Bank {
	const fewestLanes = 2000
	return replay.WholeBank(j.stretch(records, (fewestLanes+records.Runs-1)/records.Runs*records.Runs, "rating", 0))
}

// markLost counts runs that stop short as failures, where nearly all others have one length: they may have crashed.
func (j *judge) markLost(ctx context.Context) error {
	n := j.runs.Len()
	if 4*len(j.runs.Complete(j.runs.Steps)) < 3*n || j.census.Distinct < n {
		return nil
	}
	own, err := replay.NewBank(ctx, j.records, j.runs.Set, j.problem)
	if err != nil {
		return err
	}
	for lo := 0; lo < j.bank.Runs; lo += n {
		copy(j.bank.Lost[lo:], own.Lost)
	}
	return nil
}

// lastingBank covers single steps whose noise grows with a control. That is how a hidden gain or
// mass shows in them, so such noise is also replayed as if drawn once for the whole run.
func (j *judge) lastingBank() (bank *replay.Bank) {
	d, lanes := len(j.problem.States), j.bank.Runs
	for k := 0; k < d && j.runs.Steps == 1 && j.problem.Horizon > 1; k++ {
		if !j.model.Effortful(k) {
			continue
		}
		if bank == nil {
			records := *j.bank.Records
			records.Noise = slices.Clone(records.Noise)
			bank = &replay.Bank{Records: &records, Lost: j.bank.Lost}
		}
		for t := range j.problem.Horizon {
			copy(bank.Noise[(t*d+k)*lanes:][:lanes], bank.Noise[k*lanes:])
		}
	}
	return bank
}
