package replay

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/binomial"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/sample"
)

// Upper bounds a risk from failures among runs. rivals is the number of candidates whose
// luck could have won them the place; the confidence is shared among them. modelError is
// from ModelError. The two errors are close to independent, so they add in quadrature.
func Upper(failures float64, runs int, confidence float64, rivals int, modelError float64) float64 {
	risk := failures / float64(runs)
	sampling := binomial.UpperReal(failures, float64(runs), 1-(1-confidence)/float64(rivals)) - risk
	return min(risk+math.Hypot(sampling, modelError), 1)
}

// ModelError returns, for each case and constraint, how much higher the risk may be at the given
// confidence because the fit is uncertain. It replays the case with the fit moved each way along
// each draw of its error, by Student's quantile, and takes the root mean square of the rises.
func (s *Scan) ModelError(ctx context.Context, cases []Case, bank *Bank, confidence float64) ([][]float64, error) {
	const failuresAtDelta, fewest = 25, 512
	n := fewest
	for _, c := range s.Problem.Constraints {
		n = max(n, int(min(failuresAtDelta/c.Delta, 1e9)))
	}
	n = min(n, bank.Runs)
	z := distuv.StudentsT{Sigma: 1, Nu: sample.Folds - 1}.Quantile(confidence)
	const versions = 1 + 2*sample.Folds
	moved := make([]Case, 0, versions*len(cases))
	for _, c := range cases {
		moved = append(moved, c)
		for c.Fold = range sample.Folds {
			for _, c.Error = range []float64{z, -z} {
				moved = append(moved, c)
			}
		}
	}
	tallies, err := s.Tally(ctx, moved, bank, 0, n)
	errors := make([][]float64, len(cases))
	for i := range errors {
		own := tallies[i*versions:]
		for c, fitted := range own[0].Fails {
			squares := 0.0
			for f := range sample.Folds {
				rise := max(own[1+2*f].Fails[c]-fitted, own[2+2*f].Fails[c]-fitted, 0) / float64(n)
				squares += rise * rise
			}
			errors[i] = append(errors[i], math.Sqrt(squares/sample.Folds))
		}
	}
	return errors, err
}

// Excess returns, for each case and constraint, by how much the risk is higher under another scan and
// its bank, over the first n records of each.
func (s *Scan) Excess(ctx context.Context, cases []Case, bank *Bank, other *Scan, otherBank *Bank, n int) ([][]float64, error) {
	first, err := s.Tally(ctx, cases, bank, 0, n)
	if err != nil {
		return nil, err
	}
	second, err := other.Tally(ctx, cases, otherBank, 0, n)
	if err != nil {
		return nil, err
	}
	excess := make([][]float64, len(cases))
	for i := range excess {
		for c, fails := range second[i].Fails {
			excess[i] = append(excess[i], (fails-first[i].Fails[c])/float64(n))
		}
	}
	return excess, nil
}

// WiderError is ModelError by the scan of a model with spare terms. Those about double the error of any
// case, even when the model is right, so only half of it counts, with any excess risk. Where the search
// for terms is unfinished, those that it missed may be as large as this error, and more counts.
func (s *Scan) WiderError(ctx context.Context, cases []Case, bank *Bank, wider *Scan, confidence float64, unfinished bool) ([][]float64, error) {
	const mostReplays = 2048
	share := 0.5
	if unfinished {
		share = 1.5
	}
	errors, err := wider.ModelError(ctx, cases, bank, confidence)
	if err != nil {
		return nil, err
	}
	excess, err := s.Excess(ctx, cases, bank, wider, bank, min(bank.Runs, mostReplays))
	for i := range excess {
		for c, excess := range excess[i] {
			errors[i][c] = share*errors[i][c] + max(excess, 0)
		}
	}
	return errors, err
}

// Reconcile takes in a second opinion's Excess. The risk is the higher of the two, and their disagreement counts as model error.
func Reconcile(risk, modelError, excess float64) (newRisk, newError float64) {
	return min(risk+max(excess, 0), 1), math.Hypot(modelError, max(excess, -excess/2))
}

// LocalUpper checks a risk against the runs that are most like the plan, whose replays lean least on
// the model. fails holds 0 or 1 for each run, and nearest lists the runs from the nearest on. It returns
// the bound from a neighbourhood that fails significantly more often than the rest, and otherwise 0.
// If wary, the nearest quarter's bound is returned in any case.
func LocalUpper(fails []float64, nearest []int, confidence float64, wary bool) float64 {
	const fewest, fewestWary = 20, 200
	n := len(nearest)
	risk := simd.Sum(fails) / float64(n)
	among := func(size int) (failures int) {
		for _, run := range nearest[:size] {
			failures += int(fails[run])
		}
		return failures
	}
	bound := 0.0
	if wary {
		size := min(max(n/4, fewestWary), n)
		bound = binomial.Upper(among(size), size, confidence)
	}
	for size := n / 4; size >= fewest && size >= n/64; size /= 4 {
		if failures := among(size); float64(failures) > risk*float64(size) && binomial.Lower(failures, size, 0.98) > risk {
			bound = max(bound, binomial.Upper(failures, size, confidence))
		}
	}
	return bound
}
