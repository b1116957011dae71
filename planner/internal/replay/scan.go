package replay

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Law turns the state, and the case's plan at this step, into the controls. nil applies the plan as it is.
type Law func(g *vexpr.Graph, x, plan []vexpr.Node) []vexpr.Node

// Scan replays cases on one problem. It is safe for concurrent use.
type Scan struct {
	Problem *problem.Problem

	embedding Embedding
	// Each program is compiled when it is first needed.
	scored, traced, scoredAbreast, tracedAbreast func() *program
}

// NewScan prepares the replay of a problem whose horizon is set, and whose states and controls are the embedding's.
func NewScan(e Embedding, p *problem.Problem, law Law) *Scan {
	lazy := func(layout vexpr.Axes, scored bool) func() *program {
		return sync.OnceValue(func() *program { return compile(e, p, law, layout, scored) })
	}
	return &Scan{p, e, lazy(Deep, true), lazy(Deep, false), lazy(Abreast, true), lazy(Abreast, false)}
}

// Tally sums a case's replays.
type Tally struct {
	Runs                       int
	Cost, CostSquares, Strayed float64
	// Fails counts the failures of each constraint.
	Fails []float64
}

// Add takes in the tally of other records.
func (t *Tally) Add(other Tally) {
	if t.Runs == 0 {
		*t = other
		return
	}
	t.Runs, t.Cost, t.CostSquares, t.Strayed = t.Runs+other.Runs, t.Cost+other.Cost, t.CostSquares+other.CostSquares, t.Strayed+other.Strayed
	for c, fails := range other.Fails {
		t.Fails[c] += fails
	}
}

// tallyOf reads the sums of a scored program's outputs, and keeps them.
func tallyOf(sums []float64, runs int) Tally {
	return Tally{Runs: runs, Cost: sums[0], CostSquares: sums[1], Strayed: sums[2], Fails: slices.Clip(sums[firstFailure:])}
}

// Tally replays each case with the records lo..hi−1.
func (s *Scan) Tally(ctx context.Context, cases []Case, bank *Bank, lo, hi int) ([]Tally, error) {
	c := s.scored()
	width := len(c.totals)
	sums := make([]float64, len(cases)*width)
	ctx = c.Choose(ctx, c.NewJob(len(cases), hi-lo, s.Problem.Horizon), 1)
	err := s.run(c, cases, bank, lo, hi, func(job *vexpr.Job[float64], first int) error {
		job.ReceiveAll(c.totals, vexpr.View[float64]{Data: sums[first*width:], GroupStride: width}, 1)
		return c.Offload(ctx, job)
	})
	tallies := make([]Tally, len(cases))
	for i := range tallies {
		tallies[i] = tallyOf(sums[i*width:][:width], hi-lo)
	}
	return tallies, err
}

// Failures replays each case with the first n records, and returns 0 or 1 for each, indexed [case][constraint][record].
func (s *Scan) Failures(ctx context.Context, cases []Case, bank *Bank, n int) ([]float64, error) {
	c, width := s.scored(), len(s.Problem.Constraints)*n
	fails := make([]float64, len(cases)*width)
	return fails, s.run(c, cases, bank, 0, n, func(job *vexpr.Job[float64], first int) error {
		job.ReceiveAll(c.finals[firstFailure:], vexpr.View[float64]{Data: fails[first*width:], GroupStride: width}, n)
		return c.Run(ctx, job)
	})
}

// paths writes x_0..x_N of each case under the first n records to dst, indexed [case][step][state][record].
func (s *Scan) paths(ctx context.Context, dst []float64, cases []Case, bank *Bank, n int) error {
	c := s.traced()
	return s.run(c, cases, bank, 0, n, func(job *vexpr.Job[float64], first int) error {
		c.receivePaths(job, dst[first*s.pathLength()*n:])
		return c.Run(ctx, job)
	})
}

// pathLength is the number of values in x_0..x_N.
func (s *Scan) pathLength() int { return (s.Problem.Horizon + 1) * len(s.Problem.States) }

// Paths returns the replays of one case with the first n records.
func (s *Scan) Paths(ctx context.Context, c Case, bank *Bank, n int) (*trajectory.Set, error) {
	runs := trajectory.NewSet(s.Problem.States, s.Problem.Controls, n, s.Problem.Horizon)
	for at, u := range c.Plan {
		simd.Fill(runs.U[at*n:(at+1)*n], u)
	}
	return runs, s.paths(ctx, runs.X, []Case{c}, bank, n)
}

// Forecast is the mean and the variance of a case's replays, at some steps, laid out [step][state].
type Forecast struct{ Mean, Variance []float64 }

// forecastOf summarises n replays, in which a state at a step is paths[(step·states + state)·stride + replay·gap].
func forecastOf(paths []float64, stride, n, gap int, steps []int, periods []float64) Forecast {
	states := len(periods)
	f := Forecast{make([]float64, len(steps)*states), make([]float64, len(steps)*states)}
	for i, step := range steps {
		for k, period := range periods {
			values := paths[(step*states+k)*stride:]
			origin, sum, squares := values[0], 0.0, 0.0
			for replay := range n {
				d := support.Offset(values[replay*gap], origin, period)
				sum, squares = sum+d, squares+d*d
			}
			f.Mean[i*states+k], f.Variance[i*states+k] = origin+sum/float64(n), (squares-sum*sum/float64(n))/float64(n)
		}
	}
	return f
}

// Forecasts replays each case with the first n records. periods holds the period of each state that is an angle, or 0.
func (s *Scan) Forecasts(ctx context.Context, cases []Case, bank *Bank, n int, steps []int, periods []float64) ([]Forecast, error) {
	width := s.pathLength() * n
	forecasts, scratch := make([]Forecast, len(cases)), make([][]float64, par.Workers())
	size := min(max(1<<15/width, 1), len(cases)+1)
	return forecasts, par.Chunks(ctx, len(cases), size, func(worker, lo, hi int) error {
		if scratch[worker] == nil {
			scratch[worker] = make([]float64, size*width)
		}
		err := s.paths(ctx, scratch[worker], cases[lo:hi], bank, n)
		for i := range hi - lo {
			forecasts[lo+i] = forecastOf(scratch[worker][i*width:], n, n, 1, steps, periods)
		}
		return err
	})
}

// run binds the cases to a deep program a batch at a time. execute runs a batch, given its first case.
func (s *Scan) run(c *program, cases []Case, bank *Bank, lo, hi int, execute func(job *vexpr.Job[float64], first int) error) error {
	const batchValues = 1 << 17
	states, steps := len(c.start), s.Problem.Horizon
	plan := steps * len(c.plan)
	parameters, parameterStride := c.parameterCount(steps)
	width := states + plan + parameters
	size := min(len(cases), max(batchValues/width, 2))
	rows := make([]float64, size*width)
	for first := 0; first < len(cases); first += size {
		batch := cases[first:min(first+size, len(cases))]
		for i, c := range batch {
			copy(rows[i*width:], c.Start)
			copy(rows[i*width+states:], c.Plan)
		}
		s.embedding.Parameters(mat.NewDense(size, width, rows).Slice(0, len(batch), states+plan, width).(*mat.Dense), batch)
		job := c.NewJob(len(batch), hi-lo, steps)
		job.BindAll(c.start, vexpr.View[float64]{Data: rows, GroupStride: width}, 1)
		job.BindAll(c.plan, vexpr.View[float64]{Data: rows[states:], GroupStride: width, StepStride: len(c.plan)}, 1)
		job.BindAll(c.step.Parameters, vexpr.View[float64]{Data: rows[states+plan:], GroupStride: width, StepStride: parameterStride}, 1)
		job.Bind(c.lost, vexpr.View[float64]{Data: bank.Lost[lo:]})
		c.step.Bind(job, bank.Records, lo)
		if err := execute(job, first); err != nil {
			return err
		}
	}
	return nil
}
