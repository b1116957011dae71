package sampling

import (
	"fmt"
	"math"

	"example.com/planner/internal/engine/simd"
)

// Risk reduces the whole-run costs of one plan, one per rollout, to its score.
type Risk interface {
	// Of may reorder costs, which are finite.
	Of(costs []float64) float64
	// Validate reports a parameter that is out of range.
	Validate() error
}

// Mean is the expected cost.
type Mean struct{}

// Of implements Risk.
func (Mean) Of(costs []float64) float64 { return simd.Sum(costs) / float64(len(costs)) }

// Validate implements Risk.
func (Mean) Validate() error { return nil }

// CVaR is the conditional value at risk: the mean of the worst share 1 - Level of the costs.
type CVaR struct{ Level float64 }

// VaR returns the value at risk, the quantile of costs at Level. It reorders costs.
func (c CVaR) VaR(costs []float64) float64 {
	return smallest(costs, costs, eliteCount(c.Level, len(costs)))
}

// Of returns VaR + Σ(J - VaR)₊ / (N(1 - Level)) (Rockafellar and Uryasev, 2000).
func (c CVaR) Of(costs []float64) float64 {
	tail := float64(len(costs)) * (1 - c.Level)
	if tail <= 1+1e-9 {
		_, worst := simd.MinMax(costs)
		return worst
	}
	quantile, excess := c.VaR(costs), 0.0
	for _, cost := range costs {
		excess += max(cost-quantile, 0)
	}
	return quantile + excess/tail
}

// Validate implements Risk.
func (c CVaR) Validate() error {
	if !(c.Level >= 0 && c.Level < 1) {
		return fmt.Errorf("the CVaR level is %v; give a value from 0 up to, but not including, 1", c.Level)
	}
	return nil
}

// FreeEnergy returns -λ log E[exp(-J/λ)], the least value of E_q[J] + λ KL(q‖p) over distributions q.
func FreeEnergy(costs []float64, temperature float64) float64 {
	best, _ := simd.MinMax(costs)
	total := 0.0
	for _, cost := range costs {
		total += math.Exp((best - cost) / temperature)
	}
	return best - temperature*math.Log(total/float64(len(costs)))
}
