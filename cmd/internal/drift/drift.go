// Package drift tests whether two logs come from one system: whether the same
// state and control lead to the same next state. Which states and controls a log
// visits is its controller's doing, and is not held against it.
package drift

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/trajectory"
)

// Level is the p-value at or under which systems are called different.
const Level = 0.01

// Verdict is the answer of a comparison.
type Verdict string

// The verdicts.
const (
	Different    Verdict = "different"
	NoDifference Verdict = "no difference found"
	// Undecided means that the two logs share too few states and controls, or that a hidden parameter
	// could explain their difference.
	Undecided Verdict = "undecided"
)

const (
	// fewestPairs is the least number of matched runs that is tested.
	fewestPairs = 8
	// One run in trainingOneIn fits the models. fewestRuns then leaves fewestPairs.
	trainingOneIn = 3
	fewestRuns    = fewestPairs * trainingOneIn / (trainingOneIn - 1)
	// ridge is per step, on inputs of unit deviation.
	ridge = 1e-6
	// rankBandwidth is that of the test's kernel, on ranks in [0, 1).
	rankBandwidth = 0.5
)

// Result is the outcome of Compare.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// PValue is 1 when there were too few pairs to test.
	PValue float64 `json:"p_value"`
	// Pairs is the number of matched runs that were tested.
	Pairs int `json:"matched_runs"`
}

// Compare tests two sets of runs with the same states and controls.
//
// Each step's change is first adjusted to its error under a model of both logs. A third
// of each log's runs then fit a linear model of those errors. The others are paired, a
// run from each log, at steps where their states and controls nearly agree. Each run
// gives one sample, since its steps are not independent: how far its errors lean towards
// the first log's model, and how large they are. Those go to the MMD permutation test.
func Compare(ctx context.Context, a, b *trajectory.Set, seed uint64) (Result, error) {
	logs := [2][]run{sample(a, seed, 0), sample(b, seed, 1)}
	if min(len(logs[0]), len(logs[1])) < fewestRuns {
		return Result{Undecided, 1, 0}, nil
	}
	standardise(logs)
	separation, err := adjust(ctx, logs, seed)
	if err != nil {
		return Result{}, err
	}
	var models [2]*mat.Dense
	for i, runs := range logs {
		cut := len(runs) / trainingOneIn
		models[i], logs[i] = fit(runs[:cut]), runs[cut:]
	}
	pairs, err := match(ctx, logs)
	if err != nil || len(pairs) < fewestPairs {
		return Result{Undecided, 1, len(pairs)}, err
	}
	x, y := mat.NewDense(len(pairs), 2, nil), mat.NewDense(len(pairs), 2, nil)
	for i, pair := range pairs {
		x.SetRow(i, summarise(pair[0], models))
		y.SetRow(i, summarise(pair[1], models))
	}
	toRanks(x, y)
	test, err := embed.TwoSampleTest(ctx, embed.Gaussian{Sigma: rankBandwidth}, x, y, embed.TestOptions{Seed: seed})
	switch {
	case err != nil || test.PValue > Level:
		return Result{NoDifference, test.PValue, len(pairs)}, err
	case separation > apart && !exceedsLasting(pairs, logs):
		return Result{Undecided, test.PValue, len(pairs)}, nil
	}
	return Result{Different, test.PValue, len(pairs)}, nil
}

// fit returns the ridge regression of change on input.
func fit(runs []run) *mat.Dense {
	steps := slices.Concat(runs...)
	z, y := tabulate(steps)
	var gram mat.SymDense
	gram.SymOuterK(1, z.T())
	for k := range gram.SymmetricDim() {
		gram.SetSym(k, k, gram.At(k, k)+ridge*float64(len(steps)))
	}
	var moments, weights mat.Dense
	moments.Mul(z.T(), y)
	_ = weights.Solve(&gram, &moments) // any model gives a valid test, so poor conditioning is harmless
	return &weights
}

func predict(model *mat.Dense, s *step) []float64 {
	var change mat.VecDense
	change.MulVec(model.T(), mat.NewVecDense(len(s.input), s.input))
	return change.RawVector().Data
}

// summarise returns a run's log-likelihood ratio between the two models, and its squared error about their mean.
func summarise(steps run, models [2]*mat.Dense) []float64 {
	var lean, size float64
	for _, s := range steps {
		first, second := predict(models[0], s), predict(models[1], s)
		for k, change := range s.change {
			residual := change - (first[k]+second[k])/2
			lean += residual * (first[k] - second[k])
			size += residual * residual
		}
	}
	return []float64{lean / float64(len(steps)), size / float64(len(steps))}
}

// toRanks replaces each column by its pooled ranks in [0, 1), so that no outlier sets the scale.
func toRanks(x, y *mat.Dense) {
	n, columns := x.Dims()
	for k := range columns {
		sorted := append(mat.Col(nil, k, x), mat.Col(nil, k, y)...)
		slices.Sort(sorted)
		for _, m := range []*mat.Dense{x, y} {
			for i := range n {
				rank, _ := slices.BinarySearch(sorted, m.At(i, k))
				m.Set(i, k, float64(rank)/float64(2*n))
			}
		}
	}
}
