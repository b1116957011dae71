package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/simd"
	"example.com/planner/planner/internal/sample"
)

// Answer is the plainest tie found between the noise in a state and a later control.
type Answer struct {
	State, Control int
	// Correlation measures the tie, and Z how far it is beyond chance, in standard errors.
	Correlation, Z float64
	// Significant says that it is more than chance or misfit would give. Suspected says
	// only that chance alone would seldom give it.
	Significant, Suspected bool
}

// Feedback tests whether the controls answered the noise. In an open-loop log, the innovations up to
// step t are independent of every control. Under brisk feedback the last two predict what is new in the
// control at t+1. Under gentle feedback, only their running sum predicts how far the control has moved.
func (m *Model) Feedback(ctx context.Context, runs sample.Runs) (Answer, error) {
	if runs.Steps < 2 {
		return Answer{}, nil
	}
	n := min(runs.Len(), max(noiseSteps/runs.Steps, 8*firstRuns))
	states, controls := len(m.Outputs), len(runs.ControlNames)
	innovations, err := m.innovations(ctx, runs, n)
	if err != nil {
		return Answer{}, err
	}
	const tests, leastCorrelation = 3, 0.19
	beyond := func(chance float64) float64 {
		return distuv.UnitNormal.Quantile(1 - chance/2/float64(tests*states*controls))
	}
	threshold := beyond(2e-4)
	var plainest Answer
	for c := range controls {
		// weights[test][t] is what the innovations of step t are multiplied by.
		var weights [tests][][]float64
		for test := range weights {
			weights[test] = slices.Collect(slices.Chunk(make([]float64, runs.Steps*n), n))
		}
		for t := runs.Steps - 1; t > 0; t-- {
			news := controlNews(runs, c, t, n, t-2, t-1)
			weights[0][t-1], weights[1][max(t-2, 0)] = news, news
			simd.Add(weights[2][t-1], weights[2][t], controlNews(runs, c, t, n, 0, min(1, t-1)))
		}
		for _, weight := range weights {
			for k := range states {
				a := tie(weight, func(t int) []float64 { return innovations[(t*states+k)*n:][:n] })
				a.State, a.Control, a.Significant = k, c, a.Z > threshold && math.Abs(a.Correlation) > leastCorrelation
				if a.Significant && !plainest.Significant || a.Significant == plainest.Significant && a.Z > plainest.Z {
					plainest = a
				}
			}
		}
	}
	plainest.Suspected = plainest.Z > beyond(0.05)
	return plainest, nil
}

// tie tests whether Σ weight·innovation has mean 0, with each run as one sample.
func tie(weights [][]float64, innovation func(t int) []float64) Answer {
	byRun, power := make([]float64, len(weights[0])), 0.0
	for t, weight := range weights {
		simd.FMA(byRun, weight, innovation(t), byRun)
		power += sumSquares(weight)
	}
	total, n := sum(byRun), float64(len(byRun))
	// Innovations have unit variance, except where they are only misfit, which is smaller and must not count.
	variance := max(sumSquares(byRun)-total*total/n, power, 1)
	return Answer{Z: math.Abs(total) / math.Sqrt(variance), Correlation: total / math.Sqrt(variance*n+total*total)}
}

// controlNews returns, over the first n runs, the part of a control at step t that its values
// at some earlier steps do not predict, with unit variance. It is 0 where there is none.
func controlNews(runs sample.Runs, control, t, n int, earlier ...int) []float64 {
	var basis [][]float64
	var news []float64
	for _, step := range slices.Concat([]int{0}, earlier, []int{t}) { // the first stands for the constant
		news = make([]float64, n)
		for i := range news {
			switch {
			case runs.Length(i) <= t:
			case len(basis) == 0:
				news[i] = 1
			default:
				news[i] = runs.Control(max(step, 0), control)[i]
			}
		}
		before := sumSquares(news)
		for _, b := range basis {
			simd.Axpy(news, -simd.Dot(news, b)/float64(n), b)
		}
		scale := 0.0
		if left := sumSquares(news); left > 1e-12*before {
			scale = math.Sqrt(float64(n) / left)
		}
		simd.Scale(news, news, scale)
		basis = append(basis, news)
	}
	return news
}
