package refine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/lp"
	"example.com/planner/planner/internal/replay"
)

// tolerance is the strain that a plan may keep, since each new neighbourhood is a little different.
const tolerance = 0.05

// column is a plan, as the search rates it.
type column struct {
	plan []float64
	cost float64
	// For each constraint: the risk, and the bound that the plan is expected to get from the evidence.
	risk, bound []float64
	// strain is 0 for a plan whose path stays near the data.
	strain float64
	// beyond says that the path leaves the data, even if it is within reach.
	beyond bool
	tether tether
}

// roughColumn takes a plan's risks for its bounds.
func roughColumn(plan []float64, t replay.Tally) *column {
	risk := make([]float64, len(t.Fails))
	simd.Scale(risk, t.Fails, 1/float64(t.Runs))
	return &column{plan: plan, cost: t.Cost / float64(t.Runs), risk: risk, bound: slices.Clone(risk)}
}

func (s *Search) cases(plans [][]float64) []replay.Case {
	cases := make([]replay.Case, len(plans))
	for i, plan := range plans {
		cases[i] = replay.Case{Start: s.start, Plan: plan}
	}
	return cases
}

// calmPaths returns each plan's path without any luck, good or bad.
func (s *Search) calmPaths(ctx context.Context, cases []replay.Case) ([]replay.Forecast, error) {
	return s.Scan.Forecasts(ctx, cases, s.calm, 1, count(s.Scan.Problem.Horizon+1), s.Domain.Periods())
}

// rate replays plans with the whole pool.
func (s *Search) rate(ctx context.Context, plans ...[]float64) ([]*column, error) {
	cases := s.cases(plans)
	tallies, err := s.Scan.Tally(ctx, cases, s.pool, 0, s.pool.Runs)
	if err != nil {
		return nil, err
	}
	modelErrors, err := s.Scan.ModelError(ctx, cases, s.pool, s.Confidence)
	if err != nil {
		return nil, err
	}
	paths, err := s.calmPaths(ctx, cases)
	if err != nil {
		return nil, err
	}
	columns := make([]*column, len(plans))
	return columns, par.Each(ctx, len(plans), func(_, i int) error {
		c := roughColumn(plans[i], tallies[i])
		s.locate(c, paths[i].Mean, s.cloud.tie(paths[i].Mean, c.plan))
		for k, risk := range c.risk {
			failures := (s.Lost + (1-s.Lost)*risk) * float64(s.Evidence)
			c.bound[k] = replay.Upper(failures, s.Evidence, s.Confidence, expectedRivals, s.doubt()*modelErrors[i][k])
		}
		columns[i] = c
		return nil
	})
}

// locate records where a column's path lies in the data.
func (s *Search) locate(c *column, path []float64, t tether) {
	c.tether, c.strain, c.beyond = t, max(t.strain(path, c.plan, s.Reach)-tolerance, 0), t.strain(path, c.plan, 1) > tolerance
}

// doubt is the size of the error of a fit to the evidence, over that of the search's own fit.
func (s *Search) doubt() float64 { return math.Sqrt(float64(s.Runs.Len()) / float64(s.Evidence)) }

func (c *column) defined() bool { return finite(c.cost + c.strain) }

// mix solves the linear program over the columns that stay near the data, with each delta times a
// factor. One more column, safe and very dear, gives prices while no mixture is safe enough.
func (s *Search) mix(ctx context.Context, columns []*column, factor float64) (entries []*column, duals []float64, err error) {
	columns = slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c.strain > 0 })
	program, dearest := lp.Problem{Cost: make([]float64, len(columns)+1)}, 0.0
	for j, c := range columns {
		program.Cost[j] = (c.cost - columns[0].cost) / s.spread
		dearest = max(dearest, program.Cost[j])
	}
	program.Cost[len(columns)] = dearest + 1e3
	for k, constraint := range s.Scan.Problem.Constraints {
		row := make([]float64, len(columns)+1)
		for j, c := range columns {
			row[j] = c.bound[k]
		}
		program.Rows, program.Limits = append(program.Rows, row), append(program.Limits, factor*constraint.Delta)
	}
	solution, err := lp.Solve(ctx, program)
	for _, j := range solution.Columns {
		if j < len(columns) {
			entries = append(entries, columns[j])
		}
	}
	return entries, solution.Duals, err
}

// value is what the search lowers: the reduced cost, in units of the costs' spread, up to a constant. Past
// delta a wall is added, since at the prices alone a search would slide off to plans that always fail.
func (s *Search) value(cost float64, risks []float64, strain float64) float64 {
	value, stakes := cost/s.spread, 1.0
	for k, risk := range risks {
		delta := s.Scan.Problem.Constraints[k].Delta
		wall := 1 + s.prices[k]*delta
		value += s.prices[k]*risk + wall*max(risk/delta-1, 0)
		stakes += wall
	}
	return value + stakes*strain
}

func (s *Search) compare(a, b *column) int {
	return cmp.Compare(s.value(a.cost, a.bound, a.strain), s.value(b.cost, b.bound, b.strain))
}

// admit adds columns to the program, and takes the prices from its duals.
func (s *Search) admit(ctx context.Context, columns []*column) (err error) {
	for _, c := range columns {
		if c.defined() {
			s.columns = append(s.columns, c)
		}
	}
	_, s.prices, err = s.mix(ctx, s.columns, 1)
	return err
}
