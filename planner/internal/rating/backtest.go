package rating

import (
	"context"
	"math"
	"sort"

	"example.com/planner/internal/binomial"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

const (
	// Up to backtestRuns are each replayed bandReplays times. The truth lies outside 19 replays one time in ten.
	backtestRuns, bandReplays = 320, 19
	// Each state is tested at bandSteps steps.
	bandSteps = 4
	// A band is too narrow if the share of runs outside it exceeds toleratedMisses, beyond a chance of chanceOfMisses.
	toleratedMisses, chanceOfMisses = 1.5, 0.01 // times the share expected; for all bands together
	// negligibleError cannot matter, as a share of a state's spread.
	negligibleError = 1e-3
)

// Backtest sets whole held-out paths beside their replays, from their own starts and controls but with the
// noise of other runs. That is fair under feedback too: the controls answered a run's noise, but did not
// choose it.
type Backtest struct {
	// Runs were tested. Expected is the share of them that should lie within a band.
	Runs     int     `json:"runs"`
	Expected float64 `json:"expected"`
	// Bands has one for each of a few steps of each state that the problem reads.
	Bands []Band `json:"bands"`
	// Failed says that a band held significantly too few runs.
	Failed bool `json:"failed"`
	// Failures has an entry for each constraint.
	// It is nil for a log with feedback, whose runs cannot be rated from their controls.
	Failures []Failures `json:"failures,omitempty"`
}

// Band is the range of the replays of one state at one step.
type Band struct {
	State string `json:"state"`
	Step  int    `json:"step"`
	// Coverage is the share of runs within their band.
	Coverage float64 `json:"coverage"`
	// Error is the root mean square error of the replays' mean, over the standard deviation of the state in the log.
	Error float64 `json:"error"`
}

// Failures sets the risk at which logged runs were rated beside what happened to them, for one constraint.
type Failures struct {
	Constraint string `json:"constraint"`
	Bins       []Bin  `json:"bins"`
}

// Bin is the runs whose first rating fell between From and To.
type Bin struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	Runs int     `json:"runs"`
	// Rated is their mean risk by a second, independent rating, and Failed is how many of them failed.
	Rated  float64 `json:"rated"`
	Failed int     `json:"failed"`
}

// tested is what the replays of one run showed.
type tested struct {
	// missed and errors are by band. ratings has two for each constraint, from separate replays.
	missed  []bool
	errors  []float64
	ratings [][2]float64
}

// NewBacktest tests a task's model on some runs, given their scenarios as logged and their scores, if any.
func NewBacktest(
	ctx context.Context, task replay.Task, runs sample.Runs, domain *support.Domain,
	s *model.Scenarios, scores *score.Scores,
) (*Backtest, error) {
	task.Region, task.Before, task.Remembers = nil, nil, s.Memory != nil
	horizon := task.Problem.Horizon
	cases, results := make([]model.Case, runs.Len()), make([]*tested, runs.Len())
	taken := make([]int, sample.Folds)
	for _, run := range runs.Complete(horizon) {
		if fold := runs.Fold(run); taken[fold] < backtestRuns/sample.Folds {
			taken[fold]++
			cases[run] = model.Case{Table: sample.Plan(runs.Set, run, horizon), Fold: fold, HeldOut: true}
		}
	}
	replays := min(bandReplays, runs.Len()/2)
	b := &Backtest{Expected: float64(replays-1) / float64(replays+1)}
	var probes []replay.Probe
	for _, k := range score.StatesRead(task.Problem) {
		for i := 1; i <= min(bandSteps, horizon) && domain.States[k].Deviation > 0; i++ {
			b.Bands = append(b.Bands, Band{State: runs.StateNames[k], Step: i * horizon / min(bandSteps, horizon)})
			probes = append(probes, replay.Probe{State: k, Step: b.Bands[len(b.Bands)-1].Step})
		}
	}
	err := task.Ensembles(ctx, cases, s, replays, probes, func(e replay.Ensemble) {
		for i := range e.Runs {
			results[e.First+i] = b.test(e, i, runs, domain, probes)
		}
	})
	if err != nil {
		return nil, err
	}
	b.summarise(results)
	if scores != nil && !task.Model.Traits().Feedback.Detected && b.Runs > 0 {
		for k, c := range task.Problem.Constraints {
			b.Failures = append(b.Failures, Failures{c.Name, binsOf(results, k, scores.Fails[k])})
		}
	}
	return b, nil
}

// test compares the i-th run of an ensemble with its replays. There is a probe for each band.
func (b *Backtest) test(
	e replay.Ensemble, i int, runs sample.Runs, domain *support.Domain, probes []replay.Probe,
) *tested {
	result := &tested{ratings: make([][2]float64, len(e.Fails)/e.Replays/e.Runs)}
	for j, p := range probes {
		summary, truth := domain.States[p.State], runs.State(p.Step, p.State)[e.First+i]
		lo, hi, mean := math.Inf(1), math.Inf(-1), 0.0
		for replay := range e.Replays {
			gap := support.Offset(e.Values[(replay*len(probes)+j)*e.Runs+i], truth, summary.Period) / summary.Deviation
			lo, hi, mean = min(lo, gap), max(hi, gap), mean+gap/float64(e.Replays)
		}
		result.missed = append(result.missed, lo > negligibleError || hi < -negligibleError)
		result.errors = append(result.errors, mean)
	}
	for replay := range e.Replays {
		half := replay % 2
		for k := range result.ratings {
			result.ratings[k][half] += e.Fails[(replay*len(result.ratings)+k)*e.Runs+i] / float64((e.Replays+1-half)/2)
		}
	}
	return result
}

func (b *Backtest) summarise(results []*tested) {
	misses := make([]int, len(b.Bands))
	for _, result := range results {
		if result == nil {
			continue
		}
		b.Runs++
		for j, missed := range result.missed {
			b.Bands[j].Error = math.Hypot(b.Bands[j].Error, result.errors[j])
			if missed {
				misses[j]++
			}
		}
	}
	if b.Runs == 0 {
		b.Bands = nil
	}
	runs := float64(b.Runs)
	for j := range b.Bands {
		band := &b.Bands[j]
		band.Coverage, band.Error = 1-float64(misses[j])/runs, band.Error/math.Sqrt(runs)
		surelyMissed := binomial.Lower(misses[j], b.Runs, 1-chanceOfMisses/float64(len(b.Bands)))
		b.Failed = b.Failed || surelyMissed > toleratedMisses*(1-b.Expected)
	}
}

// binsOf groups the runs by one rating, and sets them against the other. One rating for both would make
// the safest bin look worse than rated, by regression to the mean.
func binsOf(results []*tested, constraint int, failed []float64) (filled []Bin) {
	edges := []float64{0, 0.05, 0.2, 0.5, 1}
	bins := make([]Bin, len(edges)-1)
	for run, result := range results {
		if result == nil {
			continue
		}
		ratings := result.ratings[constraint]
		bin := &bins[min(max(sort.SearchFloat64s(edges, ratings[0])-1, 0), len(bins)-1)]
		bin.Runs++
		bin.Rated += ratings[1]
		bin.Failed += int(failed[run])
	}
	for i, bin := range bins {
		if bin.Runs > 0 {
			filled = append(filled, Bin{edges[i], edges[i+1], bin.Runs, bin.Rated / float64(bin.Runs), bin.Failed})
		}
	}
	return filled
}

// Typical returns the geometric mean of the bands' errors, or NaN if there are none.
func (b *Backtest) Typical() float64 {
	sum := 0.0
	for _, band := range b.Bands {
		sum += math.Log(max(band.Error, negligibleError))
	}
	return math.Exp(sum / float64(len(b.Bands)))
}

// Worst returns the band that the model does least well on: the one with the least
// coverage if any was too narrow, and otherwise the one with the greatest error.
func (b *Backtest) Worst() (worst Band) {
	for i, band := range b.Bands {
		if i == 0 || b.Failed && band.Coverage < worst.Coverage || !b.Failed && band.Error > worst.Error {
			worst = band
		}
	}
	return worst
}
