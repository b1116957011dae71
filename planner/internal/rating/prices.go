package rating

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/lp"
)

const (
	// optimism is the z-score by which a candidate's true cost and risk may be better than they look so far.
	optimism = 2.5
	// caution is the z-score by which they count as worse when risk is priced.
	// Otherwise the luckiest would set the prices.
	caution = 1
)

// prices is a solution of the linear program over expected bounds.
type prices struct {
	lp.Solution
	// bar is the value that a candidate must reach to matter.
	bar      float64
	feasible bool
}

// price mixes candidates with one more that is safe and very dear, so that there are prices even
// while no mixture is safe enough. Those prices then favour the safest candidates.
func (r *race) price(ctx context.Context, ratings []*Rating, limits []float64) (prices, error) {
	const dear, rounding = 1e3, 1e-12
	n := len(ratings)
	program := lp.Problem{Cost: make([]float64, n+1), Rows: make([][]float64, len(limits)), Limits: limits}
	for j, c := range ratings {
		program.Cost[j] = c.Cost
	}
	for k := range limits {
		program.Rows[k] = make([]float64, n+1)
		for j, c := range ratings {
			program.Rows[k][j] = r.expectedBound(c, k, caution)
		}
	}
	lo, hi := slices.Min(program.Cost[:n]), slices.Max(program.Cost[:n])
	spread := cmp.Or(hi-lo, math.Abs(hi), 1)
	program.Cost[n] = hi + dear*max(spread, dear*rounding*math.Abs(hi))
	solution, err := lp.Solve(ctx, program)
	bar := solution.Threshold + rounding*(spread+math.Abs(solution.Threshold))
	return prices{solution, bar, !slices.Contains(solution.Columns, n)}, err
}

// value returns cost + Σ price·bound, with each moved by z standard errors of what further replays may change.
func (r *race) value(c *Rating, p prices, z float64) float64 {
	value := c.Cost
	if n := float64(c.Replays); c.Replays < r.scenarios() {
		const rounding = 1e-13
		if variance := c.tallies[0].CostSquares/n - value*value; variance > rounding*value*value {
			value += z * math.Sqrt(variance/n)
		}
	}
	for k, price := range p.Duals {
		if price > 0 {
			value += price * r.expectedBound(c, k, z)
		}
	}
	return value
}

// guesses is what it takes to foresee a bound quickly.
type guesses struct {
	// usualError is the lower quartile of the finalists' model errors, for each constraint.
	usualError []float64
	// z is the normal quantile of each candidate's share of the confidence, and flawless the bound of one that
	// never fails.
	z, flawless float64
}

func (r *race) updateGuesses() {
	r.z = distuv.UnitNormal.Quantile(1 - (1-r.Confidence)/float64(r.multiplicity))
	r.flawless = Bound(Evidence{Runs: r.Runs, Confidence: r.Confidence, Multiplicity: r.multiplicity})
	errors := make([]float64, len(r.finalists))
	for k := 0; k < len(r.usualError) && len(errors) > 0; k++ {
		for i, c := range r.finalists {
			errors[i] = c.ModelError[k]
		}
		slices.Sort(errors)
		r.usualError[k] = errors[(len(errors)-1)/4]
	}
}

// expectedBound guesses the bound that a candidate would get as a finalist, were its risk z standard errors
// higher than it looks.
func (r *race) expectedBound(c *Rating, constraint int, z float64) float64 {
	if c.Bound != nil {
		return c.Bound[constraint]
	}
	e, replays, runs := r.evidenceFor(c), float64(c.Replays), float64(r.Runs)
	e.Risk, e.ModelError = c.Risk[constraint], r.usualError[constraint]
	unseen := math.Sqrt(max(1-replays/max(runs, float64(r.scenarios())), 0))
	if z < 0 {
		e.ModelError /= 2
		e.Risk = wilson(max(e.Risk-unseen/2/replays, 0), replays, z*unseen) // with a correction for continuity
	} else if c.Replays < r.scenarios() {
		e.Risk = wilson(e.Risk, replays, z*unseen)
	}
	if e.Risk == 0 { // the score bound is slack here, which matters where the runs are only just enough
		return e.with(r.flawless)
	}
	return e.with(wilson(e.Risk, runs, r.z) - e.Risk)
}

// wilson returns the score bound on a probability, z standard errors from an observed share.
func wilson(share, n, z float64) float64 {
	if share == 0 && z <= 0 {
		return 0
	}
	pull := z * z / n
	return max((share+pull/2+z*math.Sqrt(share*(1-share)/n+pull/(4*n)))/(1+pull), 0)
}
