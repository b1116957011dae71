package planner

import (
	"context"
	"sort"

	"example.com/planner/internal/binomial"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/wholerun"
)

// Backtest sets the risk that held-out logged runs were rated at beside what happened to them, for one constraint.
type Backtest struct {
	Constraint string `json:"constraint"`
	// ByStep says that each step was rated from the run's past, because under feedback a run cannot be rated from its controls.
	ByStep bool          `json:"by_step"`
	Bins   []BacktestBin `json:"bins"`
	// Factor multiplies the bounds. It is above 1 if runs rated safe failed significantly more often than rated.
	Factor float64 `json:"factor"`
}

// BacktestBin is the runs whose first rating fell between From and To.
type BacktestBin struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	Runs int     `json:"runs"`
	// Rated is their mean risk by a second, independent rating, and Failed is how many of them failed.
	Rated  float64 `json:"rated"`
	Failed int     `json:"failed"`
}

var binEdges = []float64{0, 0.05, 0.2, 0.5, 1}

func (r *race) backtest(ctx context.Context) ([]Backtest, error) {
	p := r.result.Problem
	tests := make([]Backtest, len(p.Constraints))
	for k, c := range p.Constraints {
		tests[k] = Backtest{Constraint: c.Name, ByStep: r.fit.Feedback.Detected, Factor: 1}
	}
	if len(tests) == 0 {
		return nil, nil
	}
	if !r.fit.Feedback.Detected {
		return tests, r.backtestRuns(ctx, tests)
	}
	rated, failed, runs, err := r.fit.Stepwise.Ahead(ctx, r.fit.Runs, p)
	for k := range rated {
		tests[k].Bins = []BacktestBin{{To: 1, Runs: runs, Rated: min(rated[k]/float64(runs), 1), Failed: int(failed[k])}}
		tests[k].Factor = stepwise.AheadFactor(rated[k], failed[k])
	}
	return tests, err
}

// backtestRuns rates held-out runs from their starts and controls, with the luck of other runs.
func (r *race) backtestRuns(ctx context.Context, tests []Backtest) error {
	const mostRuns, toBin, toRate = 512, 20, 8
	f, p := &r.fit, r.result.Problem
	list := f.Runs.Complete(p.Horizon)
	list = list[:min(len(list), mostRuns)]
	if len(list) == 0 {
		return nil
	}
	happened, err := score.Runs(ctx, p, f.Runs.Select(list))
	if err != nil {
		return err
	}
	cases := wholerun.Cases(sample.Runs{Set: f.Runs.Head(p.Horizon), Keys: f.Runs.Keys}, list)
	ratings, err := r.scan.Glances(ctx, cases, replay.WholeBank(f.Records), min(toBin, r.bank.Runs/4), min(toRate, r.bank.Runs/4))
	if err != nil {
		return err
	}
	for k := range tests {
		tests[k].fill(func(run, half int) float64 { return ratings[half][run].Fails[k] / float64(ratings[half][run].Runs) }, happened.Fails[k])
	}
	return nil
}

// fill bins the runs by one rating, and sets them against another. One rating for both would make
// the safest bin look worse than rated, by regression to the mean.
func (b *Backtest) fill(rating func(run, half int) float64, failed []float64) {
	bins := make([]BacktestBin, len(binEdges)-1)
	for run, fails := range failed {
		bin := &bins[max(sort.SearchFloat64s(binEdges, rating(run, 0))-1, 0)]
		bin.Runs, bin.Rated, bin.Failed = bin.Runs+1, bin.Rated+rating(run, 1), bin.Failed+int(fails)
	}
	var safe BacktestBin
	for i, bin := range bins {
		if bin.From, bin.To = binEdges[i], binEdges[i+1]; bin.Runs == 0 {
			continue
		}
		if safe.Runs, safe.Rated, safe.Failed = safe.Runs+bin.Runs, safe.Rated+bin.Rated, safe.Failed+bin.Failed; bin.To <= 0.2 {
			least, rated := binomial.Lower(safe.Failed, safe.Runs, 0.999), (safe.Rated+1)/float64(safe.Runs)
			if least > rated {
				b.Factor = max(b.Factor, float64(safe.Failed)/(safe.Rated+1))
			}
		}
		bin.Rated /= float64(bin.Runs)
		b.Bins = append(b.Bins, bin)
	}
}
