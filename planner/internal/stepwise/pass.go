package stepwise

import (
	"context"
	"sync"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
	"example.com/planner/internal/par"
	"example.com/planner/internal/simd"
	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
)

// logged is a frame over logged runs, one run a lane.
type logged struct {
	*frame
	runs       sample.Runs
	x, u, next []vexpr.Node
	increments []vexpr.Node
	// present is 0 past the end of a short run.
	present vexpr.Node
	// effort, if set, is charged for each visit.
	effort *float64
}

func (m *Model) newLogged(runs sample.Runs) *logged {
	g := vexpr.NewGraph()
	const axes = vexpr.PerStep | vexpr.PerLane
	l := &logged{
		runs: runs, present: g.Const(1),
		x: g.Inputs(len(m.Outputs), axes), u: g.Inputs(len(runs.ControlNames), axes), next: g.Inputs(len(m.Outputs), axes),
	}
	if runs.Lengths != nil {
		l.present = g.IsFinite(l.next[0])
	}
	mask := func(v vexpr.Node) vexpr.Node { return g.Select(l.present, v, g.Const(0)) }
	l.frame = m.newFrame(g, l.x, l.u, false)
	for j, in := range m.Inputs {
		if in.Kind < Time {
			l.z[j] = mask(l.z[j])
		}
	}
	for k, o := range m.Outputs {
		l.increments = append(l.increments, mask(replay.Wrap(g, g.Sub(l.next[k], l.x[k]), o.Period)))
	}
	l.remember(l.increments)
	return l
}

// keep returns v where the run is present, and 0 elsewhere.
func (l *logged) keep(v vexpr.Node) vexpr.Node { return l.Select(l.present, v, l.Const(0)) }

// target returns the k-th state's increment in its output's units.
func (l *logged) target(k int) vexpr.Node {
	o := &l.model.Outputs[k]
	return l.FMA(l.increments[k], l.Const(1/o.Unit), l.Const(-o.Centre/o.Unit))
}

// residual returns what the mean of o leaves of the k-th target.
func (l *logged) residual(k int, o *Output) vexpr.Node {
	return l.keep(l.Sub(l.target(k), l.expand(o.Mean)))
}

func (l *logged) compile() *vexpr.Program[float64] {
	const window = 16
	return vexpr.CompileWindow[float64](l.Graph, min(l.runs.Steps, window))
}

// bind points a job at the runs of a span.
func (l *logged) bind(job *vexpr.Job[float64], s span) {
	n, states := l.runs.Len(), len(l.x)*l.runs.Len()
	job.Lanes, job.Steps = s.hi-s.lo, l.runs.Steps
	job.BindAll(l.x, vexpr.View[float64]{Data: l.runs.X[s.lo:], StepStride: states}, n)
	job.BindAll(l.next, vexpr.View[float64]{Data: l.runs.X[states+s.lo:], StepStride: states}, n)
	job.BindAll(l.u, vexpr.View[float64]{Data: l.runs.U[s.lo:], StepStride: len(l.u) * n}, n)
}

// trace returns the nodes' values over the first n runs, indexed [node][step][run] or, byStep, [step][node][run].
func (l *logged) trace(ctx context.Context, n int, nodes []vexpr.Node, byStep bool) ([]float64, error) {
	traces := each(nodes, l.Trace)
	program := l.compile()
	job, values := program.NewJob(1, 0, 0), make([]float64, l.runs.Steps*len(nodes)*n)
	l.bind(job, span{0, n})
	if byStep {
		job.ReceiveAll(traces, vexpr.View[float64]{Data: values, StepStride: len(nodes) * n}, n)
	} else {
		job.ReceiveAll(traces, vexpr.View[float64]{Data: values, StepStride: n}, l.runs.Steps*n)
	}
	return values, program.Run(ctx, job)
}

// block holds some nodes' values over a span of runs: a row per node, laid out [step][run].
type block struct {
	*mat.Dense
	span
}

func (b block) row(i int) []float64 { return b.RawRowView(i) }

func (b block) rows(from, to int) *mat.Dense {
	_, cols := b.Dims()
	return b.Slice(from, to, 0, cols).(*mat.Dense)
}

// perRun sets dst[i] to Σ_t p·q over the i-th run of the block.
func (b block) perRun(dst, p, q []float64) {
	lanes := b.hi - b.lo
	dst = dst[:lanes]
	clear(dst)
	for at := 0; at < len(p); at += lanes {
		simd.FMA(dst, p[at:], q[at:], dst)
	}
}

var blockMemory = sync.Pool{New: func() any { return new([]float64) }}

// visit evaluates nodes over each part, a cache-sized block at a time. Parts run
// in parallel; the blocks of one part come in order.
func (l *logged) visit(ctx context.Context, parts []span, nodes []vexpr.Node, use func(part int, b block)) error {
	traces := each(nodes, l.Trace)
	program := l.compile()
	if l.effort != nil {
		const perValue = 80
		*l.effort -= float64((parts[len(parts)-1].hi-parts[0].lo)*l.runs.Steps) * float64(len(nodes)*(len(nodes)+perValue))
	}
	tile := simd.TileLanes[float64]()
	lanes := min(max(blockValues/(len(nodes)*l.runs.Steps*tile), 1), 8) * tile
	return par.Each(ctx, len(parts), func(_, part int) error {
		memory := blockMemory.Get().(*[]float64)
		defer blockMemory.Put(memory)
		if need := len(nodes) * l.runs.Steps * lanes; len(*memory) < need {
			*memory = make([]float64, max(need, blockValues))
		}
		job, runner := program.NewJob(1, 0, 0), program.NewRunner()
		defer runner.Release()
		for lo := parts[part].lo; lo < parts[part].hi; lo += lanes {
			s := span{lo, min(lo+lanes, parts[part].hi)}
			l.bind(job, s)
			cols := job.Lanes * job.Steps
			job.ReceiveAll(traces, vexpr.View[float64]{Data: *memory, StepStride: job.Lanes}, cols)
			if err := runner.RunSerial(ctx, job); err != nil {
				return err
			}
			use(part, block{mat.NewDense(len(nodes), cols, (*memory)[:len(nodes)*cols]), s})
		}
		return nil
	})
}

// blockValues keeps a block in the second-level cache.
const blockValues = 48 << 10

// span is the runs lo..hi−1.
type span struct{ lo, hi int }

func folds(r sample.Runs) []span {
	spans := make([]span, sample.Folds)
	for f := range spans {
		spans[f] = span{r.FoldEnd(f - 1), r.FoldEnd(f)}
	}
	return spans
}

// transitions returns the number of logged steps in the first n runs.
func transitions(r sample.Runs, n int) int {
	total := 0
	for i := range n {
		total += r.Length(i)
	}
	return total
}

// split cuts the first n runs into parts that do not depend on the number of workers.
func split(r sample.Runs, n int) []span {
	const runsUnit, stepsPerPart, mostParts = 64, 2048, 16
	size := max(stepsPerPart/r.Steps, n/mostParts, 1)
	size = (size + runsUnit - 1) / runsUnit * runsUnit
	var parts []span
	for lo := 0; lo < n; lo += size {
		parts = append(parts, span{lo, min(lo+size, n)})
	}
	return parts
}

// grams returns, for each part, the inner products of the nodes over its transitions.
func (l *logged) grams(ctx context.Context, parts []span, nodes []vexpr.Node) ([]*mat.Dense, error) {
	grams := each(parts, func(span) *mat.Dense { return mat.NewDense(len(nodes), len(nodes), nil) })
	return grams, l.visit(ctx, parts, nodes, func(part int, b block) { linalg.AddGram(grams[part], b.T()) })
}

// gram returns the inner products of the nodes over the first n runs.
func (l *logged) gram(ctx context.Context, n int, nodes []vexpr.Node) (*mat.Dense, error) {
	grams, err := l.grams(ctx, split(l.runs, n), nodes)
	return total(grams), err
}

func total(parts []*mat.Dense) *mat.Dense {
	sum := mat.DenseCopyOf(parts[0])
	for _, part := range parts[1:] {
		simd.Add(sum.RawMatrix().Data, sum.RawMatrix().Data, part.RawMatrix().Data)
	}
	return sum
}
