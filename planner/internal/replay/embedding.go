// Package replay rates a plan by running it once with each logged run's luck.
// The share of replays that fail estimates its risk.
package replay

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/trajectory"
)

// Embedding is a fitted estimator that can separate a run's luck from its plan.
type Embedding interface {
	// Records infers the luck of each run.
	Records(ctx context.Context, runs sample.Runs, seed uint64) (*Records, error)
	// Emit adds the step from states x under controls u to a graph, laid out Deep or Abreast.
	Emit(g *vexpr.Graph, x, u []vexpr.Node, layout vexpr.Axes) *Step
	// Parameters writes a row for each case: the values of Step.Parameters, step by step if they vary so.
	Parameters(dst *mat.Dense, cases []Case)
}

// Step is an embedding's step within a scan.
type Step struct {
	Next []vexpr.Node
	// Strayed is true where the state is out of reach of the logs, and the embedding says nothing.
	Strayed vexpr.Node
	// Parameters are inputs for each case; abreast, those that do not vary by step are for all cases of a fold.
	// Hidden and Noise are inputs that take a record.
	Parameters, Hidden, Noise []vexpr.Node
}

// Records hold the luck of some runs. Replayed under its own start and controls, a record gives back its run.
type Records struct {
	Runs, Steps int
	// Hidden is indexed [parameter][run], and Noise [step][state][run].
	Hidden, Noise []float64
	// Completed says that the records of short runs go on with the luck of others.
	Completed bool
}

// Head returns a copy of the first n records.
func (r *Records) Head(n int) *Records {
	head := func(all []float64) (some []float64) {
		for row := range slices.Chunk(all, r.Runs) {
			some = append(some, row[:n]...)
		}
		return some
	}
	return &Records{Runs: n, Steps: r.Steps, Hidden: head(r.Hidden), Noise: head(r.Noise), Completed: r.Completed}
}

// Bind gives a job's lanes the records from first on. Abreast, each group starts one record later.
func (s *Step) Bind(job *vexpr.Job[float64], records *Records, first int) {
	if len(s.Hidden) > 0 {
		job.BindAll(s.Hidden, vexpr.View[float64]{Data: records.Hidden[first:], GroupStride: 1}, records.Runs)
	}
	job.BindAll(s.Noise, vexpr.View[float64]{Data: records.Noise[first:], GroupStride: 1, StepStride: len(s.Noise) * records.Runs}, records.Runs)
}

// Case is one thing to replay.
type Case struct {
	// Plan is laid out [step][control].
	Start, Plan []float64
	// Error, if not 0, moves the fit by that multiple of the Fold-th draw of its error.
	Error float64
	Fold  int
	// Logged, if set, is the path x_1..x_N of the Run in Fold that had this start and
	// plan. The fit then leaves that run out.
	Logged []float64
	Run    int
}

// LoggedCase returns the case of a complete run, held out of the fit, over its first steps.
func LoggedCase(runs sample.Runs, run, steps int) Case {
	path := strided(runs.X, run, runs.Len(), (steps+1)*len(runs.StateNames))
	return Case{Start: path[:len(runs.StateNames)], Plan: PlanOf(runs.Set, run, steps), Run: run, Fold: runs.Fold(run), Logged: path[len(runs.StateNames):]}
}

// PlanOf returns the first steps of a run's controls, laid out [step][control].
func PlanOf(runs *trajectory.Set, run, steps int) []float64 {
	return strided(runs.U, run, runs.Len(), steps*len(runs.ControlNames))
}

func strided(data []float64, first, stride, count int) []float64 {
	out := make([]float64, count)
	for i := range out {
		out[i] = data[first+i*stride]
	}
	return out
}

// Wrap returns v within half a period of 0. A period of 0 leaves it alone.
func Wrap(g *vexpr.Graph, v vexpr.Node, period float64) vexpr.Node {
	if period == 0 {
		return v
	}
	return g.FMA(g.Round(g.Scale(1/period, v)), g.Const(-period), v)
}

// Rewrap returns an angle as its log would have it: within half a period of centre.
func Rewrap(g *vexpr.Graph, angle vexpr.Node, centre, period float64) vexpr.Node {
	return g.Add(Wrap(g, g.Sub(angle, g.Const(centre)), period), g.Const(centre))
}
