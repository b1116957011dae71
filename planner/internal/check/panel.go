package check

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// panel is the first steps of some runs, in standard units, for the checks that are linear regressions.
type panel struct {
	runs, steps int
	// Each variable is laid out [step][run]. Angles are made continuous. Variables that never vary are left out.
	states, controls, exogenous [][]float64
	stateNames, controlNames    []string
}

// A column is one regressor or target, over the rows of a regression.
type column = []float64

// newPanel returns nil if the runs are too few or too short to say anything.
func newPanel(runs sample.Runs, domain *support.Domain) *panel {
	const mostSteps, fewestSteps, rows, fewestRows, mostVariables = 64, 5, 4096, 200, 32
	lengths := make([]int, runs.Len())
	for run := range lengths {
		lengths[run] = runs.Length(run)
	}
	slices.Sort(lengths)
	p := &panel{steps: min(lengths[len(lengths)/4], mostSteps)}
	if p.steps < fewestSteps {
		return nil
	}
	list := runs.Complete(p.steps)
	list = list[:min(len(list), rows/p.steps)]
	p.runs = len(list)
	read := func(
		summaries []support.Summary, of func(t, k int) []float64, names []string,
	) (columns [][]float64, kept []string) {
		for k, s := range summaries {
			if s.Deviation > 0 && len(columns) < mostVariables {
				columns, kept = append(columns, standardised(s, support.Column(of, k), list, p.steps)), append(kept, names[k])
			}
		}
		return columns, kept
	}
	p.states, p.stateNames = read(domain.States, runs.State, runs.StateNames)
	p.controls, p.controlNames = read(domain.Controls, runs.Control, runs.ControlNames)
	p.exogenous, _ = read(domain.Exogenous, runs.Exogenous, runs.ExogenousNames)
	const rowsPerVariable = 40
	needed := max(fewestRows, rowsPerVariable*(len(p.states)+len(p.controls)))
	if len(p.states) == 0 || len(p.controls) == 0 || p.runs*(p.steps-3) < needed {
		return nil
	}
	return p
}

func standardised(s support.Summary, values func(t int) []float64, list []int, steps int) []float64 {
	out := make([]float64, 0, steps*len(list))
	for t := range steps {
		for i, run := range list {
			last := 0.0
			if t > 0 {
				last = out[(t-1)*len(list)+i]
			}
			out = append(out, last+support.Offset(values(t)[run], s.Mean+last*s.Deviation, s.Period)/s.Deviation)
		}
	}
	return out
}

// secondHalf returns the panel without its first steps, or as it is if that would leave too few.
func (p *panel) secondHalf() *panel {
	const fewestSteps = 8
	skipped := max(min(p.steps/2, p.steps-fewestSteps), 0)
	later := func(variables [][]float64) (rest [][]float64) {
		for _, v := range variables {
			rest = append(rest, v[skipped*p.runs:])
		}
		return rest
	}
	half := *p
	half.steps -= skipped
	half.states, half.controls, half.exogenous = later(p.states), later(p.controls), later(p.exogenous)
	return &half
}

// at returns variables at step t+shift, for each step t that has two before it and one after. They are read-only.
func (p *panel) at(variables [][]float64, shift int) (columns []column) {
	for _, v := range variables {
		columns = append(columns, v[(2+shift)*p.runs:(p.steps-1+shift)*p.runs])
	}
	return columns
}

// within returns the columns less each run's mean.
func (p *panel) within(columns []column) (centred []column) {
	for _, c := range columns {
		means, copied := p.runMeans(c), slices.Clone(c)
		for step := range slices.Chunk(copied, p.runs) {
			simd.Sub(step, step, means)
		}
		centred = append(centred, copied)
	}
	return centred
}

func (p *panel) runMeans(c column) []float64 {
	means := make([]float64, p.runs)
	for step := range slices.Chunk(c, p.runs) {
		simd.Axpy(means, float64(p.runs)/float64(len(c)), step)
	}
	return means
}

// twoWay returns the columns less each run's mean and each step's mean.
func (p *panel) twoWay(columns []column) []column {
	columns = p.within(columns)
	for _, c := range columns {
		for step := range slices.Chunk(c, p.runs) {
			simd.Affine(step, step, 1, -simd.Sum(step)/float64(p.runs))
		}
	}
	return columns
}

// fit is a regression of some targets on a constant and some regressors.
type fit struct {
	// slopes is indexed [target][regressor].
	slopes    [][]float64
	residuals []column
}

func regress(targets []column, regressors ...[]column) fit {
	const ridge = 1e-9
	rows := len(targets[0])
	x := stacked(append(slices.Concat(regressors...), slices.Repeat([]float64{1}, rows)))
	y := stacked(targets)
	gram, moments := mat.NewSymDense(x.Count, nil), mat.NewDense(x.Count, y.Count, nil)
	lower := make([]float64, x.Count*x.Count)
	simd.AddGram(lower, x)
	for a := range x.Count {
		lower[a*x.Count+a] += ridge * float64(rows)
		for b := range a + 1 {
			gram.SetSym(b, a, lower[a*x.Count+b])
		}
	}
	simd.AddProducts(moments.RawMatrix().Data, x, y)

	var factor mat.Cholesky
	factor.Factorize(gram)
	slopes := mat.NewDense(x.Count, y.Count, nil)
	_ = factor.SolveTo(slopes, moments) // a poor condition only leaves the slopes vague
	linalg.MulAdd(mat.NewDense(y.Count, rows, y.Data), -1, slopes.T(), mat.NewDense(x.Count, rows, x.Data), 1)
	return fit{
		slopes:    slices.Collect(slices.Chunk(mat.DenseCopyOf(slopes.T()).RawMatrix().Data, x.Count)),
		residuals: slices.Collect(slices.Chunk(y.Data, rows)),
	}
}

// stacked copies columns into one block.
func stacked(columns []column) simd.Rows[float64] {
	length := len(columns[0])
	return simd.Rows[float64]{Data: slices.Concat(columns...), Count: len(columns), Length: length, Stride: length}
}

// left returns the mean square that a fit leaves of a target, or a little more than 0.
func (f fit) left(target int) float64 {
	const rounding = 1e-8
	r := f.residuals[target]
	return simd.Dot(r, r)/float64(len(r)) + rounding
}
