package planner

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/binomial"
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
			program.Rows[k][j] = r.expectedBound(c, k, caution)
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

// expectedBound guesses the bound that a candidate would get as a finalist, were its risk z standard errors higher than it looks.
func (r *race) expectedBound(c *candidate, constraint int, z float64) float64 {
	if c.bound != nil {
		return c.bound[constraint]
	}
	if c.tally.Runs == firstReplays { // most of the field, and one of few counts
		bounds := &r.firstBounds[constraint][int(c.tally.Fails[constraint])]
		if z >= 0 {
			return bounds.cautious
		}
		return bounds.best
	}
	risk, fit := c.risk(constraint), r.usualError[constraint]
	if z < 0 {
		fit /= 2
	}
	if n := float64(c.tally.Runs); z < 0 || c.tally.Runs < r.bank.Runs {
		risk = wilson(risk, n, z*math.Sqrt(max(1-n/float64(r.fit.Census.Distinct), 0)))
	}
	return r.guess(risk, fit)
}

// guess returns about the bound of a finalist with the given risk and model error.
func (r *race) guess(risk, fit float64) float64 {
	all := float64(r.fit.Census.Distinct)
	sampling, shape := wilson(risk, all, r.z)-risk, r.shape*min(risk, 1-risk)
	if risk == 0 { // the score bound is slack here, which matters where the runs are only just enough
		sampling = replay.Upper(0, int(all), r.options.Confidence, r.rivals, 0)
	}
	return min(risk+math.Sqrt(sampling*sampling+shape*shape+fit*fit), 1)
}

// glanced is expectedBound after firstReplays: with caution, and at best.
type glanced struct{ cautious, best float64 }

// leastRisks holds the exact lower bound on a risk for each count of failures in firstReplays. The score bound is too high for so few.
var leastRisks = sync.OnceValue(func() (risks [firstReplays + 1]float64) {
	for fails := range risks {
		risks[fails] = binomial.Lower(fails, firstReplays, distuv.UnitNormal.CDF(doubt))
	}
	return risks
})

// tabulate sets firstBounds.
func (r *race) tabulate() {
	r.firstBounds = make([][firstReplays + 1]glanced, len(r.usualError))
	for k, fit := range r.usualError {
		for fails, least := range leastRisks() {
			r.firstBounds[k][fails] = glanced{r.guess(wilson(float64(fails)/firstReplays, firstReplays, caution), fit), r.guess(least, fit/2)}
		}
	}
}

// wilson returns the score bound on a probability, z standard errors from an observed share.
func wilson(share, n, z float64) float64 {
	pull := z * z / n
	return max((share+pull/2+z*math.Sqrt(share*(1-share)/n+pull/(4*n)))/(1+pull), 0)
}
