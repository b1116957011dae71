package stepwise

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/simd"
	"example.com/planner/planner/internal/sample"
)

// Answer is the strongest tie found between the noise in a state and a later control.
type Answer struct {
	State, Control int
	Correlation    float64
	// Significant says that the tie is more than chance or misfit would give.
	Significant bool
}

// Feedback tests whether the controls answered the noise. In an open-loop log, the
// innovations at step t are independent of every control. Under feedback they
// predict what is new in the controls at t+1 or t+2.
func (m *Model) Feedback(ctx context.Context, runs sample.Runs) (Answer, error) {
	n := min(runs.Len(), max(noiseSteps/runs.Steps, 4*firstRuns))
	states, controls := len(m.Outputs), len(runs.ControlNames)
	if runs.Steps < 2 {
		return Answer{}, nil
	}
	innovations, err := m.innovations(ctx, runs, n)
	innovation := func(t, k int) []float64 { return innovations[(t*states+k)*n:][:n] }
	const lags = 2
	threshold := distuv.UnitNormal.Quantile(1 - 1e-4/float64(lags*states*controls))
	var strongest Answer
	product := make([]float64, n)
	for c := range controls {
		sums, squares, count := make([]float64, lags*states), make([]float64, lags*states), 0.0
		for t := 1; t < runs.Steps; t++ {
			news := controlNews(runs, c, t, n)
			count += sumSquares(news)
			for j := range min(lags, t) * states {
				simd.Mul(product, news, innovation(t-1-j/states, j%states))
				sums[j], squares[j] = sums[j]+sum(product), squares[j]+sumSquares(product)
			}
		}
		for j, s := range sums {
			// Innovations have unit variance, except where they are only misfit, which is smaller.
			a := Answer{State: j % states, Control: c, Correlation: s / math.Sqrt(max(count, 1)*max(squares[j], count, 1))}
			a.Significant = math.Abs(s) > threshold*math.Sqrt(max(squares[j], count)) && math.Abs(a.Correlation) > 0.04
			if a.Significant && !strongest.Significant || a.Significant == strongest.Significant && math.Abs(a.Correlation) > math.Abs(strongest.Correlation) {
				strongest = a
			}
		}
	}
	return strongest, err
}

// controlNews returns, over the first n runs, the part of a control at step t that its
// last two values do not predict, with unit variance. It is 0 where there is none.
func controlNews(runs sample.Runs, control, t, n int) []float64 {
	var basis [][]float64
	var news []float64
	for lag := min(t, 2) + 1; lag >= 0; lag-- {
		news = make([]float64, n)
		for i := range news {
			switch {
			case runs.Length(i) <= t:
			case len(basis) == 0:
				news[i] = 1
			default:
				news[i] = runs.Control(t-lag, control)[i]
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
