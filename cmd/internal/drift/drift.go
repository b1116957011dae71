// Package drift tests whether two logs come from one system: whether the same
// state and control lead to the same next state. Which states and controls a log
// visits is its controller's doing, and is not held against it.
package drift

import (
	"context"
	"math"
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
	// Undecided means too few runs of the two logs pass through like states and controls.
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
	// leastError is the smallest unit of a model's errors, on changes of unit deviation.
	leastError = 1e-3
	// rankBandwidth is that of the test's kernel, on ranks in [0, 1).
	rankBandwidth = 0.5
)

// Result is the outcome of Compare.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// PValue is 1 when the verdict is Undecided.
	PValue float64 `json:"p_value"`
	// Pairs is the number of matched runs that were tested.
	Pairs int `json:"matched_runs"`
}

// Compare tests two sets of runs with the same states and controls.
//
// A third of each log's runs fit a linear model of the change in state. The others
// are paired, a run from each log, at steps where their states and controls nearly
// agree. Each run then gives one sample, since its steps are not independent: how far
// its errors lean towards the first log's model, and how large they are. Those go to
// the MMD permutation test.
func Compare(ctx context.Context, a, b *trajectory.Set, seed uint64) (Result, error) {
	logs := [2][]run{sample(a, seed, 0), sample(b, seed, 1)}
	if min(len(logs[0]), len(logs[1])) < fewestRuns {
		return Result{Undecided, 1, 0}, nil
	}
	standardise(logs)
	var models [2]*mat.Dense
	var training [2][]run
	for i, runs := range logs {
		cut := len(runs) / trainingOneIn
		training[i], logs[i] = runs[:cut], runs[cut:]
		models[i] = fit(training[i])
	}
	pairs, err := match(ctx, logs)
	if err != nil || len(pairs) < fewestPairs {
		return Result{Undecided, 1, len(pairs)}, err
	}
	scale := errorScale(models, training)
	x, y := mat.NewDense(len(pairs), 2, nil), mat.NewDense(len(pairs), 2, nil)
	for i, pair := range pairs {
		x.SetRow(i, summarise(pair[0], models, scale))
		y.SetRow(i, summarise(pair[1], models, scale))
	}
	toRanks(x, y)
	test, err := embed.TwoSampleTest(ctx, embed.Gaussian{Sigma: rankBandwidth}, x, y, embed.TestOptions{Seed: seed})
	result := Result{NoDifference, test.PValue, len(pairs)}
	if test.PValue <= Level {
		result.Verdict = Different
	}
	return result, err
}

// fit returns the ridge regression of change on input.
func fit(runs []run) *mat.Dense {
	var inputs, changes []float64
	steps := slices.Concat(runs...)
	for _, s := range steps {
		inputs = append(inputs, s.input...)
		changes = append(changes, s.change...)
	}
	z := mat.NewDense(len(steps), len(steps[0].input), inputs)
	y := mat.NewDense(len(steps), len(steps[0].change), changes)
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

func predict(model *mat.Dense, s step) []float64 {
	var change mat.VecDense
	change.MulVec(model.T(), mat.NewVecDense(len(s.input), s.input))
	return change.RawVector().Data
}

// errorScale is each state's root-mean-square error, with each log under its own model.
func errorScale(models [2]*mat.Dense, logs [2][]run) []float64 {
	scale, n := make([]float64, len(logs[0][0][0].change)), 0.0
	for i, runs := range logs {
		for _, s := range slices.Concat(runs...) {
			for k, predicted := range predict(models[i], s) {
				scale[k] += (s.change[k] - predicted) * (s.change[k] - predicted)
			}
			n++
		}
	}
	for k := range scale {
		scale[k] = max(math.Sqrt(scale[k]/n), leastError)
	}
	return scale
}

// summarise returns a run's log-likelihood ratio between the two models, and its squared error about their mean.
func summarise(steps run, models [2]*mat.Dense, scale []float64) []float64 {
	var lean, size float64
	for _, s := range steps {
		first, second := predict(models[0], s), predict(models[1], s)
		for k, change := range s.change {
			residual := (change - (first[k]+second[k])/2) / scale[k]
			lean += residual * (first[k] - second[k]) / scale[k]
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
