package planner

import (
	"math"

	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// Accuracy is how well one state was predicted.
type Accuracy struct {
	State string `json:"state"`
	// RMSE is the root mean square error, and Coverage the share of the values within their band.
	RMSE     float64 `json:"rmse"`
	Coverage float64 `json:"coverage"`
}

// Accuracy compares the prediction with what happened.
func (p *Prediction) Accuracy() (all []Accuracy) {
	for k, rmse := range p.RMSE(p.Median) {
		coverage := p.average(func(t, run int) float64 {
			median := p.Median.State(t, k)[run]
			happened := median - p.Miss(p.Median, t, k, run)
			slack := rounding * math.Abs(median)
			if p.Low.State(t, k)[run]-slack <= happened && happened <= p.High.State(t, k)[run]+slack {
				return 1
			}
			return 0
		})
		all = append(all, Accuracy{p.Runs.StateNames[k], rmse, coverage})
	}
	return all
}

// rounding is the relative error by which a value on the edge of a band may seem to lie outside it.
const rounding = 1e-12

// RMSE returns each state's error in any prediction of the same runs. It is +Inf where that diverged.
func (p *Prediction) RMSE(predicted *trajectory.Set) (all []float64) {
	for k := range p.Runs.StateNames {
		squares := p.average(func(t, run int) float64 { return math.Pow(p.Miss(predicted, t, k, run), 2) })
		if math.IsNaN(squares) {
			squares = math.Inf(1)
		}
		all = append(all, math.Sqrt(squares))
	}
	return all
}

// Miss returns a predicted state less what happened, the short way round for an angle.
func (p *Prediction) Miss(predicted *trajectory.Set, step, state, run int) float64 {
	return support.Offset(predicted.State(step, state)[run], p.Runs.State(step, state)[run], p.periods[state])
}

// average returns the mean of a value over all the rows that were predicted.
func (p *Prediction) average(value func(step, run int) float64) float64 {
	sum, count := 0.0, 0.0
	for run := range p.Runs.Len() {
		for t := p.Warmup; t <= p.Runs.Length(run); t++ {
			sum += value(t, run)
			count++
		}
	}
	return sum / count
}
