package planner

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/lp"
	"example.com/planner/planner/internal/replay"
)

// prices is a solution of the linear program over expected bounds.
type prices struct {
	lp.Solution
	// bar is the value that a candidate must reach to matter.
	bar      float64
	feasible bool
}

// solve mixes candidates with one more that is safe and very dear, so that there are prices even
// while no mixture is safe enough. Those prices then favour the safest candidates.
func (r *race) solve(ctx context.Context, candidates []*candidate, limits []float64) (prices, error) {
	n := len(candidates)
	program := lp.Problem{Cost: make([]float64, n+1), Rows: make([][]float64, len(limits)), Limits: limits}
	for k := range limits {
		program.Rows[k] = make([]float64, n+1)
	}
	for j, c := range candidates {
		program.Cost[j] = c.cost()
		for k := range limits {
			program.Rows[k][j] = r.expectedBound(c, k, 0)
		}
	}
	lo, hi := slices.Min(program.Cost[:n]), slices.Max(program.Cost[:n])
	spread := cmp.Or(hi-lo, math.Abs(hi), 1)
	program.Cost[n] = hi + 1e3*max(spread, 1e-9*math.Abs(hi))
	solution, err := lp.Solve(ctx, program)
	return prices{solution, solution.Threshold + 1e-12*(spread+math.Abs(solution.Threshold)), !slices.Contains(solution.Columns, n)}, err
}

// value returns cost + Σ price·bound, with each moved by z standard errors of what further replays may change.
func (r *race) value(c *candidate, p prices, z float64) float64 {
	value := c.cost()
	if n := float64(c.tally.Runs); c.tally.Runs < r.bank.Runs {
		if variance := c.tally.CostSquares/n - value*value; variance > 1e-13*value*value {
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

// expectedBound guesses the bound that a candidate would get as a finalist.
func (r *race) expectedBound(c *candidate, constraint int, z float64) float64 {
	if c.bound != nil {
		return c.bound[constraint]
	}
	if c.tally.Runs == firstReplays { // most of the field, and one of few counts
		return r.firstBounds[constraint][int(c.tally.Fails[constraint])][btoi(z != 0)]
	}
	return r.guess(c.risk(constraint), c.tally.Runs, constraint, z)
}

func (r *race) guess(risk float64, replays, constraint int, z float64) float64 {
	n, all := float64(replays), float64(r.fit.Census.Distinct)
	if z != 0 {
		risk = wilson(risk, n, z*math.Sqrt(max(1-n/all, 0)))
	}
	sampling, shape := wilson(risk, all, r.z)-risk, r.shape*min(risk, 1-risk)
	if risk == 0 && all < 200 { // so few runs leave no room for the score bound's slack
		sampling = replay.Upper(0, int(all), r.options.Confidence, r.rivals, 0)
	}
	fit := r.usualError[constraint] / float64(1+btoi(z != 0))
	return min(risk+math.Sqrt(sampling*sampling+shape*shape+fit*fit), 1)
}

// tabulate sets firstBounds.
func (r *race) tabulate() {
	r.firstBounds = make([][firstReplays + 1][2]float64, len(r.usualError))
	for k := range r.firstBounds {
		for fails := range firstReplays + 1 {
			risk := float64(fails) / firstReplays
			r.firstBounds[k][fails] = [2]float64{r.guess(risk, firstReplays, k, 0), r.guess(risk, firstReplays, k, -doubt)}
		}
	}
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// wilson returns the score bound on a probability, z standard errors from an observed share.
func wilson(share, n, z float64) float64 {
	pull := z * z / n
	return max((share+pull/2+z*math.Sqrt(share*(1-share)/n+pull/(4*n)))/(1+pull), 0)
}
