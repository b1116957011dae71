package drift

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
)

const (
	// leastError is the smallest unit of errors, on changes of unit deviation.
	leastError = 1e-3
	// tuningSteps is how many steps choose a regression's bandwidth.
	tuningSteps = 1500
)

// adjust takes out of each step what its state and control predict in both logs together, so that a match need not be
// exact (Abadie and Imbens, 2011). A change becomes its error, in units of the usual error there. It also sets each
// step's propensity, and returns the separation: how much of a step's log its input tells, as an R².
func adjust(ctx context.Context, logs [2][]run, seed uint64) (separation float64, err error) {
	first := slices.Concat(logs[0]...)
	steps := slices.Concat(first, slices.Concat(logs[1]...))
	inputs, changes := tabulate(steps)
	residuals := func(y *mat.Dense) (*mat.Dense, error) {
		model, err := embed.FitRidge(ctx, inputs, y, embed.RidgeOptions{Seed: seed, TuningSamples: tuningSteps})
		if err != nil {
			return nil, err
		}
		left, _, err := model.LeaveOneOut(ctx, inputs, y)
		return left, err
	}
	errors, err := residuals(changes)
	if err != nil {
		return 0, err
	}
	var logSizes mat.Dense
	logSizes.Apply(func(_, _ int, v float64) float64 { return math.Log(math.Abs(v) + leastError) }, errors)
	excess, err := residuals(&logSizes)
	if err != nil {
		return 0, err
	}
	isFirst := mat.NewDense(len(steps), 1, nil)
	for i := range first {
		isFirst.Set(i, 0, 1)
	}
	surprise, err := residuals(isFirst)
	if err != nil {
		return 0, err
	}
	var unexplained float64
	for i, s := range steps {
		for k := range s.change {
			s.change[k] = errors.At(i, k) / math.Exp(logSizes.At(i, k)-excess.At(i, k))
		}
		s.propensity = isFirst.At(i, 0) - surprise.At(i, 0)
		unexplained += surprise.At(i, 0) * surprise.At(i, 0)
	}
	share := float64(len(first)) / float64(len(steps))
	return 1 - unexplained/(float64(len(steps))*share*(1-share)), nil
}

// tabulate returns the inputs and the changes of some steps, a row for each.
func tabulate(steps run) (inputs, changes *mat.Dense) {
	inputs = mat.NewDense(len(steps), len(steps[0].input), nil)
	changes = mat.NewDense(len(steps), len(steps[0].change), nil)
	for i, s := range steps {
		inputs.SetRow(i, s.input)
		changes.SetRow(i, s.change)
	}
	return inputs, changes
}
