package dp

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/replay"
)

// rating is a law's record over the replays of the logged runs.
type rating struct {
	law           law
	scan          *replay.Scan
	cost, strayed float64
	// risk, modelError and bound are for each constraint. modelError is nil until the law is confirmed.
	risk, modelError, bound []float64
}

// judge rates laws by replaying each logged run's own noise and hidden parameters in closed loop.
type judge struct {
	*world
	bank *replay.Bank
	// lasting, if set, is a second reading of the log, and each risk is the greater under the two.
	lasting    *replay.Bank
	confidence float64
	// trials is how many independent runs of the whole horizon the log is worth.
	trials int
	// usualError is the model error of the law last confirmed.
	usualError []float64
}

func newJudge(ctx context.Context, w *world, confidence float64) (*judge, error) {
	const fewestLanes = 2000
	n := w.runs.Len()
	lanes := (fewestLanes + n - 1) / n * n
	j := &judge{world: w, confidence: confidence, bank: &replay.Bank{Records: w.luck(lanes, "rating", 0), Lost: make([]float64, lanes)}}
	j.trials = max(1, min(w.census.Distinct, transitions(w.runs.Set)/w.problem.Horizon))
	j.usualError = make([]float64, len(w.problem.Constraints))
	j.lasting = j.lastingBank()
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

// rivals is the number of laws among which the confidence is shared. All laws meet the same
// replays, and those that can win are close variants of one another, so they count as a few.
const rivals = 4

// rate returns a law's rating, with a bound that allows for the model error last measured.
func (j *judge) rate(ctx context.Context, l law) (*rating, error) {
	r := &rating{law: l, scan: replay.NewScan(j.embedding, j.problem, func(g *vexpr.Graph, x, _ []node) []node {
		_, u := j.observe(g, x, l.drive(nil))
		return u
	})}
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
	r.modelError, j.usualError = errors[0], errors[0]
	j.setBounds(r, r.modelError)
	return nil
}

func (j *judge) fromStart() []replay.Case { return []replay.Case{{Start: j.problem.StartState()}} }

// setBounds bounds a law's risks. Replays that reuse logged steps add no evidence.
func (j *judge) setBounds(r *rating, modelError []float64) {
	r.bound = nil
	for c, risk := range r.risk {
		r.bound = append(r.bound, replay.Upper(risk*float64(j.trials), j.trials, j.confidence, rivals, modelError[c]))
	}
}
