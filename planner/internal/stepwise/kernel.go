package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/embed"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/linalg"
	"example.com/planner/planner/internal/sample"
)

// Curve is a kernel conditional mean on one projection p of some inputs, a·p + b·√(1 + p²) + Σ α_c·k(p, c), for a
// Gaussian kernel k and evenly spaced centres c. a and b give it a slope of its own past the centres on either side.
// It stands for a signal that was not logged, and acts through its last few values, its echoes.
type Curve struct {
	Over []int
	// Parameters holds the weight of each input and the offset of p, then a and b, and then each α.
	Parameters []float64
}

const (
	// The centres span curveReach deviations of p on either side. The kernel's σ is the gap between two of them.
	curveReach = 3
	// A curve has a centre for every stepsPerCentre transitions, and an echo for every stepsPerEcho.
	fewestCentres, mostCentres, stepsPerCentre = 7, 19, 1000
	mostEchoes, stepsPerEcho                   = 8, 2000
	// stepsPerWeight is the fewest transitions for each input of a projection.
	stepsPerWeight = 50
)

// centres returns those of a curve that has so many, and the kernel's σ.
func centres(count int) (at []float64, sigma float64) {
	at = floats.Span(make([]float64, count), -curveReach, curveReach)
	return at, at[1] - at[0]
}

// curve returns the value of c, given those of the inputs.
func (f *frame) curve(c *Curve, input func(j int) vexpr.Node) vexpr.Node {
	parameters, isTuned := f.tuned[c]
	if !isTuned {
		parameters = each(c.Parameters, f.Const)
	}
	p := f.dot(parameters, append(each(c.Over, input), f.Const(1)))
	coefs := parameters[len(c.Over)+1:]
	slopes := []vexpr.Node{p, f.Sqrt(f.FMA(p, p, f.Const(1)))}
	return f.dot(coefs, append(slopes, kernels(f.Graph, p, len(coefs)-len(slopes))...))
}

// kernels returns k(p, c) for each of so many centres. They are one σ apart, so each kernel follows from its
// neighbour's: for p at v σ from the middle centre, that j further on is the one before it times exp(v + ½ − j).
func kernels(g *vexpr.Graph, p vexpr.Node, count int) []vexpr.Node {
	const far = 30 // σ: every kernel is 0 there, and exp(v) is still finite
	at, sigma := centres(count)
	middle, values := count/2, make([]vexpr.Node, count)
	v := g.Clip(g.FMA(p, g.Const(1/sigma), g.Const(-at[middle]/sigma)), g.Const(-far), g.Const(far))
	values[middle] = g.Exp(g.Scale(-0.5, g.Mul(v, v)))
	up := g.Exp(v)
	down := g.Div(g.Const(1), up)
	for j := 1; j <= middle; j++ {
		fall := math.Exp(0.5 - float64(j))
		values[middle-j] = g.Mul(g.Scale(fall, values[middle-j+1]), down)
		if middle+j < count {
			values[middle+j] = g.Mul(g.Scale(fall, values[middle+j-1]), up)
		}
	}
	return values
}

func (m *Model) curves() (all []*Curve) {
	for _, in := range m.Inputs {
		if in.Kind == Kernel {
			all = append(all, in.Curve)
		}
	}
	return all
}

// placement is where a curve may go.
type placement struct {
	state int
	over  []int
	// echoes counts the earlier values of the curve, and of the state's increment, that the mean reads.
	echoes int
	// alone says that the state feels the past through curves and its own increments only.
	alone bool
}

// placements returns those worth a try for a state: alone, on the filters or on the delays of all that drives
// the plant; and beside the linear terms, on the present with a few histories. Each needs enough steps.
func (m *Model) placements(state int) []placement {
	const mostWeights = 128
	echoes := min(m.Transitions/stepsPerEcho, mostEchoes, m.pastSteps())
	straight := m.inputsWhere(func(j int) bool { return m.Inputs[j].Kind < Time && m.Inputs[j].Period == 0 })
	all := []placement{
		{state: state, over: m.drivers(Filter), alone: true},
		{state: state, over: m.drivers(Lag), alone: true, echoes: echoes},
		{state: state, over: append(straight, m.probes(state)...)},
	}
	return slices.DeleteFunc(all, func(p placement) bool {
		return len(p.over) < 2 || len(p.over) > min(m.Transitions/stepsPerWeight, mostWeights)
	})
}

// drivers returns the controls and the exogenous signals, with their histories of one kind.
func (m *Model) drivers(history Kind) []int {
	return m.inputsWhere(func(j int) bool {
		source, kind := m.source(j).Kind, m.undelayed(j).Kind
		return (source == Control || source == Exogenous) && (kind == source || kind == history)
	})
}

func (m *Model) inputsWhere(keep func(j int) bool) []int {
	return slices.DeleteFunc(sample.Indices(len(m.Inputs)), func(j int) bool { return !keep(j) })
}

// withKernel returns a copy of the model in which a curve takes the place of the curved terms that a state had
// in its histories. It returns nil unless a first guess at that curve predicts the held-out runs.
func (m *Model) withKernel(ctx context.Context, at placement, runs split) (*Model, error) {
	m = m.clone()
	state, o := at.state, &m.Outputs[at.state]
	o.Mean = o.Mean.part(func(t Term) bool {
		return !m.isRemembered(t) || m.isLinear(t) && (!at.alone || m.source(t.Factors[0].Input).Kind == Kernel)
	})
	for j, in := range m.Inputs {
		source := m.source(j)
		if source.Kind == Increment && source.Variable == state && int(in.Amount) <= at.echoes {
			o.Mean = o.Mean.plus(product(linear(j)), 0)
		}
	}
	if err := m.solveMean(ctx, state, runs.fitted); err != nil {
		return nil, err
	}
	c, err := m.guessCurve(ctx, state, at.over, runs)
	if c == nil || err != nil {
		return nil, err
	}
	first := len(m.Inputs)
	m.Inputs = append(m.Inputs, Input{Kind: Kernel, Scale: 1, Curve: c})
	m.addLags(first, at.echoes)
	for j := first; j < len(m.Inputs); j++ {
		o.Mean = o.Mean.plus(product(linear(j)), 0)
	}
	return m, nil
}

// solveMean fits the coefficients of a state's mean to single steps.
func (m *Model) solveMean(ctx context.Context, state int, runs log) error {
	o, l := &m.Outputs[state], m.newRawPass(m.padded(runs))
	counted := l.GreaterEq(l.Step(), l.Const(float64(runs.warmup)))
	settled := func(v vexpr.Node) vexpr.Node { return l.Mul(v, counted) }
	gram, err := l.gram(ctx, runs.Len(), each(l.meanNodes(state, o, o.Mean.Terms), settled))
	if err != nil {
		return err
	}
	o.Mean = solveAll(gram).expansion(o.Mean.Terms)
	return nil
}

// guessCurve embeds what a state's mean leaves, given the projection along which that bends most.
func (m *Model) guessCurve(ctx context.Context, state int, over []int, runs split) (*Curve, error) {
	const (
		lambda = 1e-4
		// leastShare is the least of the held-out residual's variance that a guess must explain.
		leastShare = 0.02
	)
	z, residual, err := m.residuals(ctx, state, over, runs.fitted)
	if err != nil {
		return nil, err
	}
	weights, err := principalHessian(z, residual)
	if err != nil {
		return nil, err
	}
	points, sigma := centres(min(max(m.Transitions/stepsPerCentre, fewestCentres), mostCentres))
	basis := embed.Basis{Kernel: embed.Gaussian{Sigma: sigma}, Centres: column(points)}
	statistics, err := basis.Statistics(ctx, project(z, weights), column(residual))
	if err != nil {
		return nil, err
	}
	mean, err := basis.Solve(ctx, statistics, lambda)
	if err != nil {
		return nil, err
	}
	z, residual, err = m.residuals(ctx, state, over, runs.heldOut)
	if err != nil {
		return nil, err
	}
	predicted, err := mean.At(ctx, project(z, weights))
	if err != nil {
		return nil, err
	}
	r := stat.Correlation(valuesOf(predicted), residual, nil)
	if explains := r > 0 && r*r > max(leastShare, significance/float64(len(residual))); !explains {
		return nil, nil
	}
	alpha := mat.Col(nil, 0, mean.Coef)
	simd.Scale(alpha, alpha, 1/stat.StdDev(valuesOf(predicted), nil))
	return &Curve{Over: over, Parameters: slices.Concat(weights, []float64{0, 0}, alpha)}, nil
}

// residuals returns a row of some inputs and a 1 for each transition, and what a state's mean leaves of it.
func (m *Model) residuals(ctx context.Context, state int, over []int, runs log) (*mat.Dense, []float64, error) {
	l, n := m.newRawPass(m.padded(runs)), runs.Len()
	nodes := append(each(over, l.input), l.Const(1), l.residual(state, &m.Outputs[state]))
	values, err := l.trace(ctx, n, nodes)
	var z, residual []float64
	for t := runs.warmup; t < runs.Steps; t++ {
		for run := range n {
			if t >= runs.Length(run) {
				continue
			}
			for j := range len(over) + 1 {
				z = append(z, values[(j*runs.Steps+t)*n+run])
			}
			residual = append(residual, values[((len(over)+1)*runs.Steps+t)*n+run])
		}
	}
	return mat.NewDense(len(residual), len(over)+1, z), residual, err
}

// principalHessian returns the weights of a projection of z's rows, with mean 0 and a variance of about 1, along
// which the residual r bends most: the leading eigenvector of E[r·z·zᵀ] for white z (Li, 1992). z ends in a 1.
func principalHessian(z *mat.Dense, residual []float64) ([]float64, error) {
	const jitter = 1e-2 // keeps directions in which z hardly varies from being magnified
	n, d := len(residual), z.RawMatrix().Cols-1
	centred, means := mat.DenseCopyOf(z.Slice(0, n, 0, d)), make([]float64, d)
	for i := range n {
		simd.Axpy(means, 1/float64(n), centred.RawRowView(i))
	}
	weighted, level := mat.NewDense(n, d, nil), stat.Mean(residual, nil)
	for i, r := range residual {
		simd.Sub(centred.RawRowView(i), centred.RawRowView(i), means)
		simd.Scale(weighted.RawRowView(i), centred.RawRowView(i), r-level)
	}
	covariance, hessian := mat.NewDense(d, d, nil), mat.NewDense(d, d, nil)
	linalg.MulAdd(covariance, 1/float64(n), centred.T(), centred, 0)
	linalg.Mul(hessian, centred.T(), weighted)
	factor, err := linalg.Factor(context.Background(), covariance, jitter)
	if err != nil {
		return nil, err
	}
	factor.Whiten(hessian)
	factor.SolveL(hessian)
	values, vectors, err := linalg.Eigen(hessian)
	if err != nil {
		return nil, err
	}
	direction := column(mat.Col(nil, (d-1)*btoi(values[d-1] > -values[0]), vectors))
	factor.SolveLT(direction)
	weights := valuesOf(direction)
	return append(weights, -simd.Dot(weights, means)), nil
}

func column(values []float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func project(z *mat.Dense, weights []float64) *mat.Dense {
	p := mat.NewDense(z.RawMatrix().Rows, 1, nil)
	linalg.Mul(p, z, column(weights))
	return p
}
