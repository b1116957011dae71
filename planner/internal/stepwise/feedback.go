package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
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
	const leastCorrelation = 0.19
	beyond := func(chance float64) float64 {
		return distuv.UnitNormal.Quantile(1 - chance/2/float64(tests*states*controls))
	}
	threshold := beyond(2e-4)
	var plainest Answer
	for c := range controls {
		weights := feedbackWeights(runs, c, n)
		answers := make([]Answer, tests*states)
		par.Split(len(answers), n*runs.Steps, func(i int) {
			answers[i] = tie(weights[i/states], func(t int) []float64 { return innovations[(t*states+i%states)*n:][:n] })
		})
		for i, a := range answers {
			a.State, a.Control, a.Significant = i%states, c, a.Z > threshold && math.Abs(a.Correlation) > leastCorrelation
			if a.Significant && !plainest.Significant || a.Significant == plainest.Significant && a.Z > plainest.Z {
				plainest = a
			}
		}
	}
	plainest.Suspected = plainest.Z > beyond(0.05)
	return plainest, nil
}

// tests counts the ways in which Feedback weighs the innovations.
const tests = 3

// feedbackWeights returns what each test multiplies the innovations of each step but the last by, over the first n runs.
func feedbackWeights(runs sample.Runs, control, n int) (weights [tests][][]float64) {
	steps := runs.Steps - 1
	recent, moved := make([][]float64, steps+1), make([][]float64, steps)
	recent[steps] = make([]float64, n)
	par.Split(steps, 16*n, func(t int) {
		recent[t], moved[t] = controlNews(runs, control, t+1, n, t-1, t), controlNews(runs, control, t+1, n, 0, min(1, t))
	})
	for t := steps - 2; t >= 0; t-- {
		simd.Add(moved[t], moved[t], moved[t+1])
	}
	return [tests][][]float64{recent[:steps], recent[1:], moved}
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
		if news = slices.Clone(runs.Control(max(step, 0), control)[:n]); len(basis) == 0 {
			simd.Fill(news, 1)
		}
		for i, length := range runs.Lengths[:min(n, len(runs.Lengths))] {
			if length <= t {
				news[i] = 0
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
