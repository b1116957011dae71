package rating

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
)

// Judge rates candidates for one task. It is not safe for concurrent use.
type Judge struct {
	Task *replay.Task
	// Rival, if set, is the task on a model with spare terms.
	Rival *replay.Task
	// Readings are the scenarios as logged, and then any other ways in which the log may be read.
	// A bound holds under each.
	Readings []*model.Scenarios
	// Runs is the number of independent runs that the log is worth, and Steps the number of its distinct steps.
	Runs, Steps int
	Confidence  float64
	// Repeats is how often the log holds each of its steps. Folds that share steps agree more than they should.
	Repeats float64
	// Rest, if set, tallies finalists over a whole log of which the one reading is only a sample.
	Rest func(ctx context.Context, finalists []*Rating) ([]replay.Tally, error)

	scans map[scanKey]*replay.Scan
	// doubted and doubtedRival are the tasks for the fit's errors.
	doubted, doubtedRival *replay.Task
}

type scanKey struct {
	task *replay.Task
	law  *replay.Law
}

// Scan returns the scan of a law on the model.
func (j *Judge) Scan(l *replay.Law) *replay.Scan { return j.scanOf(j.Task, l) }

func (j *Judge) scanOf(task *replay.Task, l *replay.Law) *replay.Scan {
	if j.scans == nil {
		j.scans = map[scanKey]*replay.Scan{}
	}
	key := scanKey{task, l}
	if j.scans[key] == nil {
		j.scans[key] = task.NewScan(l)
	}
	return j.scans[key]
}

func (j *Judge) scenarios() int { return j.Readings[0].Count }

// Evidence returns what the bound of a candidate would rest on, apart from its own risk and model error.
func (j *Judge) Evidence(searched bool) Evidence {
	return Evidence{
		Runs: min(j.Runs, j.scenarios()), Confidence: j.Confidence, Multiplicity: 1,
		Shape: Shape(j.Task.Model.Traits(), j.Steps, searched), Searched: searched,
	}
}

// Rate bounds every candidate that can be rated, however dear or risky, each as if it were the only one.
func (j *Judge) Rate(ctx context.Context, candidates []Candidate) ([]*Rating, error) {
	return j.rateAll(ctx, candidates, 1)
}

func (j *Judge) rateAll(ctx context.Context, candidates []Candidate, multiplicity int) ([]*Rating, error) {
	r := j.newRace(candidates)
	r.multiplicity = multiplicity
	if err := j.replay(ctx, r.all, 0, j.scenarios()); err != nil {
		return nil, err
	}
	return r.all, r.finish(ctx, standing(r.all), Deltas(j.Task.Problem))
}

// replay adds the scenarios lo..hi−1 of each reading to the tallies, which start afresh if lo is 0.
func (j *Judge) replay(ctx context.Context, ratings []*Rating, lo, hi int) error {
	count := func(scan *replay.Scan, cases []model.Case, in *model.Scenarios) ([]replay.Tally, error) {
		return scan.Tally(ctx, cases, in, lo, hi)
	}
	return j.tally(ratings, lo == 0, count)
}

type tallier func(scan *replay.Scan, cases []model.Case, in *model.Scenarios) ([]replay.Tally, error)

func (j *Judge) tally(ratings []*Rating, afresh bool, count tallier) error {
	for _, group := range byLaw(ratings) {
		for reading, scenarios := range j.Readings {
			tallies, err := count(j.Scan(group[0].Law), casesOf(group), scenarios)
			if err != nil {
				return err
			}
			for i, r := range group {
				if afresh {
					r.tallies[reading] = replay.Tally{}
				}
				r.tallies[reading].Add(tallies[i])
			}
		}
	}
	for _, r := range ratings {
		r.summarise()
	}
	return nil
}

// measureErrors sets the model errors of some candidates, from so many replays under each version of the fit.
func (j *Judge) measureErrors(ctx context.Context, ratings []*Rating, replays int) error {
	for _, group := range byLaw(ratings) {
		for _, r := range group {
			r.modelErrors, r.ModelError = nil, make([]float64, len(r.Risk))
		}
		for _, scenarios := range j.Readings {
			errors, err := j.errorsOf(ctx, group, scenarios, replays)
			if err != nil {
				return err
			}
			for i, r := range group {
				r.modelErrors = append(r.modelErrors, errors[i])
				simd.Max(r.ModelError, r.ModelError, errors[i])
			}
		}
	}
	for _, r := range ratings {
		if slices.ContainsFunc(r.ModelError, func(e float64) bool { return e > unknownRisk }) {
			r.SetAside = Unsure
		}
	}
	return nil
}

// uncovered returns a task in which it is no failure to be far from the logged steps. A fit that is moved by its
// error does go where no run went, but that is the error itself, and must not be counted a second time.
func uncovered(t *replay.Task) *replay.Task {
	if t == nil {
		return nil
	}
	task := *t
	task.Region = t.Region.AnyState()
	return &task
}

// errorsOf returns the model error of each candidate and constraint: the model's own, or the rival's if that
// is greater.
func (j *Judge) errorsOf(ctx context.Context, group []*Rating, in *model.Scenarios, replays int) ([][]float64, error) {
	if j.doubted == nil {
		j.doubted, j.doubtedRival = uncovered(j.Task), uncovered(j.Rival)
	}
	risks, errors, err := j.sensitivity(ctx, j.scanOf(j.doubted, group[0].Law), casesOf(group), in, replays)
	if err != nil || j.Rival == nil {
		return errors, err
	}
	rivalRisks, rivalErrors, err := j.sensitivity(ctx, j.scanOf(j.doubtedRival, group[0].Law), casesOf(group), in, replays)
	if err != nil {
		return nil, err
	}
	share := rivalShare
	if j.Task.Model.Traits().Unfinished {
		share = unfinishedShare
	}
	for i := range errors {
		for k := range errors[i] {
			errors[i][k] = max(errors[i][k], share*rivalErrors[i][k]+max(rivalRisks[i][k]-risks[i][k], 0))
		}
	}
	return errors, nil
}

// sensitivity returns each case's risks, and how much higher they may be because the fit is unsure. It moves the fit
// each way along each draw of its error, by Student's quantile, and takes the root mean square of the rises.
func (j *Judge) sensitivity(
	ctx context.Context, scan *replay.Scan, cases []model.Case, in *model.Scenarios, replays int,
) (risks, errors [][]float64, err error) {
	size := distuv.StudentsT{Sigma: 1, Nu: sample.Folds - 1}.Quantile(j.Confidence) * math.Sqrt(j.Repeats)
	const versions = 1 + 2*sample.Folds
	moved := make([]model.Case, 0, versions*len(cases))
	for _, c := range cases {
		moved = append(moved, c)
		for fold := range sample.Folds {
			moved = append(moved, model.Case{Table: c.Table, Fold: fold, Error: size})
			moved = append(moved, model.Case{Table: c.Table, Fold: fold, Error: -size})
		}
	}
	tallies, err := scan.Tally(ctx, moved, in, 0, replays)
	for own := range slices.Chunk(tallies, versions) {
		risk, rise := make([]float64, len(own[0].Fails)), make([]float64, len(own[0].Fails))
		for k := range risk {
			risk[k] = own[0].Risk(k)
			for pair := range slices.Chunk(own[1:], 2) {
				worse := max(pair[0].Risk(k), pair[1].Risk(k), risk[k])
				rise[k] = math.Hypot(rise[k], (worse-risk[k])/math.Sqrt(sample.Folds))
			}
		}
		risks, errors = append(risks, risk), append(errors, rise)
	}
	return risks, errors, err
}

// Deltas returns the limit on each of a problem's risks.
func Deltas(p *problem.Problem) (limits []float64) {
	for _, c := range p.Constraints {
		limits = append(limits, c.Delta)
	}
	return limits
}
