package replay

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/par"
	"example.com/planner/internal/score"
	"example.com/planner/internal/simd"
	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Law turns the state, and the case's plan at this step, into the controls. nil applies the plan as it is.
type Law func(g *vexpr.Graph, x, plan []vexpr.Node) []vexpr.Node

// Scan replays cases on one problem: a case for each group, a record for each lane. It is safe for concurrent use.
type Scan struct {
	Problem *problem.Problem

	embedding   Embedding
	program     *vexpr.Program[float64]
	step        *Step
	start, plan []vexpr.Node
	lost        vexpr.Node
	// parameterStride is 0 unless the parameters vary by step.
	parameterStride int

	totals, fails, states, ends []vexpr.Output
}

// NewScan compiles the replay of a problem whose horizon is set, and whose states and controls are the embedding's.
func NewScan(e Embedding, p *problem.Problem, law Law) *Scan {
	g := vexpr.NewGraph()
	s := &Scan{
		Problem: p, embedding: e, lost: g.Input(vexpr.PerLane),
		start: g.Inputs(len(p.States), vexpr.PerGroup), plan: g.Inputs(len(p.Controls), vexpr.PerGroup|vexpr.PerStep),
	}
	x, u := make([]vexpr.Node, len(s.start)), s.plan
	for k := range x {
		x[k] = g.Carry(s.start[k])
	}
	if law != nil {
		u = law(g, x, u)
	}
	s.step = e.Emit(g, x, u, vexpr.PerLane)
	if g.Axes(s.step.Parameters[0])&vexpr.PerStep != 0 {
		s.parameterStride = len(s.step.Parameters)
	}
	for k := range x {
		g.Next(x[k], s.step.Next[k])
		s.states, s.ends = append(s.states, g.Trace(x[k])), append(s.ends, g.Final(x[k]))
	}
	strayed := g.Carry(g.Const(0))
	g.Next(strayed, g.Or(strayed, s.step.Strayed))
	scored := score.Emit(g, p, p.Horizon, x, u, s.step.Next)
	s.totals = []vexpr.Output{g.Total(scored.Cost), g.Total(g.Mul(scored.Cost, scored.Cost)), g.Total(strayed)}
	for _, fails := range scored.Fails {
		fails = g.Any(fails, strayed, s.lost) // what cannot be known is not safe
		s.totals, s.fails = append(s.totals, g.Total(fails)), append(s.fails, g.Final(fails))
	}
	s.program = vexpr.CompileWindow[float64](g, p.Horizon)
	return s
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

// Tally replays each case with the records lo..hi−1.
func (s *Scan) Tally(ctx context.Context, cases []Case, bank *Bank, lo, hi int) ([]Tally, error) {
	width := len(s.totals)
	sums := make([]float64, len(cases)*width)
	ctx = s.program.Choose(ctx, s.program.NewJob(len(cases), hi-lo, s.Problem.Horizon), 1)
	err := s.run(ctx, s.program.Offload, cases, bank, lo, hi, func(job *vexpr.Job[float64], first int) {
		job.ReceiveAll(s.totals, vexpr.View[float64]{Data: sums[first*width:], GroupStride: width}, 1)
	})
	tallies := make([]Tally, len(cases))
	for i := range tallies {
		row := sums[i*width : (i+1)*width : (i+1)*width]
		tallies[i] = Tally{Runs: hi - lo, Cost: row[0], CostSquares: row[1], Strayed: row[2], Fails: row[3:]}
	}
	return tallies, err
}

// Failures replays each case with the first n records, and returns 0 or 1 for each, indexed [case][constraint][record].
func (s *Scan) Failures(ctx context.Context, cases []Case, bank *Bank, n int) ([]float64, error) {
	width := len(s.fails) * n
	fails := make([]float64, len(cases)*width)
	return fails, s.run(ctx, s.program.Run, cases, bank, 0, n, func(job *vexpr.Job[float64], first int) {
		job.ReceiveAll(s.fails, vexpr.View[float64]{Data: fails[first*width:], GroupStride: width}, n)
	})
}

// paths writes x_0..x_N of each case under the first n records to dst, indexed [case][step][state][record].
func (s *Scan) paths(ctx context.Context, dst []float64, cases []Case, bank *Bank, n int) error {
	step := len(s.states) * n
	width := (s.Problem.Horizon + 1) * step
	return s.run(ctx, s.program.Run, cases, bank, 0, n, func(job *vexpr.Job[float64], first int) {
		job.ReceiveAll(s.states, vexpr.View[float64]{Data: dst[first*width:], GroupStride: width, StepStride: step}, n)
		job.ReceiveAll(s.ends, vexpr.View[float64]{Data: dst[(first+1)*width-step:], GroupStride: width}, n)
	})
}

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

// Forecasts replays each case with the first n records. periods holds the period of each state that is an angle, or 0.
func (s *Scan) Forecasts(ctx context.Context, cases []Case, bank *Bank, n int, steps []int, periods []float64) ([]Forecast, error) {
	states := len(s.states)
	width := (s.Problem.Horizon + 1) * states * n
	forecasts, scratch := make([]Forecast, len(cases)), make([][]float64, par.Workers())
	size := max(1<<15/width, 1)
	return forecasts, par.Chunks(ctx, len(cases), size, func(worker, lo, hi int) error {
		if scratch[worker] == nil {
			scratch[worker] = make([]float64, size*width)
		}
		if err := s.paths(ctx, scratch[worker], cases[lo:hi], bank, n); err != nil {
			return err
		}
		for i := range hi - lo {
			f := Forecast{make([]float64, len(steps)*states), make([]float64, len(steps)*states)}
			for at := range f.Mean {
				values := scratch[worker][i*width+(steps[at/states]*states+at%states)*n:][:n]
				origin, sum, squares := values[0], 0.0, 0.0
				for _, v := range values {
					d := support.Offset(v, origin, periods[at%states])
					sum, squares = sum+d, squares+d*d
				}
				f.Mean[at], f.Variance[at] = origin+sum/float64(n), (squares-sum*sum/float64(n))/float64(n)
			}
			forecasts[lo+i] = f
		}
		return nil
	})
}

// run replays the cases a batch at a time. receive says where a batch's outputs go, given its first case.
func (s *Scan) run(ctx context.Context, execute func(context.Context, *vexpr.Job[float64]) error,
	cases []Case, bank *Bank, lo, hi int, receive func(job *vexpr.Job[float64], first int)) error {
	states, steps := len(s.start), s.Problem.Horizon
	plan, parameters := steps*len(s.plan), max(len(s.step.Parameters), steps*s.parameterStride)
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
		job := s.program.NewJob(len(batch), hi-lo, steps)
		job.BindAll(s.start, vexpr.View[float64]{Data: rows, GroupStride: width}, 1)
		job.BindAll(s.plan, vexpr.View[float64]{Data: rows[states:], GroupStride: width, StepStride: len(s.plan)}, 1)
		job.BindAll(s.step.Parameters, vexpr.View[float64]{Data: rows[states+plan:], GroupStride: width, StepStride: s.parameterStride}, 1)
		job.Bind(s.lost, vexpr.View[float64]{Data: bank.Lost[lo:]})
		s.step.Bind(job, bank.Records, lo)
		receive(job, first)
		if err := execute(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

const batchValues = 1 << 17
