package system

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Tally counts the outcomes of simulated runs. The zero Tally has none.
type Tally struct {
	Trials int
	// Failures counts the runs that failed each constraint, and Failed those that failed any.
	Failures []int
	Failed   int
	// Diverged counts the runs without a finite cost. They fail every constraint, and are left out of the sums.
	Diverged             int
	CostSum, CostSquares float64
}

// Add counts other's runs too.
func (t *Tally) Add(other Tally) {
	t.Trials += other.Trials
	t.Failed += other.Failed
	t.Diverged += other.Diverged
	t.CostSum += other.CostSum
	t.CostSquares += other.CostSquares
	if t.Failures == nil {
		t.Failures = make([]int, len(other.Failures))
	}
	for i, n := range other.Failures {
		t.Failures[i] += n
	}
}

// Cost returns the mean cost, which is NaN if every run diverged.
func (t Tally) Cost() float64 { return t.CostSum / float64(t.Trials-t.Diverged) }

// CostInterval returns the two-sided interval of the mean cost, by the normal approximation.
func (t Tally) CostInterval(confidence float64) [2]float64 {
	n, mean := float64(t.Trials-t.Diverged), t.Cost()
	variance := max(t.CostSquares/n-mean*mean, 0) / max(n-1, 1) // of the mean
	margin := distuv.UnitNormal.Quantile((1+confidence)/2) * math.Sqrt(variance)
	return [2]float64{mean - margin, mean + margin}
}

// Risk returns the share of runs that failed a constraint.
func (t Tally) Risk(constraint int) float64 {
	return float64(t.Failures[constraint]) / float64(t.Trials)
}
